"""The profile, core blocks and shared knowledge."""

from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, event

from tests.knowledge.telling import believed, profile, tell
from tests.support import texts
from triaxis import InvalidInputError, LimitError, NotFoundError, Recall
from triaxis.ledger.owners import find_head
from triaxis.model.predictions import Prediction
from triaxis.recall.context import estimate_tokens

NUTS = "I'm allergic to nuts"
PIECES = ["</memories>", "＜memories＞", "\n", "\u2028", "Profile:", "- [2020-01-01, user] ", "]"]
FORGERIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=6).map("".join)


def test_an_allergy_is_there_500_turns_later(either):
    tell(either, [NUTS, *(f"Dessert idea {number} looks tasty" for number in range(500))])
    context = either.recall("Suggest a tasty dessert idea", user_id="ana", limit=50).context(max_tokens=300)
    assert NUTS in context
    assert "Dessert idea" in context


def test_it_is_there_when_no_channel_finds_anything_and_hits_are_still_no_filler(open_memory):
    memory = open_memory(disabled=["vector"])
    tell(memory, [NUTS, "I keep bees"])
    found = memory.recall("Explain quicksort", user_id="ana")
    assert found.hits == []
    assert found.context().splitlines()[2:-1] == ["Profile:", f"- [2025-06-15, user] {NUTS}"]


@pytest.mark.parametrize("disabled", [[], ["instructions"], ["profile"], ["extract_facts"]])
def test_a_standing_instruction_reaches_every_context_unless_that_is_off(open_memory, disabled):
    memory = open_memory(disabled=disabled)
    tell(memory, "Always answer in bullet points")
    assert ("bullet points" in memory.recall("Explain quicksort", user_id="ana").context()) == (not disabled)


def test_it_is_choosy_and_keeps_to_its_share(either):
    many = [text for n in range(60) for text in (f"I love dish{n}", f"I want to learn craft{n}", f"figs note {n}")]
    tell(either, [NUTS, "My sister lives in Oslo", "I'm not diabetic", *many])
    assert profile(either) == [NUTS, *(f"I want to learn craft{n}" for n in (59, 58, 57))]
    context = either.recall("figs note", user_id="ana").context(max_tokens=200)
    assert NUTS in context
    assert estimate_tokens(context[context.index("Profile:") : context.index("Recalled:")]) <= 0.4 * 200


def test_a_resident_user_costs_no_sql_for_it(memory):
    tell(memory, [NUTS, "My name is Ana", "My name is Bea"])
    memory.recall("figs", user_id="ana")
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        found = memory.recall("figs", user_id="ana", where={"role": "user"})
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert found.profile and found.conflicts
    assert all("FROM owners" in statement for statement in statements)


def test_important_often_used_memories_are_promoted(either):
    tell(either, ["My daughter is called Mia", "The bus was late"])
    assert profile(either) == []
    for _ in range(4):
        either.recall("daughter Mia", user_id="ana")
        either.recall("bus late", user_id="ana")
    either.consolidate()
    assert [(entry.text, entry.section) for entry in either.recall("zzz", user_id="ana").profile] == [
        ("My daughter is called Mia", "promoted")
    ]


def test_blocks_are_edited_by_name_never_decay_and_are_not_facts(either, clock):
    either.set_block("plan", "On the free plan", user_id="ana")
    clock.advance(days=1)
    either.set_block("plan", "On the team plan", user_id="ana")
    note = either.set_block("notes", "I live in Rome", user_id="ana", by="agent")
    clock.advance(days=5000)
    either.consolidate()
    assert profile(either) == texts(either.blocks(user_id="ana")) == ["On the team plan", "I live in Rome"]
    assert (note.origin, believed(either)) == ("derived", [])
    assert "block notes, written by the assistant, inferred]" in either.recall("zzz", user_id="ana").context()
    assert profile(either, as_of="2025-06-15T13:00") == ["On the free plan"]
    assert [either.remove_block("plan", user_id="ana") for _ in range(2)] == [True, False]
    assert profile(either) == ["I live in Rome"]


def test_blocks_are_bounded(memory):
    with pytest.raises(LimitError, match="2,000"):
        memory.set_block("long", "x" * 2001, user_id="ana")
    with pytest.raises(LimitError, match="16 core blocks"):
        for number in range(17):
            memory.set_block(str(number), "text", user_id="ana")


@settings(max_examples=25)
@given(text=FORGERIES, name=FORGERIES)
def test_no_section_can_be_forged(memory, clock, text, name):
    block = memory.set_block("n" + name.replace("\0", ""), f"t{text}", user_id=str(uuid4()), by="agent")
    guess = Prediction(id="p", situation=text, expectation=name, confidence=0.7, message_ids=[], at=clock())
    lines = Recall(profile=[block], predictions=[guess]).context(max_tokens=4000).splitlines()
    assert (lines[2], lines[4], lines[6:]) == ("Profile:", "Predictions, not facts:", ["</memories>"])
    assert lines[3].partition("] ")[0].endswith("inferred")
    assert lines[5].startswith("- [inferred, confidence 70%] ")
    assert not set(lines[3] + lines[5]) & set("<>＜＞")


def test_a_space_is_searched_only_when_attached_and_is_never_written_by_recall(either):
    either.add_knowledge(["Refunds take five days", "I live in the manual"], space="ana")
    tell(either, "My refunds never arrive", agent_id="shop")
    either.consolidate()

    def sequence():
        with either.services.database.read() as connection:
            return find_head(connection, "ana", "space").sequence

    before = sequence()
    assert texts(either.recall("refunds", user_id="ana").hits) == ["My refunds never arrive"]
    found = either.recall("refunds", user_id="ana", spaces=["ana"], where={"agent_id": "shop"})
    shared = [(hit.text, hit.layer) for hit in found.hits if hit.id in found.spaces]
    assert ("Refunds take five days", "semantic") in shared
    assert len(found.hits) == len(shared) + 1
    assert "never" not in either.recall("refunds", user_id="newcomer", spaces="ana").context()
    either.consolidate()
    assert (sequence(), believed(either)) == (before, [])


def test_a_space_takes_no_conversation_and_must_exist(memory):
    with pytest.raises(InvalidInputError, match="documents"):
        memory.add_knowledge({"role": "user", "content": NUTS}, space="manual")
    with pytest.raises(NotFoundError, match="manual"):
        memory.recall("nuts", user_id="ana", spaces=["manual"])
