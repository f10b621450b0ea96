"""Readable labels, made when they are asked for and only from text that the caller may see."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import regex
from sqlalchemy import Connection

from triaxis.language.terms import fold, terms
from triaxis.ledger.candidates import filtered_numbers
from triaxis.ledger.domains import NOWHERE, read_domains, read_placements
from triaxis.ledger.memories import read_memories
from triaxis.model.where import Where

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}']+")
_WORDS_IN_LABEL = 3
_TYPICAL = 40


def read_members(
    connection: Connection, owner: int, *, present: int, where: Where | None = None, as_of: int | None = None
) -> dict[int, list[int]]:
    """Return the unexpired memories that pass a filter, by main domain, the nearest to its centre first."""
    allowed = filtered_numbers(connection, owner, where or Where(), present=present, as_of=as_of)
    placed = read_placements(connection, owner)
    order = np.argsort(-placed.affinities[:, 0], kind="stable")
    members: dict[int, list[int]] = {}
    for number, domain in zip(placed.numbers[order].tolist(), placed.domains[order, 0].tolist(), strict=True):
        if domain != NOWHERE and number in allowed:
            members.setdefault(domain, []).append(number)
    return members


def read_labels(connection: Connection, owner: int, members: Mapping[int, list[int]]) -> dict[int, str]:
    """Return the label of each domain that is declared or has members to name it after."""
    typical = {domain: read_memories(connection, owner, numbers[:_TYPICAL]) for domain, numbers in members.items()}
    learned = _distinctive_words({n: [row.text for row in rows if row.valid_to is None] for n, rows in typical.items()})
    return learned | {row.number: row.name for row in read_domains(connection, owner) if row.name}


def _distinctive_words(texts: Mapping[int, Sequence[str]]) -> dict[int, str]:
    """Name each group of texts by the words that are common in it and rare in the others."""
    spellings = {number: [_spellings(text) for text in group] for number, group in texts.items()}
    counts = {number: Counter(term for text in group for term in text) for number, group in spellings.items()}
    everywhere: Counter[str] = Counter()
    for count in counts.values():
        everywhere.update(count)
    labels = {}
    for number, count in counts.items():
        worth = {term: times * math.sqrt(times / everywhere[term]) for term, times in count.items()}
        best = sorted(worth, key=lambda term: -worth[term])[:_WORDS_IN_LABEL]
        usual = [Counter(text[term] for text in spellings[number] if term in text).most_common(1) for term in best]
        labels[number] = ", ".join(word for [(word, _)] in usual)
    return labels


def _spellings(text: str) -> dict[str, str]:
    """Return how a text writes each of its terms. Numbers and codes make poor labels."""
    found: dict[str, str] = {}
    for word in _WORD.findall(fold(text)):
        stems = terms(word)
        found |= {stem: word.strip("'") if len(stems) == 1 else stem for stem in stems}
    return {stem: word for stem, word in found.items() if len(word) > 1 and not any(map(str.isdigit, word))}
