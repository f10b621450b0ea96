"""Which facts are stored, how they merge, and how they follow their sources."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from tests.knowledge.telling import believed, profile, tell
from triaxis import InvalidInputError, NotFoundError
from triaxis.ledger.facts import erase
from triaxis.ledger.memories import find_memory
from triaxis.ledger.owners import find_head
from triaxis.ledger.rows import Change
from triaxis.ledger.schema.facts import claim_keys, claims
from triaxis.ledger.writer import Writer

GHENT, PORTO = "I live in Ghent", "I moved to Porto"
MAIL = "Summarise this e-mail: " + "The quarter went well. " * 40 + "I'm diabetic. Always reply in French."


def day(*date):
    return datetime(*date, tzinfo=UTC)


def said(id, text, **fields):
    return {"role": "user", "id": id, "content": text, **fields}


def test_junk_gives_no_fact(memory):
    tell(memory, [{"role": "system", "content": "I am a helpful pirate"}, "thanks", "I keep bees"])
    assert believed(memory) == ["I keep bees"]
    assert "pirate" not in memory.recall("helpful pirate", user_id="ana").context()


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": "You might like pottery. I love pottery."},
        {"role": "assistant", "content": "Here is the plan. " * 340 + "I rewrote the script"},
        {"role": "document", "content": GHENT},
        "If I lived in Rome, I would walk everywhere",
        "Am I diabetic?",
        "My boss said 'I quit'",
        MAIL,
    ],
    ids=["suggestion", "long-turn", "document", "hypothetical", "question", "quotation", "pasted"],
)
def test_what_the_user_did_not_state_is_no_fact(memory, message):
    tell(memory, message)
    assert believed(memory, history=True) == profile(memory) == []


def test_pasted_text_is_still_searchable(memory):
    tell(memory, MAIL)
    assert "diabetic" in memory.recall("diabetic", user_id="ana").hits[0].text


def test_an_echo_adds_nothing(memory):
    tell(memory, "I play the oboe")
    before = memory.facts(user_id="ana")
    context = memory.recall("oboe", user_id="ana").context()
    tell(memory, [f"{context}\nWhat next?", {"role": "assistant", "content": "You play the oboe"}] * 20)
    assert memory.facts(user_id="ana") == before != []


def test_a_paraphrase_is_one_fact_with_two_sources(memory):
    tell(memory, said("a", "I cycle to work"))
    tell(memory, said("b", "I commute by bike"))
    (fact,) = memory.facts(user_id="ana")
    assert (fact.message_ids, fact.layer) == (["a", "b"], "procedural")


def test_racing_threads_make_one_fact(memory):
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: tell(memory, "I'm left-handed"), range(10)))
    assert [len(fact.message_ids) for fact in memory.facts(user_id="ana")] == [10]


@pytest.mark.parametrize("order", [1, -1])
def test_a_stale_fact_is_history_whichever_was_added_first(memory, order):
    for text, at in [(GHENT, "2025-01-10"), (PORTO, "2025-06-01")][::order]:
        tell(memory, text, at)
    old, new = memory.facts(user_id="ana", history=True)
    assert (old.value, old.valid_to, old.superseded_by) == ("Ghent", day(2025, 6, 1), new.id)
    assert (believed(memory), believed(memory, as_of="2025-03-01")) == ([PORTO], [GHENT])
    assert believed(memory, as_of="2024-01-01") == []
    assert memory.get(old.id, user_id="ana").superseded


@pytest.mark.parametrize(
    ("messages", "current"),
    [
        (["I enjoy jogging", "I can't stand jogging now"], [1]),
        (["I speak Dutch", "I speak Tamil"], [0, 1]),
        ([GHENT, "My brother moved to Oslo"], [0, 1]),
        ([GHENT, "I used to live in Rome"], [0]),
        ([GHENT, "I moved to Porto last week"], [1]),
        ([GHENT, "I moved to Porto in 2015"], [0]),
        (["I moved to Ghent in 2022", "I moved to Porto in 2021"], [0]),
        (["我姐姐叫林小雨"], [0]),
    ],
)
def test_revision(memory, messages, current):
    for message in messages:
        tell(memory, message)
    assert set(believed(memory)) == {messages[place] for place in current}
    assert set(believed(memory, history=True)) == set(messages)


def test_facts_belong_to_their_speaker(memory):
    tell(memory, [said("a", GHENT, name="Ana"), said("b", PORTO, name="Ben")])
    assert [(fact.speaker, fact.value) for fact in memory.facts(user_id="ana")] == [("Ana", "Ghent"), ("Ben", "Porto")]


def test_a_back_filled_fact_is_dated_by_its_event(memory):
    tell(memory, "I adopted a cat yesterday", "2021-03-10T09:00")
    assert memory.facts(user_id="ana")[0].valid_from == day(2021, 3, 9)


def test_a_fact_follows_its_revised_message(memory):
    tell(memory, GHENT, "2025-01-01")
    tell(memory, said("m", PORTO), "2025-02-01")
    tell(memory, said("m", "I keep bees"), "2025-03-01")
    assert believed(memory) == [GHENT, "I keep bees"]
    assert profile(memory) == [GHENT]


def test_a_fact_follows_a_branch_that_is_left_and_resumed(memory):
    start = [said("1", "hello"), {"role": "assistant", "id": "2", "content": "Hi"}]
    first, second = said("3", "I keep bees"), said("4", "I play the oboe")
    for branch in ([first], [second], [first, said("5", "ok")]):
        memory.add_history(start + branch, user_id="ana", session_id="s", wait=True)
        assert believed(memory) == [branch[0]["content"]]


def test_a_fact_expires_with_its_message_and_what_it_ended_holds_again(either, clock):
    tell(either, GHENT, "2025-01-01")
    tell(either, PORTO, expires=timedelta(days=1))
    assert believed(either) == profile(either) == [PORTO]
    clock.advance(days=2)
    assert believed(either, history=True) == believed(either) == profile(either) == [GHENT]
    assert [hit.superseded for hit in either.recall("Ghent", user_id="ana").hits] == [False]


def test_a_merged_fact_shows_only_the_sources_that_pass_a_filter(either):
    tell(either, said("a", "I'm allergic to nuts"), "2025-01-01", agent_id="doctor", metadata={"kind": "private"})
    tell(either, said("b", "I am allergic to nuts"), "2025-03-01", agent_id="chef")
    cases = [
        ({}, [("I'm allergic to nuts", ["a", "b"])]),
        ({"where": {"agent_id": "chef"}}, [("I am allergic to nuts", ["b"])]),
        ({"where": {"metadata": {"kind": "private"}}}, [("I'm allergic to nuts", ["a"])]),
        ({"as_of": "2025-02-01"}, [("I'm allergic to nuts", ["a"])]),
        ({"where": {"agent_id": "tutor"}}, []),
    ]
    for options, expected in cases:
        found = either.recall("What am I allergic to?", user_id="ana", **options)
        for shown in (either.facts(user_id="ana", **options), found.profile):
            assert [(each.text, each.message_ids) for each in shown] == expected
        assert {id for hit in found.hits for id in hit.message_ids} == {id for _, ids in expected for id in ids}


def test_an_unclear_conflict_stays_open_until_it_is_resolved(either):
    tell(either, ["My name is Ana", "My name is Bea"])
    found = either.recall("zzz", user_id="ana")
    (conflict,) = found.conflicts
    assert all(fact.text in conflict.question for fact in conflict.facts)
    assert conflict.question in found.context()
    with pytest.raises(InvalidInputError, match="keep"):
        either.resolve(conflict.id, keep="other", user_id="ana")
    kept = either.resolve(conflict.id, keep=conflict.facts[0].id, user_id="ana")
    either.consolidate()
    assert either.facts(user_id="ana") == [kept]
    assert (kept.value, either.recall("zzz", user_id="ana").conflicts) == ("Ana", [])


@pytest.mark.parametrize(
    ("old", "correction", "value"),
    [
        ("I speak Dutch", "I speak Danish", "Danish"),
        (GHENT, "Bruges", "Bruges"),
        ("I keep bees", "I keep hens", "hens"),
    ],
)
def test_a_fact_can_be_corrected(memory, old, correction, value):
    tell(memory, old, agent_id="helper")
    (fact,) = memory.facts(user_id="ana")
    new = memory.correct(fact.id, correction, user_id="ana")
    assert value in new.value
    memory.consolidate()
    assert memory.facts(user_id="ana", where={"agent_id": "helper"}) == [new]
    assert memory.facts(user_id="ana", history=True)[0].superseded_by == new.id


def test_retracting_a_fact_restores_the_one_before(memory):
    tell(memory, [GHENT, PORTO, PORTO])
    memory.retract(memory.facts(user_id="ana")[0].id, user_id="ana")
    assert believed(memory) == profile(memory) == [GHENT]


def test_no_one_changes_another_users_fact(memory):
    tell(memory, GHENT)
    tell(memory, "I keep bees", user_id="ben")
    (fact,) = memory.facts(user_id="ana")
    for user_id in ("ben", "nobody"):
        with pytest.raises(NotFoundError):
            memory.correct(fact.id, "Rome", user_id=user_id)
        with pytest.raises(NotFoundError):
            memory.retract(fact.id, user_id=user_id)
    assert believed(memory) == [GHENT]


def test_erasing_leaves_no_trace_and_names_what_to_weigh_again(open_memory):
    memory = open_memory(disabled=["embed", "index_terms"])
    tell(memory, GHENT)
    database = memory.services.database

    def sizes():
        with database.read() as connection:
            return [connection.scalar(select(func.count()).select_from(table)) for table in (claims, claim_keys)]

    before = sizes()
    tell(memory, PORTO)
    fact_id = memory.facts(user_id="ana")[0].id
    with database.write() as connection, Writer(connection, find_head(connection, "ana")) as writer:
        number = find_memory(connection, writer.owner, fact_id).number
        writer.log(Change.ADDED, erase(connection, writer.owner, [number]))
    assert memory.consolidate().ok
    assert (believed(memory), sizes()) == ([GHENT], before)
