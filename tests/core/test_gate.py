"""What reaches the context, and what is only the nearest there is."""

import pytest

from tests.support import HashingEmbedder

NOTES = [
    "We repainted the hallway in pale green.",
    "The dentist moved my appointment to Thursday.",
    "I can't stand crowded beaches or big resorts.",
    "上周在城南的旧书店买了一本关于候鸟迁徙的图册。",
    "妈妈说家里的洗衣机又坏了，让我找人来修。",
]


def relevant(memory, query):
    found = memory.recall(query, user_id="ana", where={"layer": "episodic"})
    return [hit.text for hit in found.hits if hit.relevant]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("What colour is the hallway?", [NOTES[0]]),
        ("Can you recommend somewhere for a summer holiday?", [NOTES[2]]),
        ("我记得前些日子出门闲逛的时候在旧书店淘到过一本图册，那本书具体讲的是哪方面的内容？", [NOTES[3]]),
        ("Who won the chess olympiad?", []),
        ("火山为什么会喷发？", []),
    ],
)
def test_only_what_bears_on_the_query_is_relevant(real_memory, query, expected):
    real_memory.add(NOTES, user_id="ana")
    assert relevant(real_memory, query) == expected


def test_asking_again_does_not_recall_the_question(real_memory):
    real_memory.add([*NOTES, "Who won the chess olympiad?"], user_id="ana")
    assert relevant(real_memory, "Who won the chess olympiad?") == []


def test_an_answer_is_relevant_through_its_question(real_memory):
    turns = [{"role": "assistant", "content": "What is your parrot called?"}, "Admiral, after my grandfather."]
    real_memory.add(NOTES + turns, user_id="ana")
    assert turns[1] in relevant(real_memory, "What is my parrot called?")


def test_a_secret_in_a_query_never_reaches_the_embedder(open_memory):
    asked = []

    class Listening(HashingEmbedder):
        def embed_query(self, text):
            asked.append(text)
            return super().embed_query(text)

    memory = open_memory(embedder=Listening())
    memory.add(NOTES, user_id="ana")
    memory.recall("Did I pay the dentist with 4111 1111 1111 1111?", user_id="ana")
    assert any("dentist with" in text for text in asked)
    assert not any("4111" in text for text in asked)


def test_warm_says_whether_the_user_is_in_the_cache(open_memory):
    memory = open_memory()
    memory.add(NOTES, user_id="ana")
    assert memory.warm(user_id="ana")
    assert not memory.warm(user_id="ben")
    assert not open_memory(cache_bytes=100).warm(user_id="ana")
