"""Generalisations from repeated episodes."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import listed

SATURDAY = datetime(2025, 3, 1, 10, tzinfo=UTC)
SWIMS = [
    "I went swimming at the lido this morning",
    "Went for a swim at the lido today, the water was cold",
    "I did twenty lengths swimming at the lido",
    "I was swimming at the lido again before breakfast",
    "Another swim at the lido today",
]


def tell(memory, episodes, *, every=7, first=0, **options):
    for index, text in enumerate(episodes, first):
        message = {"role": "user", "content": text, "id": f"m{index}", "at": SATURDAY + timedelta(days=every * index)}
        memory.add(message, user_id="ana", session_id=f"s{index}", **options)
    memory.consolidate()


def general(memory):
    return [row for row in listed(memory, layer="semantic") if row.origin == "derived"]


@pytest.mark.parametrize(("disabled", "generalises"), [([], True), (["generalise"], False)])
def test_repeated_episodes_answer_a_question_about_habits(open_memory, disabled, generalises):
    memory = open_memory(embedder=None, disabled=disabled)
    tell(memory, SWIMS)
    context = memory.recall("What do I usually do on Saturdays?", user_id="ana").context()
    assert ("inferred, not said by user] Comes up repeatedly, on Saturdays: “" in context) is generalises


@pytest.mark.parametrize("wait", [False, True])
def test_there_is_one_and_it_cites_three_messages_and_crowds_no_episode(real_memory, wait):
    tell(real_memory, SWIMS * 3, wait=wait)
    (made,) = general(real_memory)
    assert (made.depth, len(made.message_ids)) == (1, 3)
    hits = real_memory.recall("How many lengths did I swim at the lido?", user_id="ana", limit=5).hits
    assert made.id not in [hit.id for hit in hits]


def test_chinese_episodes_are_generalised_in_chinese(real_memory):
    tell(real_memory, ["我今天去公园跑步了", "今天早上我去公园跑步", "我晚上吃了饺子", "我又去公园跑步了"], every=2)
    assert [row.text for row in general(real_memory)] == ["多次提到：“我又去公园跑步了”"]


@pytest.mark.parametrize(
    ("episodes", "every"),
    [
        (SWIMS, 0),
        (["Thanks a lot, see you"] * 4, 1),
        (["Should I go swimming at the lido?"] * 4, 1),
        (["I went to my uncle's funeral"] * 4, 1),
        (["I bought a bicycle today", "I bought a lamp today", "I bought a jacket today"], 1),
        (["I went swimming at the lido on 2 February 2025"] * 4, 1),
    ],
)
def test_what_is_not_a_repeated_episode(real_memory, episodes, every):
    tell(real_memory, episodes, every=every)
    assert general(real_memory) == []


def test_episodes_in_different_scopes_are_not_pooled(real_memory):
    tell(real_memory, SWIMS[:2], agent_id="coach")
    tell(real_memory, SWIMS[2:4], first=2, agent_id="diary")
    assert general(real_memory) == []


def test_editing_the_quoted_message_supersedes_the_generalisation(real_memory):
    tell(real_memory, SWIMS[:3])
    tell(real_memory, ["The lido was shut"])
    assert [row.superseded for row in general(real_memory)] == [True]
