"""Pseudo-relevance feedback: move a query towards its best first hits."""

from collections import Counter
from dataclasses import replace

import numpy as np

from triaxis.arrays import Floats, unit
from triaxis.recall.channels.base import QueryVector
from triaxis.recall.channels.keyword import rarity
from triaxis.recall.evidence import Evidence
from triaxis.recall.query import Query

_HITS = 3
_TERMS = 6
_WEIGHT = 0.25


def expand(evidence: Evidence, scores: Floats) -> tuple[Query, QueryVector | None]:
    """Add the best relevant hits' rarest terms and their mean vector to the query, at a low weight."""
    search = evidence.search
    query, embedded, memories = search.query, search.embedded, search.memories
    best = np.argsort(-scores)[:_HITS]
    rows = evidence.shortlist.rows[best[evidence.relevant[best]]]
    if not len(rows):
        return query, embedded

    counts = Counter(term for row in rows for term in dict.fromkeys(memories.memories[row].terms.split()))
    size, _, frequencies = memories.statistics(list(counts))
    worth = dict(zip(counts, rarity(size, np.array(frequencies)) * list(counts.values()), strict=True))
    # A term that only these hits hold can find nothing new.
    shared = [term for term, frequency in zip(counts, frequencies, strict=True) if frequency > counts[term]]
    added = sorted((term for term in shared if term not in query.terms), key=lambda term: -worth[term])[:_TERMS]
    if embedded and memories.vectors.shape[1]:
        embedded = embedded._replace(vector=unit(embedded.vector + _WEIGHT * memories.vectors[rows].mean(axis=0)))
    return replace(query, terms=query.terms | dict.fromkeys(added, _WEIGHT)), embedded
