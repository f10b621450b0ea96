"""The tables in `language/tables/predictions`, compiled on first use."""

import re
from functools import cache
from typing import Any

import regex

from triaxis.language.tables import tables

_REFERENCE = re.compile(r"\{([a-z_]+)\}")


class Concepts:
    """Finds which everyday situations, or which responses, a text in lower case names."""

    def __init__(self, entries: dict[str, str], edge: str) -> None:
        # Named groups would make the search several times slower, so a match is named afterwards.
        self.pattern = re.compile(f"{edge}(?:{'|'.join(entries.values())}){edge}")
        self._named = re.compile(f"(?:{'|'.join(f'(?P<{name}>{words})' for name, words in entries.items())}){edge}")

    def name(self, match: re.Match[str]) -> str:
        """Return the concept that a match of `pattern` stands for."""
        named = self._named.match(match.string, match.start())
        return (named and named.lastgroup) or ""


class Words:
    """One language's patterns, for text in lower case. Indexing gives an entry of `[words]`."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._sources: dict[str, str] = table["words"]
        self._compiled = {name: regex.compile(self._expand(source)) for name, source in self._sources.items()}
        self.edge: str = table["edge"]
        self.situations = Concepts(table["situations"], self.edge)
        self.responses = Concepts(table["responses"], self.edge)
        self.constraints: dict[str, Any] = table["constraints"]

    def __getitem__(self, name: str) -> regex.Pattern[str]:
        return self._compiled[name]

    def _expand(self, source: str) -> str:
        alternatives = "|".join(source.strip("\n").splitlines())
        return _REFERENCE.sub(lambda found: f"(?:{self._expand(self._sources[found[1]])})", alternatives)


@cache
def words_for(language: str) -> Words:
    """Return the patterns for a language code."""
    return Words(tables("predictions")[language])


def lowered(text: str) -> str:
    """Return the text as the patterns expect it, with every character in its place."""
    return text.replace("İ", "i").replace("’", "'").lower()
