"""Text as the keyword channel sees it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triaxis.language.terms import language_of, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("running", "runs"),
        ("bought", "buy"),
        ("Café", "cafe"),
        ("Ana’s", "ana"),
        ("ＧＰＵ", "gpu"),
        ("the figs", "fig"),
    ],
)
def test_forms_of_a_word_share_a_term(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("林小雨", "我姐姐叫林小雨"),
        ("猫", "我养了一只猫"),
        ("iPhone", "我买了iPhone手机"),
        ("부산", "부산에서"),
        ("🐝", "bees🐝"),
    ],
)
def test_a_word_is_found_inside_unspaced_text(word, text):
    assert set() < set(terms(word)) <= set(terms(text))


@pytest.mark.parametrize(("text", "language"), [("I keep bees", "en"), ("我养蜜蜂", "zh"), ("Я держу пчёл", None)])
def test_language_follows_script(text, language):
    assert language_of(text) == language


@given(st.text())
def test_terms_survive_being_stored_with_spaces_between(text):
    assert " ".join(terms(text)).split() == terms(text)
