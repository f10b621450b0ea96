import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from triaxis.facts.clues import clue_to

ITEMS = st.recursive(
    st.sampled_from(["a", "b", "ab", " ", "a?", "b+", "a{0,2}", "[a|(]", r"\w", r"\(", ".", r"\b"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["{}{}", "{}|{}", "(?:{}|{})", "(?:{}{})?", "(?:{}{})*", "(?P<x>{}){}", "(?!{}){}", "{}(?<!{})"]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(ITEMS, st.lists(st.text("abA (|", max_size=5), min_size=10, max_size=10))
def test_a_clue_is_in_whatever_its_pattern_matches(source, texts):
    for text in texts:
        assert clue_to(source).search(text) or not regex.match(source, text, regex.IGNORECASE)


@pytest.mark.parametrize(("text", "found"), [("Moved to Porto", True), ("works at Acme", True), ("likes tea", False)])
def test_a_clue_rules_out_text_without_the_words(text, found):
    assert bool(clue_to(r"moved (?:back )?to (?P<home>{place})|(?:\w+ )?works? at {firm}").search(text)) is found
