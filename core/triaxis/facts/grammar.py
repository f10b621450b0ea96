"""The tables in `language/tables/facts`, compiled on first use.

In a table, each line of a pattern is one alternative, and `{name}` stands for the entry of `[words]` with that name.
A rule's `after` is what all of its lines begin with.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import regex

from triaxis.facts.clues import clue_to
from triaxis.language.tables import expand, tables

Pattern = regex.Pattern[str]

_GROUP = re.compile(r"\(\?P<(\w+)>")


class Rule:
    """A form of predicate. Its groups are named after the slots that they fill, or `topic` or `replaces`.

    Attributes:
        bare: It cannot be mistaken for a command, so it also holds where the subject is left out.
        negates: The form itself denies its value ("hate", "quit").
        change: The form itself announces a change.
        loose: It fits almost anything, so the clause must name its own subject.
    """

    def __init__(self, entry: dict[str, Any], compile_: Callable[[str], Pattern]) -> None:
        flags = entry.get("flags", ())
        self.bare, self.negates, self.change, self.loose = (f in flags for f in ("bare", "negates", "change", "loose"))
        self._compile = compile_
        self._after: str = entry.get("after", "")
        self._opening = compile_(self._after)
        self._lines: list[str] = entry["match"].strip().splitlines()
        self._groups = list(dict.fromkeys(_GROUP.findall(entry["match"])))
        self._patterns: list[Pattern | None] = [None] * len(self._lines)

    def match(self, form: str) -> dict[str, str] | None:
        """Return the groups that the first fitting line fills, or `None` if no line fits."""
        if self._opening.match(form):
            for place, compiled in enumerate(self._patterns):
                if (pattern := compiled or self._wake(place, form)) and (match := pattern.match(form)):
                    found = match.groupdict()
                    return {name: found[name] for name in self._groups if found.get(name)}
        return None

    def _wake(self, place: int, form: str) -> Pattern | None:
        """Compiling every line takes a second, so each waits for a form that has its words."""
        if clue_to(line := self._lines[place]).search(form):
            self._patterns[place] = self._compile(f"{self._after}(?:{line}){{end}}")
        return self._patterns[place]


class Grammar:
    """One language's patterns. Indexing gives an entry of `[words]`."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._table = table
        self._words: dict[str, str] = table["words"] | {
            group: "\n".join(table[group].values()) for group in ("people", "animals")
        }
        self._compile = cache(lambda source: regex.compile(expand(source, self._words), regex.IGNORECASE))

    def __getitem__(self, name: str) -> Pattern:
        return self._compile(self._words[name])

    @cached_property
    def rules(self) -> list[Rule]:
        """The forms of predicate, in the order in which they are tried."""
        return [Rule(entry, self._compile) for entry in self._table["rules"]]

    def relation(self, words: str) -> str | None:
        """Return the English name of the relative or pet that the words stand for."""
        kin = self._table["people"] | self._table["animals"]
        return next((name for name, source in kin.items() if self._compile(source).fullmatch(words)), None)

    def marker(self, auxiliaries: str) -> str | None:
        """Return, in one spelling, the auxiliary that the rules must see."""
        markers = self._table["markers"].items()
        return next((name for name, source in markers if self._compile(source).search(auxiliaries)), None)

    def kind(self, slot: str, value: str) -> str | None:
        """Name the set of rivals that a value belongs to."""
        for name, source in self._table["kinds"].items():
            if name.startswith(f"{slot}_") and self._compile(source).search(value):
                return str(name.removeprefix(f"{slot}_"))
        return None

    def covers(self, slot: str, broad: str, narrow: str) -> bool:
        """Tell whether one value may be a broader word for another."""
        pairs = self._table["covers"].get(slot, ())
        return any(self._compile(one).search(broad) and self._compile(other).search(narrow) for one, other in pairs)


@cache
def grammar(language: str) -> Grammar:
    """Return the grammar for a language code."""
    return Grammar(tables("facts")[language])


def grammars() -> list[Grammar]:
    """Return every language's grammar."""
    return [grammar(language) for language in tables("facts")]


def language_for(text: str) -> str:
    """Return the language with the most words in the text. Counting letters would make "我用 PostgreSQL" English."""
    return max(tables("facts"), key=lambda language: len(_word(language).findall(text)))


@cache
def _word(language: str) -> Pattern:
    return regex.compile(tables("facts")[language]["word"])
