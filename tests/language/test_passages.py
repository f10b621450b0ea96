"""Cutting long messages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triaxis.language.passages import PASSAGE_BYTES, passages

PIECES = st.tuples(st.sampled_from(["word ", "x", ". ", "。", "字", "🐝", "\n", " ", '"']), st.integers(1, 300))


def test_a_short_message_is_one_passage():
    assert passages(" One. Two.\n") == ["One. Two."]
    assert passages(" \n") == []


@pytest.mark.parametrize("sentence", ["The bees swarmed in May. ", "蜜蜂在五月分群了。"])
def test_cuts_fall_between_sentences(sentence):
    found = passages(sentence * 100)
    assert len(found) > 3
    assert all(passage.endswith(sentence.strip()) for passage in found)


@given(st.lists(PIECES, max_size=12).map(lambda pieces: "".join(piece * times for piece, times in pieces)))
def test_passages_are_bounded_and_lose_only_white_space(text):
    found = passages(text)
    assert all(0 < len(passage.encode()) <= PASSAGE_BYTES for passage in found)
    assert "".join("".join(found).split()) == "".join(text.split())
