"""The tables in `language/tables/predictions`, compiled on first use."""

import re
from functools import cache, cached_property
from typing import Any

import regex

from triaxis.language.tables import expand, tables


class Concepts:
    """Finds which everyday situations, or which responses, a text in lower case names."""

    def __init__(self, entries: dict[str, str], edge: str) -> None:
        self._entries, self._edge = entries, edge
        # Named groups would make the search several times slower, so a match is named afterwards.
        self.pattern = re.compile(f"{edge}(?:{'|'.join(entries.values())}){edge}")

    @cached_property
    def _named(self) -> re.Pattern[str]:
        groups = "|".join(f"(?P<{name}>{words})" for name, words in self._entries.items())
        return re.compile(f"(?:{groups}){self._edge}")

    def name(self, match: re.Match[str]) -> str:
        """Return the concept that a match of `pattern` stands for."""
        named = self._named.match(match.string, match.start())
        return (named and named.lastgroup) or ""


class Words:
    """One language's patterns, for text in lower case. Indexing gives an entry of `[words]`."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._table = table
        self._sources: dict[str, str] = table["words"]
        self._compile = cache(lambda name: regex.compile(expand(self._sources[name], self._sources)))
        self.edge: str = table["edge"]
        self.constraints: dict[str, Any] = table["constraints"]

    def __getitem__(self, name: str) -> regex.Pattern[str]:
        return self._compile(name)

    @cached_property
    def situations(self) -> Concepts:
        """The everyday situations."""
        return Concepts(self._table["situations"], self.edge)

    @cached_property
    def responses(self) -> Concepts:
        """The everyday responses."""
        return Concepts(self._table["responses"], self.edge)


@cache
def words_for(language: str) -> Words:
    """Return the patterns for a language code."""
    return Words(tables("predictions")[language])


def lowered(text: str) -> str:
    """Return the text as the patterns expect it, with every character in its place."""
    return text.replace("İ", "i").replace("’", "'").lower()
