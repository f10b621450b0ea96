"""The tables in `language/tables/knowledge`: what queries ask about, and what to ask the user."""

import re
from functools import cache
from typing import NamedTuple

from triaxis.facts.grammar import language_for
from triaxis.facts.statements import Slot
from triaxis.language.tables import tables
from triaxis.language.terms import fold


class Asked(NamedTuple):
    """What a query asks about its speaker: a slot, and perhaps one topic within it."""

    slot: Slot
    topic: str


def asked_about(query: str) -> list[Asked]:
    """Return the slots that a query asks for outright."""
    text = fold(query)
    names = (match.lastgroup or "" for pattern in _questions() for match in pattern.finditer(text))
    return [Asked(Slot(slot), topic) for slot, _, topic in (name.partition("_") for name in dict.fromkeys(names))]


def asks_about_before(query: str) -> bool:
    """Say whether a query wants what used to be true."""
    return _matches("before", None, query)


def hints_at(slot: Slot, clause: str) -> bool:
    """Say whether a clause has a word that belongs to a slot."""
    return _matches("hints", slot.value, clause)


def question(kind: str, *texts: str) -> str:
    """Word a question about some texts, in their language."""
    known = tables("knowledge")
    template: str = known.get(language_for(texts[0]), known["en"])["questions"][kind]
    return template.format(*texts)


def _matches(section: str, name: str | None, text: str) -> bool:
    text = fold(text)
    return any(pattern.search(text) for pattern in _patterns(section, name))


@cache
def _patterns(section: str, name: str | None) -> list[re.Pattern[str]]:
    found = (
        (table, table[section] if name is None else table[section].get(name)) for table in tables("knowledge").values()
    )
    return [re.compile(f"{table['boundary']}(?:{source}){table['boundary']}") for table, source in found if source]


@cache
def _questions() -> list[re.Pattern[str]]:
    return [
        re.compile(
            "{0}(?:{1}){0}".format(table["boundary"], "|".join(f"(?P<{n}>{p})" for n, p in table["asks"].items()))
        )
        for table in tables("knowledge").values()
    ]
