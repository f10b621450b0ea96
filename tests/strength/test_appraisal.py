"""Surprise, arousal and importance."""

import json
import math

import pytest

from tests.support import HashingEmbedder, listed
from triaxis import Memory
from triaxis.language.cues import traits
from triaxis.strength import surprise
from triaxis.strength.appraisal import appraise
from triaxis.strength.kinds import PAINFUL_VALENCE


def rated(text, role="user"):
    return appraise(text, traits(text), role)


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("I got a new job at the port authority", 0.9, 1),
        ("quit my job today", 0.9, 1),
        ("We got married in May!", 0.9, 1),
        ("I'm allergic to peanuts", 0.9, 1),
        ("我上周换工作了", 0.9, 1),
        ("I prefer window seats", 0.6, 0.8),
        ("I had soup for lunch", 0.3, 0.5),
        ("If I quit my job I could travel", 0.3, 0.5),
        ("I'm not pregnant", 0.3, 0.5),
        ("Congratulations on your new job", 0.1, 0.4),
        ("What is the capital of Peru?", 0.1, 0.2),
        ("thanks", 0, 0.1),
        ("OK, thank you so much!", 0, 0.1),
        ("好的，谢谢！", 0, 0.1),
        ("👍", 0, 0.1),
    ],
)
def test_importance(text, low, high):
    assert low <= rated(text).importance <= high


def test_arousal_follows_strength_sign_and_negation():
    assert rated("I'm so thrilled!").intensity > rated("I'm thrilled").intensity > rated("I'm pleased").intensity > 0
    assert rated("I'm happy").valence > 0 > rated("I'm not happy").valence > rated("I'm furious").valence
    assert rated("我很开心").valence > 0 > rated("我不开心").valence
    assert rated("The bus comes at nine")[1:] == (0, 0)


@pytest.mark.parametrize(
    ("text", "role", "painful"),
    [
        ("My father died in March", "user", True),
        ("dad passed away last night", "user", True),
        ("I can't believe dad died", "user", True),
        ("I wish I could forget the funeral", "user", True),
        ("I had a miscarriage", "user", True),
        ("我奶奶去世了", "user", True),
        ("I'm so sorry that your father died.", "assistant", True),
        ("My mum has breast cancer", "user", True),
        ("我爸爸查出了肺癌", "user", True),
        ("I'm reading about cancer research", "user", False),
        ("我看了报告，其中风险很低", "user", False),
        ("My phone battery died again", "user", False),
        ("I absolutely hate coriander!", "user", False),
        ("I'm utterly furious about the printer!", "user", False),
        ("Luckily it is not cancer, my doctor says", "user", False),
        ("Mozart died in 1791.", "assistant", False),
        ("We treat cancer with radiation.", "document", False),
    ],
)
def test_what_is_painful(text, role, painful):
    assert (rated(text, role).valence <= PAINFUL_VALENCE) is painful


def test_surprise_is_minus_log_p_given_the_users_own_earlier_memories(memory):
    memory.add(["tea"] * 9 + ["tea", "zeppelin"], user_id="ana", wait=True)
    memory.add(["zeppelin"] * 11, user_id="ben", wait=True)
    *_, familiar, novel = listed(memory)
    assert familiar.surprise == pytest.approx(-math.log(9.5 / 10), abs=1e-3)
    assert novel.surprise == pytest.approx(-math.log(0.5 / 11), abs=1e-3)
    assert listed(memory, "ben")[-1].surprise < 0.1


def test_surprise_does_not_depend_on_batches(memory):
    messages = [f"note on topic{index % 3} and topic{index % 5}" for index in range(8)]
    memory.add(messages, user_id="ana", wait=True)
    for message in messages:
        memory.add(message, user_id="ben", wait=True)
    assert [row.surprise for row in listed(memory)] == [row.surprise for row in listed(memory, "ben")]


def test_expectations_let_go_of_what_left_the_window():
    expected = surprise.Expectations(["zeppelin", *["tea"] * surprise.WINDOW], coming=["zeppelin"])
    assert expected.surprise("zeppelin") == pytest.approx(surprise.MOST_SURPRISE, abs=1e-3)


@pytest.mark.parametrize(
    ("reply", "valence"),
    [
        (json.dumps({"ratings": [{"index": i, "intensity": 0.9, "valence": 0.8} for i in (0, 1, 7)]}), 0.8),
        (json.dumps({"ratings": [{"index": 0, "intensity": 9, "valence": 8}]}), 0),
    ],
)
def test_an_llm_may_rate_arousal_and_a_poor_one_does_no_harm(folder, reply, valence):
    settings = {"worker": False, "llm_arousal": True, "disabled": ["extract_facts"]}
    with Memory(folder, embedder=HashingEmbedder(), llm=lambda instructions, data: reply, settings=settings) as memory:
        memory.add(["I finally ran the whole marathon", "My father died"], user_id="ana", wait=True)
        marathon, grief = listed(memory)
    assert marathon.arousal.valence == valence
    assert marathon.importance == 0.4
    assert grief.arousal.valence <= PAINFUL_VALENCE
