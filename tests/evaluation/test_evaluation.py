"""The measuring tools: reading labelled files, scoring, and fitting."""

import json

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from tests.support import HashingEmbedder
from triaxis import InvalidInputError, Memory
from triaxis_eval.answers import score_answers
from triaxis_eval.datasets import ingest
from triaxis_eval.examples import Example
from triaxis_eval.fit import Loss, fit, recall_under
from triaxis_eval.formats import read_histories
from triaxis_eval.recall import score

LOCOMO = {
    "sample_id": "pair",
    "conversation": {
        "speaker_a": "Ana",
        "session_1_date_time": "1:05 pm on 8 May, 2023",
        "session_1": [
            {"speaker": "Ana", "dia_id": "D1:1", "text": "I bought a kayak.", "blip_caption": "a red boat"},
            {"speaker": "Ben", "dia_id": "D1:2", "text": "Mine is a canoe."},
        ],
        "session_2_date_time": "9:00 am on 9 May, 2023",
    },
    "qa": [
        {"question": "Who has a kayak or a canoe?", "answer": 2, "evidence": ["D1:1; D1:2", "D7:7"], "category": 1},
        {"question": "What did Ben sell?", "adversarial_answer": "a raft", "evidence": ["D1:1"], "category": 5},
    ],
}
LONGMEMEVAL = {
    "question_id": "one",
    "question_type": "single-session-user",
    "question": "What do I grow?",
    "answer": "figs",
    "question_date": "2023/05/30 (Tue) 23:40",
    "haystack_dates": ["2023/05/20 (Sat) 02:21"],
    "haystack_sessions": [
        [{"role": "user", "content": "I grow figs.", "has_answer": True}, {"role": "assistant", "content": "Nice."}]
    ],
}


@pytest.fixture
def read(tmp_path):
    def read(*entries):
        (file := tmp_path / "set.json").write_text(json.dumps(entries))
        return read_histories(file)

    return read


def test_locomos_own_file_is_read(read):
    (history,) = read(LOCOMO)
    assert history.messages[0]["content"] == "I bought a kayak. [photo: a red boat]"
    assert history.messages[0]["at"] == "2023-05-08T13:05:00+00:00"
    assert [(q.evidence, q.answer, q.kind) for q in history.questions] == [(["D1:1", "D1:2"], "2", "category-1")]


def test_longmemevals_own_file_is_read_without_its_abstentions(read):
    (history,) = read(LONGMEMEVAL, LONGMEMEVAL | {"question_id": "two_abs"})
    assert history.questions[0].evidence == [history.messages[0]["id"]]
    assert history.questions[0].now == "2023-05-30T23:40:00+00:00"


def test_another_kind_of_file_is_refused(read):
    with pytest.raises(InvalidInputError, match="not a file of labelled conversations"):
        read({"conversation": {}})


def test_the_token_budget_limits_what_counts_as_in_context(read, memory):
    ingest(memory, histories := read(LONGMEMEVAL))
    roomy, tight = (score(memory, histories, max_tokens=budget) for budget in (500, 5))
    assert (roomy.recall, roomy.in_context, tight.in_context) == (1, 1, 0)


def test_answers_come_from_the_context_and_are_judged(read, tmp_path):
    def llm(instructions, data):
        given = json.loads(data)
        if "reference" in given:
            return json.dumps({"correct": given["given"] == given["reference"]})
        return json.dumps({"answer": "figs" if "figs" in given.get("memories", "") else "unknown"})

    histories = read(LONGMEMEVAL)
    with Memory(tmp_path / "store", embedder=HashingEmbedder(), llm=llm, settings={"worker": False}) as memory:
        memory.add(histories[0].messages, user_id="one")
        assert score_answers(memory, histories, max_tokens=500)["all"] == 1
        assert score_answers(memory, histories, max_tokens=5)["all"] == 0


def examples(count):
    """Questions on which one feature marks the evidence, with its sign set by the intent, and another is noise."""
    chance = np.random.default_rng(0)
    for number in range(count):
        answers = np.array([0, 0, 1] + [-1] * 57)
        flipped = number % 2
        signal = (answers >= 0) * (-2 if flipped else 2) + chance.normal(0, 0.4, 60)
        features = {("one", "signal"): signal, ("one", "noise"): chance.normal(size=60)}
        intents = {"always": 1.0, "flipped": float(flipped)}
        yield Example("set", "user", "kind", features, intents, np.zeros(60), np.array([0, *range(59)]), answers, 2)


def test_the_gradient_is_that_of_the_loss():
    loss, at = Loss(list(examples(6))), np.array([0.3, -0.2, 0.1, 0.5])
    assert loss(at)[1] == pytest.approx(approx_fprime(at, lambda weights: loss(weights)[0], 1e-3), abs=5e-3)


def test_fitting_finds_what_each_intent_needs():
    made = list(examples(40))
    weights = fit(made[:30])
    assert [recall_under(weights, example) for example in made[30:]] == [1] * 10
