"""The tables in `language/tables/facts`, compiled on first use.

In a table, each line of a pattern is one alternative, and `{name}` stands for the entry of `[words]` with that name.
A rule's `after` is what all of its lines begin with.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import regex

from triaxis.language.tables import tables

Pattern = regex.Pattern[str]

_REFERENCE = regex.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True, slots=True)
class Rule:
    """A form of predicate. Its groups are named after the slots that they fill, or `topic` or `replaces`.

    Attributes:
        bare: It cannot be mistaken for a command, so it also holds where the subject is left out.
        negates: The form itself denies its value ("hate", "quit").
        change: The form itself announces a change.
        loose: It fits almost anything, so the clause must name its own subject.
    """

    pattern: Pattern
    bare: bool = False
    negates: bool = False
    change: bool = False
    loose: bool = False


class Grammar:
    """One language's patterns. Indexing gives an entry of `[words]`."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._words: dict[str, str] = table["words"] | {
            group: "\n".join(table[group].values()) for group in ("people", "animals")
        }
        self._compiled: dict[str, Pattern] = {}
        self.relations = self._named(table["people"] | table["animals"])
        self.markers = self._named(table["markers"])
        self.kinds = self._named(table["kinds"])
        self.covers = {
            slot: [(self._compile(broad), self._compile(narrow)) for broad, narrow in pairs]
            for slot, pairs in table["covers"].items()
        }
        self._rules: list[dict[str, Any]] = table["rules"]

    @cached_property
    def rules(self) -> list[Rule]:
        """The forms of predicate, in the order in which they are tried."""
        return [
            Rule(
                self._compile(f"{rule.get('after', '')}(?:{rule['match'].strip()}){{end}}"),
                **dict.fromkeys(rule.get("flags", ()), True),
            )
            for rule in self._rules
        ]

    def __getitem__(self, name: str) -> Pattern:
        if name not in self._compiled:
            self._compiled[name] = self._compile(self._words[name])
        return self._compiled[name]

    def relation(self, words: str) -> str | None:
        """Return the English name of the relative or pet that the words stand for."""
        return next((name for name, pattern in self.relations.items() if pattern.fullmatch(words)), None)

    def _named(self, entries: dict[str, str]) -> dict[str, Pattern]:
        return {name: self._compile(source) for name, source in entries.items()}

    def _compile(self, source: str) -> Pattern:
        return regex.compile(self._expand(source), regex.IGNORECASE)

    def _expand(self, source: str) -> str:
        alternatives = "|".join(source.strip("\n").splitlines())
        return _REFERENCE.sub(lambda found: f"(?:{self._expand(self._words[found[1]])})", alternatives)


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
