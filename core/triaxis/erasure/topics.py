"""Finding the memories that are about a topic or an entity. What is erased cannot be had back, so doubt spares."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from triaxis.arrays import Floats
from triaxis.errors import InvalidInputError
from triaxis.language.tables import tables
from triaxis.language.terms import language_of, terms
from triaxis.ledger.candidates import all_numbers
from triaxis.ledger.database import in_chunks
from triaxis.ledger.memories import read_memories
from triaxis.ledger.rows import read_json
from triaxis.ledger.selection import memory_terms, system_prompts
from triaxis.ledger.vectors import read_vectors
from triaxis.privacy.guard import Guard
from triaxis.privacy.rewriting import PLACEHOLDER, rewritten_json
from triaxis.services import Services

# Cosines, on a scale from the embedder's unrelated texts at 0 to equal ones at 1.
_ABOUT, _RELATED = 0.65, 0.3
_MOST_RELATED = 20
_NAMES_ONE_THING = regex.compile(r"\p{Lu}\p{L}|\d")

Wording = frozenset[str]
"""Terms that a memory must hold all of."""


class Matches(NamedTuple):
    """The numbers of the memories and system prompts that are about a topic, and of the nearest others."""

    about: set[int]
    related: list[int]


def find_topics(services: Services, owner: int, user_id: str, about: str) -> Matches:
    """Find what is about any of the topics in a phrase such as "my salary and my family"."""
    topics = [topic for part in _pattern("and").split(about) if terms(topic := _pattern("lead").sub("", part.strip()))]
    if not topics:
        raise InvalidInputError("about holds no word to look for.")
    protected = {topic: services.part(Guard).protect(topic, user_id) for topic in topics}
    wordings = {wording for topic in topics for wording in _wordings(topic, protected[topic])}
    found = _by_wording(services, owner, wordings)
    # "Maria" is close in meaning to "Marta". And a secret must not reach the embedder.
    general = [topic for topic in topics if protected[topic] == topic and not _NAMES_ONE_THING.search(topic)]
    closeness = dict(_closeness(services, owner, general)) if general else {}
    found.update(number for number, close in closeness.items() if close >= _ABOUT)
    return Matches(found, sorted(closeness.keys() - found, key=closeness.__getitem__, reverse=True)[:_MOST_RELATED])


def _wordings(topic: str, protected: str) -> Iterator[Wording]:
    yield (own := frozenset(terms(topic)))
    yield from _members().get(own, ())
    # A stand-in names one value, where a mask would match every value of its type.
    if any(not placeholder.isupper() for placeholder in PLACEHOLDER.findall(protected)):
        yield frozenset(terms(protected))


def _by_wording(services: Services, owner: int, wordings: set[Wording]) -> set[int]:
    vocabulary = frozenset[str]().union(*wordings)

    def fits(found: list[str]) -> bool:
        held = vocabulary.intersection(found)
        return bool(held) and any(wording <= held for wording in wordings)

    @cache
    def metadata_fits(metadata: str | None) -> bool:
        values: list[str] = []

        def collect(text: str, label: str) -> str:
            values.extend([text] if label else [])
            return text

        rewritten_json(read_json(metadata), collect)
        return any(fits(terms(value)) for value in values)

    with services.database.snapshot() as connection:
        found = {row[0] for row in memory_terms(connection, owner) if fits(row[1].split()) or metadata_fits(row[2])}
        return found | {
            row[0] for row in system_prompts(connection, owner) if fits(terms(row[1])) or metadata_fits(row[2])
        }


def _closeness(services: Services, owner: int, topics: list[str]) -> Iterator[tuple[int, float]]:
    embeddings = services.embeddings
    queries = np.array([embeddings.query(topic) for topic in topics])
    floors, trusts = np.array([tuple(dict(embeddings.profile().reading(language_of(t))).values()) for t in topics]).T
    for numbers, vectors in _vectors(services, owner):
        closeness = ((vectors @ queries.T - floors) / (1 - floors) * trusts).max(axis=1)
        yield from ((numbers[place], float(closeness[place])) for place in np.flatnonzero(closeness >= _RELATED))


def _vectors(services: Services, owner: int) -> Iterator[tuple[list[int], Floats]]:
    """Yield all of an owner's vectors, making those that the worker has yet to."""
    with services.database.read() as connection:
        numbers = all_numbers(connection, owner)
    for chunk in in_chunks(numbers):
        with services.database.read() as connection:
            found, vectors = read_vectors(connection, owner, chunk)
            waiting = read_memories(connection, owner, list(set(chunk).difference(found.tolist())))
        if len(found):
            yield found.tolist(), vectors
        if waiting:
            yield [row.number for row in waiting], services.embeddings.documents([row.text for row in waiting])


@cache
def _pattern(name: str) -> regex.Pattern[str]:
    return regex.compile("|".join(table[name] for table in tables("topics").values()), regex.IGNORECASE)


@cache
def _members() -> dict[Wording, list[Wording]]:
    """Return, for each name of a broad topic, the wordings that put a memory under it in any language."""
    found: dict[Wording, list[Wording]] = {}
    for table in tables("topics").values():
        for key, topic in table["topics"].items():
            everywhere = (other["topics"].get(key, {}) for other in tables("topics").values())
            phrases = [phrase for entry in everywhere for listed in entry.values() for phrase in listed.split(",")]
            wordings = [wording for phrase in phrases if (wording := frozenset(terms(phrase)))]
            found.update({frozenset(terms(name)): wordings for name in topic["names"].split(",")})
    return found
