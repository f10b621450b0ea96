"""Quick tests that spare compiling a large pattern until some text could match it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby

import regex

# One item of a pattern (an escape, a class, a reference, a group or a character) with its quantifier.
_ITEM = regex.compile(r"(?:\\p\{\w+\}|\\.|\[(?:\\.|[^\]])+\]|\{\w+\}|\((?:(?R))*+\)|[^()])(?:[?*+]|\{[\d,]+\})*+")
_ONLY_WORDS = regex.compile(r"(?:[\w '-]|\((?:\?:|\?P<\w+>)(?:(?R)|\|)*+\))\??")
_GROUP_NAME = re.compile(r"\?P<\w+>")


@cache
def clue_to(source: str) -> re.Pattern[str]:
    """Return a small pattern that is found in all text that a table's pattern matches."""
    alternatives = (items for is_bar, items in groupby(_ITEM.findall(source), lambda item: item == "|") if not is_bar)
    clues = (max(_required_words(items), key=len, default="") for items in alternatives)
    return re.compile("|".join(clues), re.IGNORECASE)


def _required_words(items: Iterable[str]) -> Iterator[str]:
    """Yield an alternative's stretches of plain words, but for those that a mere space satisfies."""
    for is_words, run in groupby(items, lambda item: bool(_ONLY_WORDS.fullmatch(item))):
        if is_words and not re.search(words := _GROUP_NAME.sub("?:", "".join(run)), " "):
            yield words
