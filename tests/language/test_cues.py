"""Surface cues in messages and queries."""

import pytest

from triaxis.language.cues import Trait, intents, traits


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("Where is it?", Trait.QUESTION | Trait.ONLY_QUESTION, Trait.FIRST_PERSON),
        ("I moved. Did you?", Trait.QUESTION | Trait.FIRST_PERSON | Trait.SECOND_PERSON, Trait.ONLY_QUESTION),
        ("I can’t stand olives", Trait.PREFERENCE, Trait.QUESTION),
        ("It cost 40 last week", Trait.NUMBER | Trait.TIME, Trait.FIRST_PERSON),
        ("我喜欢猫", Trait.FIRST_PERSON | Trait.PREFERENCE, Trait.QUESTION),
        ("你住在哪里？", Trait.SECOND_PERSON | Trait.ONLY_QUESTION, Trait.FIRST_PERSON),
    ],
)
def test_traits(text, present, absent):
    assert Trait(traits(text)) & (present | absent) == present


@pytest.mark.parametrize(
    ("query", "intent"),
    [
        ("When did I move?", "when"),
        ("我什么时候搬家的？", "when"),
        ("Recommend a restaurant", "advice"),
        ("How many cats do I have?", "amount"),
        ("Which book did you suggest?", "assistant"),
        ("What did I do on Monday?", "recollection"),
    ],
)
def test_intents(query, intent):
    assert intent in intents(query)


def test_cues_match_whole_words():
    assert intents("Whenever totality tipsy") == set()
    assert traits("Imagine youth often") == 0
