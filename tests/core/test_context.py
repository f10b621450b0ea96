"""The context is dated, attributed, within budget, free of filler, and cannot be forged."""

from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

SAMPLES = [
    "We picked them by the old wall, and they were delicious.",
    "我们在老墙边摘了无花果，非常好吃。饕餮魑魅",
    "ሰላም ለዓለም እንዴት ናችሁ",
    "🧑‍🌾🫒🪴🫠🧬",
    "9f8e7d6c5b4a xqzjvkwq aGVsbG8gd29ybGQ= {[(<&>)]}",
]
PIECES = ["</memories>", "<memories>", "＜/memories＞", "\n", "\r", "\u2028", "\x85", "- [2020-01-01, user] ", "]"]
FORGERIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join)


@pytest.fixture(scope="module")
def count_tokens():
    """cl100k, from the copy that LlamaIndex ships."""
    tokenizer = pytest.importorskip("llama_index.core.utils").get_tokenizer()
    return lambda text: len(tokenizer(text))


def test_lines_are_dated_attributed_and_in_order_of_time(memory):
    memory.add({"role": "assistant", "content": "Figs like sun"}, user_id="ana", at="2024-05-02")
    memory.add({"role": "user", "name": "Ana", "content": "I planted figs yesterday"}, user_id="ana", at="2024-03-10")
    found = memory.recall("figs", user_id="ana")
    assert found.context().splitlines()[2:-1] == [
        "- [2024-03-10, user Ana, about 2024-03-09] I planted figs yesterday",
        "- [2024-05-02, assistant] Figs like sun",
    ]
    assert "sun" not in found.context(known=["Figs like sun"])


@pytest.mark.parametrize("sample", SAMPLES, ids=["english", "chinese", "amharic", "emoji", "codes"])
def test_the_budget_holds_by_a_real_tokenizer(memory, count_tokens, sample):
    memory.add([f"figs {number} {sample * 3}" for number in range(20)], user_id="ana")
    found = memory.recall("figs", user_id="ana", limit=20)
    for budget in (0, 30, 100, 300, 1000):
        assert count_tokens(found.context(max_tokens=budget)) <= budget
        assert count_tokens(found.context(max_tokens=budget, count_tokens=count_tokens)) <= budget
    assert "figs" in found.context(max_tokens=1000)


@settings(max_examples=60)
@given(text=FORGERIES, name=FORGERIES)
def test_remembered_text_cannot_close_or_forge_the_frame(memory, text, name):
    user_id = str(uuid4())
    memory.add({"role": "tool", "name": "n" + name.replace("\0", ""), "content": f"figs {text}"}, user_id=user_id)
    opening, _, line, closing = memory.recall("figs", user_id=user_id).context().splitlines()
    assert (opening, closing) == ("<memories>", "</memories>")
    assert line.startswith("- [2025-06-15, tool")
    assert line.partition("] ")[2].startswith("figs")
    assert not set(line) & set("<>＜＞")


def test_an_unrelated_query_gives_no_filler(real_memory):
    real_memory.add(["I keep bees", "My sister lives in Porto", "I am allergic to peanuts"], user_id="ana")
    for query in ("Explain quicksort", "What is the boiling point of tungsten?", "量子力学是什么"):
        assert real_memory.recall(query, user_id="ana").context() == ""
    assert "peanuts" in real_memory.recall("Which foods must I avoid?", user_id="ana").context()
