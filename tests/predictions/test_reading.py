from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triaxis.predictions.belief import Sign, chances
from triaxis.predictions.phrases import likeness, read_response, read_situation
from triaxis.predictions.reading import read_passage

AT = datetime(2025, 6, 11, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("When I'm stressed I go running.", ("rule", "I go running", "I'm stressed")),
        ("I always bake whenever it snows", ("rule", "I always bake", "it snows")),
        ("If I can't sleep, I read.", ("rule", "I read", "I can't sleep")),
        ("On Sundays I usually call my mum", ("rule", "I usually call my mum", "On Sundays")),
        ("The kiln cracked, so I glazed tiles.", ("did", "I glazed tiles", "The kiln cracked")),
        ("I took a taxi because it was raining", ("did", "I took a taxi", "it was raining")),
        ("So tired. Had a nap.", ("did", "Had a nap", "tired")),
        ("I'm flying to Oslo on Friday.", ("plan", "I'm flying to Oslo on Friday", "")),
        ("I don't run any more", ("quit", "I don't run any more", "")),
        ("压力大的时候我就去跑步", ("rule", "我就去跑步", "压力大")),
        ("我一紧张就喝茶。", ("rule", "就喝茶", "我一紧张")),
        ("今天下雨，所以我打了车。", ("did", "我打了车", "今天下雨")),
        ("我打算下周去成都", ("plan", "我打算下周去成都", "")),
    ],
)
def test_reads_the_users_own_words(text, told):
    assert read_passage(text, AT) == [told]


@pytest.mark.parametrize(
    "text",
    [
        "When I'm stressed, should I go running?",
        "If I were stressed I would go running.",
        "Maybe I always run when I'm stressed.",
        "When my sister is stressed she goes running.",
        "My sister was stressed, so went running.",
        'Tom said "when I\'m stressed I go running".',
        "Tom said, when I'm stressed I go running.",
        "Translate this: when I'm stressed I go running.",
        "When I was a child I always went running.",
        "If you like, I usually cook.",
        "I'm thinking of flying to Oslo on Friday.",
        "我姐压力大的时候就去跑步",
        "压力大的时候我该去跑步吗？",
        "翻译：压力大的时候我就去跑步",
    ],
)
def test_reads_no_habit_or_plan_where_none_is_asserted(text):
    assert [told for told in read_passage(text, AT) if told.situation or told.kind != "did"] == []


@pytest.mark.parametrize(
    ("read", "one", "other", "same"),
    [
        (read_situation, "I'm stressed", "work was overwhelming", True),
        (read_situation, "I'm stressed", "压力好大", True),
        (read_situation, "I'm stressed", "I'm not stressed", False),
        (read_situation, "I'm stressed", "my sister is stressed", False),
        (read_situation, "my team won", "my team lost", False),
        (read_response, "went for a run", "didn't go for a run", False),
        (read_response, "rang my mum", "called my mother", True),
        (read_response, "called my mum", "called my brother", False),
    ],
)
def test_tells_phrases_apart(read, one, other, same):
    assert (likeness(read(one), read(other)) > 0) is same


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from(Sign)), max_size=40))
def test_chances_are_probabilities(history):
    odds = chances(history, [0, 1, 2, 3, 4])
    assert min(odds.values()) > 0
    assert sum(odds.values()) < 1


@given(st.integers(2, 40))
def test_five_contrary_events_overturn_any_habit(length):
    odds = chances([(0, Sign.SEEN)] * length + [(1, Sign.SEEN)] * 5, [0, 1])
    assert odds[1] > 0.5 > odds[0]
