"""Surface cues: what kind of thing a message says, and what kind of answer a query wants."""

import re
from enum import IntFlag
from functools import cache

from triaxis.language.tables import tables
from triaxis.language.terms import fold

_ENDS_A_STATEMENT = re.compile(r"[.!](?:\s|$)|[。\n]")


class Trait(IntFlag):
    """A property of a memory's text. The values are stored, so they never change."""

    QUESTION = 1
    ONLY_QUESTION = 2
    FIRST_PERSON = 4
    SECOND_PERSON = 8
    TIME = 16
    PREFERENCE = 32
    NUMBER = 64


def traits(text: str) -> int:
    """Return a text's `Trait` bits."""
    text = fold(text)
    found = sum(Trait[name.upper()].value for name in _matching("traits", text))
    if "?" in text:
        found |= Trait.QUESTION.value
        if text.endswith("?") and not _ENDS_A_STATEMENT.search(text):
            found |= Trait.ONLY_QUESTION.value
    return found


def intents(query: str) -> set[str]:
    """Return the kinds of answer that a query asks for, as named in the cue tables."""
    return _matching("intents", fold(query))


def _matching(section: str, text: str) -> set[str]:
    return {name for name, pattern in _patterns(section) if pattern.search(text)}


@cache
def _patterns(section: str) -> list[tuple[str, re.Pattern[str]]]:
    return [
        (name, re.compile(f"{table['boundary']}(?:{pattern}){table['boundary']}"))
        for table in tables("cues").values()
        for name, pattern in table[section].items()
    ]
