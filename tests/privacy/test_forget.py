"""What `forget` takes, and what it leaves."""

import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from tests.privacy.traces import in_files, words
from tests.support import HashingEmbedder, archived, episodes, eventually, listed, texts
from triaxis import InvalidInputError
from triaxis_cli.commands.forget import app


def said(text, id=None, role="user", **fields):
    return {"role": role, "content": text, "id": id, **fields}


def current(memory):
    return [fact.value for fact in memory.facts(user_id="ana")]


def test_erasing_a_user_takes_all_of_theirs_and_nothing_else(memory):
    memory.add([f"Note {number}" for number in range(250)], user_id="ana")
    memory.add(["One", "Two", "Three"], user_id="ben")
    assert len(memory.forget(user_id="ana", everything=True).message_ids) == 250
    assert (len(listed(memory)), len(listed(memory, "ben"))) == (0, 3)
    assert memory.add("I keep bees.", user_id="ana", wait=True).consolidation.ok
    assert texts(episodes(memory, "bees")) == ["I keep bees."]


def test_nothing_derived_is_left(memory, folder):
    memory.add([said("I have asthma.", "a"), "I sail."], user_id="ana", wait=True)
    assert "asthma" in memory.recall("asthma", user_id="ana").context()
    memory.services.flush()
    memory.forget(user_id="ana", ids="a")
    assert in_files(folder, "asthma|sail") == {"sail"}
    assert "asthma" not in memory.recall("my health", user_id="ana").model_dump_json()


@pytest.mark.parametrize(
    ("selector", "gone"),
    [
        ({"ids": ["a", "unknown"]}, "a"),
        ({"ids": []}, ""),
        ({"session_id": "s"}, "ab"),
        ({"agent_id": "helper"}, "d"),
        ({"start": "2024-02-01", "end": "2024-03-01"}, "b"),
        ({"about": "PLUMTREE"}, "acd"),
        ({"about": "plumtree", "session_id": "s"}, "a"),
        ({"about": "金沢"}, "b"),
    ],
)
def test_conditions_must_all_hold_and_a_preview_is_exact(memory, clock, selector, gone):
    messages = [
        said("locker word PLUMTREE", "a", session_id="s", at="2024-01-01"),
        said("金沢に住んでいます", "b", session_id="s", at="2024-02-01"),
        said("Never say plumtree.", "c", "system", session_id="t", at="2024-03-01"),
    ]
    memory.add(messages, user_id="ana")
    memory.add(
        said("Expired.", "d"), user_id="ana", agent_id="helper", metadata={"k": "Plumtree"}, expires=timedelta(1)
    )
    memory.add(messages, user_id="ben")
    clock.advance(days=2)
    preview = memory.forget(user_id="ana", dry_run=True, **selector)
    assert (len(archived(memory)), memory.audit(user_id="ana"), len(preview.preview)) == (3, [], len(gone))
    receipt = memory.forget(user_id="ana", **selector)
    assert receipt.message_ids == preview.message_ids == list(gone)
    assert {record.id for record in archived(memory)} == set("abc") - set(gone)
    assert len(archived(memory, "ben")) == 3


@pytest.mark.parametrize(
    "selector",
    [
        {},
        {"everything": "no"},
        {"everything": True, "session_id": "s"},
        {"session_id": ""},
        {"about": "the"},
        {"ids": [1]},
        {"start": "2024-02-01", "end": "2024-01-01"},
    ],
)
def test_a_doubtful_selector_erases_nothing(memory, selector):
    memory.add("Keep the note.", user_id="ana")
    with pytest.raises(InvalidInputError):
        memory.forget(user_id="ana", **selector)
    assert len(archived(memory)) == 1


def test_a_topic_takes_what_is_about_it_and_no_more(real_memory):
    about = ["My salary is 85,000 a year.", "I got a pay raise in May.", "My sister lives in Ghent.", "我妈妈是老师"]
    others = ["I sail on Sundays.", "My dog is called Rex.", "I work at a bakery.", "My friend Marta is a nurse."]
    real_memory.add(about + others, user_id="ana", wait=True)
    real_memory.forget(user_id="ana", about="my salary and my family")
    assert texts(archived(real_memory)) == others
    assert real_memory.forget(user_id="ana", about="Maria").is_empty
    preview = real_memory.forget(user_id="ana", about="my pets", dry_run=True)
    assert preview.is_empty and "My dog is called Rex." in texts(preview.related)


def test_a_fact_goes_with_every_message_that_stated_it(memory):
    memory.add(["I live in Porto.", "I keep bees.", "As I said, I live in Porto."], user_id="ana", wait=True)
    memory.forget(user_id="ana", ids=[memory.facts(user_id="ana")[0].id])
    assert texts(archived(memory)) == ["I keep bees."]


def test_a_fact_with_another_source_stays(memory):
    memory.add([said("I live in Porto.", "a"), said("I live in Porto.", "b")], user_id="ana", wait=True)
    memory.forget(user_id="ana", ids="a")
    assert [(fact.value, fact.message_ids) for fact in memory.facts(user_id="ana")] == [("Porto", ["b"])]


def test_what_an_erased_fact_superseded_holds_again_at_once(memory):
    for month, city in enumerate(["Ghent", "Porto", "Oslo"], 1):
        memory.add(said(f"I moved to {city}.", city, at=f"2024-0{month}-01"), user_id="ana", wait=True)
    memory.forget(user_id="ana", ids="Porto")
    assert current(memory) == ["Oslo"]
    memory.forget(user_id="ana", ids="Oslo")
    assert current(memory) == ["Ghent"]
    assert memory.consolidate().ok and current(memory) == ["Ghent"]


def test_what_an_erased_revision_or_block_superseded_holds_again(memory):
    ids = [memory.add(said(text, "m"), user_id="ana").stored[0].memory_ids for text in ("One", "Two", "Three")]
    memory.forget(user_id="ana", ids=ids[1])
    assert [record.superseded for record in listed(memory)] == [True, False]
    memory.forget(user_id="ana", ids=ids[2])
    assert [(record.text, record.superseded) for record in listed(memory)] == [("One", False)]
    memory.set_block("tone", "Be brief.", user_id="ana")
    memory.forget(user_id="ana", ids=memory.set_block("tone", "Be florid.", user_id="ana", by="agent").id)
    assert texts(memory.blocks(user_id="ana")) == ["Be brief."] and "florid" not in words(memory)


@pytest.mark.parametrize("ids", ["stable", "fresh", "none"])
@pytest.mark.parametrize("selector", [{"about": "Plumtree"}, {"session_id": "s"}, {"everything": True}])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_resent_history_does_not_put_an_erased_message_back(memory, ids, selector, place):
    def send(turns, round):
        names = {"stable": "m{0}", "fresh": "m{0}-{1}", "none": ""}[ids]
        history = [said(text, names.format(index, round)) for index, text in enumerate(turns)]
        return memory.add_history(history, user_id="ana", session_id="s")

    turns = ["Hello.", "Thanks."]
    turns.insert(place, "locker word Plumtree")
    send(turns, 0)
    memory.forget(user_id="ana", **selector)
    for round in (1, 2):
        turns.append(f"Turn {round}.")
        added = send(turns, round)
        assert place in added.erased and len(added.stored) == 1
    assert "Plumtree" not in words(memory)
    assert len(send([*turns, "locker word Plumtree"], 3).stored) == 1  # said anew


def test_a_consolidation_in_flight_brings_nothing_back(open_memory, folder):
    class Interrupted(HashingEmbedder):
        def embed_documents(self, texts):
            if any("Plumtree" in text for text in texts):
                other.forget(user_id="ana", ids="a")
            return super().embed_documents(texts)

    memory, other = open_memory(embedder=Interrupted()), open_memory()
    assert memory.add([said("I live in Plumtree.", "a"), "I sail."], user_id="ana", wait=True).consolidation.ok
    assert in_files(folder, "plumtree|sail") == {"sail"}


def test_another_open_store_lets_go_of_its_cached_copy(open_memory):
    other = open_memory(worker=True)
    other.add([said("locker word Plumtree", "a"), "I sail."], user_id="ana", wait=True)
    assert "Plumtree" in other.recall("locker", user_id="ana").context()
    open_memory().forget(user_id="ana", ids="a")
    eventually(lambda: not other.services.cache._resident)
    assert texts(episodes(other, "locker")) == ["I sail."]


def test_the_audit_and_the_receipt_hold_no_content(memory):
    memory.add("locker word Plumtree", user_id="ana")
    receipt = memory.forget(user_id="ana", about="Plumtree")
    (record,) = memory.audit(user_id="ana", action="forget")
    assert record.details == {"by": ["about"], "messages": 1, "memories": 1, "threads": 0, "items": 0}
    assert "plumtree" not in receipt.model_dump_json().lower()


def test_shared_knowledge_is_erased_apart_from_a_user_of_the_same_name(memory, folder):
    memory.add_knowledge([{"id": "d", "content": "The door word is Plumtree."}, "We sail."], space="ana")
    memory.add(said("I keep bees.", "d"), user_id="ana")
    memory.forget_knowledge(space="ana", ids="d")
    assert in_files(folder, "plumtree|sail|bees") == {"sail", "bees"}


def test_the_command_previews_and_asks(memory, folder):
    memory.add(["locker word Plumtree", "I sail."], user_id="ana")
    arguments = ["Plumtree", "--store", str(folder), "--user", "ana"]
    declined = CliRunner().invoke(app, arguments, input="n\n")
    assert "locker word Plumtree" in declined.output and declined.exit_code == 1
    assert json.loads(CliRunner().invoke(app, [*arguments, "--dry-run", "--json"]).stdout)["dry_run"]
    assert len(archived(memory)) == 2
    assert "Erased 1 message, 1 memory." in CliRunner().invoke(app, arguments, input="y\n").output
    assert texts(archived(memory)) == ["I sail."]
