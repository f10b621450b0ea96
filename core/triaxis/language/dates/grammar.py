"""Finding date expressions with the patterns in `tables/dates`.

A table holds:

- `words.NAME`: patterns with their meanings, each a value for the field NAME of `Expression` or a table of fields.
- `fragments.NAME`: a shared piece of pattern. Text that it captures, and that is no word, is a number.
- `families`: patterns, tried only on text that holds one of the family's `keywords` (whole words of ASCII
  letters) or matches its `trigger`. Most text has no date, so this test must be cheap.
- `context`: patterns for what stands around an expression.

In a pattern, `{NAME}` captures the words and the fragment of that name, and `{:NAME}` matches them without capturing.
Patterns see lower-case text, and a space in them stands for a short run of white space.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from triaxis.language.dates.calendar import Expression
from triaxis.language.tables import tables

if TYPE_CHECKING:
    from regex import Match, Pattern

_LETTERS_ONLY = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))


class _Family(NamedTuple):
    language: str
    keywords: frozenset[bytes]
    trigger: re.Pattern[str] | None
    patterns: list[str]


class Mention(NamedTuple):
    """An expression and its place in the text."""

    start: int
    end: int
    said: Expression
    language: str


def find_mentions(text: str) -> list[Mention]:
    """Return the expressions in lower-case text, in order. Of two that overlap, the earlier, then longer, is kept."""
    found: list[Mention] = []
    for match, language in sorted(_matches(text), key=lambda pair: (pair[0].start(), -pair[0].end())):
        if not found or match.start() >= found[-1].end:
            found.append(Mention(match.start(), match.end(), read(match, language), language))
    return found


def context(language: str, name: str) -> "Pattern[str]":
    """Return one of a language's `context` patterns."""
    return _compile(language, tables("dates")[language]["context"][name])


def read(match: "Match[str]", language: str) -> Expression:
    """Return what the named groups of a match say."""
    fields: dict[str, Any] = {}
    for name, words in match.groupdict().items():
        if words is not None:
            fields |= _meaning(language, name, words)
    return Expression(**fields)


def _matches(text: str) -> Iterator[tuple["Match[str]", str]]:
    words = set(text.encode("ascii", "replace").translate(_LETTERS_ONLY).split())
    for language, keywords, trigger, patterns in _families():
        if trigger.search(text) if trigger else not keywords.isdisjoint(words):
            for pattern in patterns:
                yield from ((match, language) for match in _compile(language, pattern).finditer(text))


@cache
def _families() -> list[_Family]:
    return [
        _Family(
            language,
            frozenset(family.get("keywords", "").encode().split()),
            re.compile(family["trigger"]) if "trigger" in family else None,
            [table["frame"] % pattern for pattern in family["patterns"]],
        )
        for language, table in tables("dates").items()
        for family in table["families"]
    ]


@cache
def _compile(language: str, pattern: str) -> "Pattern[str]":
    import regex  # for repeated group names and look-behind of any width

    return regex.compile(_expand(tables("dates")[language], pattern).replace(" ", r"(?:\s{1,3})"))


def _expand(table: dict[str, Any], pattern: str) -> str:
    def definition(reference: re.Match[str]) -> str:
        silent, name = reference.groups()
        choices = list(table["words"].get(name, ()))
        if name in table["fragments"]:
            choices.append(_expand(table, table["fragments"][name]))
        return f"(?{':' if silent else f'P<{name}>'}{'|'.join(choices)})"

    return re.sub(r"\{(:?)([a-z_]+)\}", definition, pattern)


@lru_cache(maxsize=4096)
def _meaning(language: str, name: str, words: str) -> dict[str, Any]:
    for pattern, meaning in tables("dates")[language]["words"].get(name, {}).items():
        if _compile(language, pattern).fullmatch(words):
            return meaning if isinstance(meaning, dict) else {name: meaning}
    return {name: _number(language, words)}


def _number(language: str, words: str) -> int:
    if digits := re.search(r"\d+", words):
        return int(digits[0])
    numerals = _compile(language, "{numeral}").findall(words)
    values: list[int] = [_meaning(language, "numeral", numeral)["numeral"] for numeral in numerals]
    if max(values) < 10:  # spelt digit by digit, as years are
        return int("".join(map(str, values)))
    total = 0
    for value in values:
        total = total * value if total and value == 10 else total + value
    return total
