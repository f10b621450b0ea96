"""Ranking items by meaning and by BM25. Pure functions over arrays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from triaxis.arrays import Floats, Ints, Mask, top
from triaxis.embedding.profile import Reading
from triaxis.items.filters import Filter
from triaxis.recall.channels.keyword import rarity, saturate

_VECTOR_SHARE = 0.7
# Even an embedder that reads the query's language badly is the best guide where no word matches.
_LEAST_TRUST = 0.1


class Query(NamedTuple):
    """What a search looks for."""

    where: Filter
    terms: Sequence[str] = ()
    vector: Floats | None = None
    reading: Reading | None = None


class Evidence(NamedTuple):
    """What an index knows about a query. Every array but the postings has one value for each row."""

    ids: Ints
    namespaces: Ints
    matches: Mask
    """The row is a present item that passes the filter."""
    searchable: Mask
    embedded: Mask
    lengths: Ints
    cosines: Floats
    posting_terms: Ints
    posting_rows: Ints
    posting_counts: Ints

    def unembedded(self) -> list[int]:
        """Return the ids of the matches that still need vectors."""
        return list(map(int, self.ids[self.matches & self.searchable & ~self.embedded]))


def combine(parts: Sequence[Evidence]) -> Evidence:
    """Join the evidence of indexes that each hold some of the items."""
    starts = np.cumsum([0, *(len(part.ids) for part in parts[:-1])])
    moved = [p._replace(posting_rows=p.posting_rows + start) for p, start in zip(parts, starts, strict=True)]
    return Evidence._make(map(np.concatenate, zip(*moved, strict=True)))


def in_order(evidence: Evidence, count: int) -> Mapping[int, float | None]:
    """Return the first matches' ids, by namespace and then by item, the oldest first."""
    rows = np.flatnonzero(evidence.matches)
    ids = evidence.ids[rows]
    return dict.fromkeys(ids[np.lexsort((ids, evidence.namespaces[rows]))[:count]].tolist())


def best(evidence: Evidence, query: Query, count: int) -> Mapping[int, float | None]:
    """Return the best matches' ids with their scores. Items without searchable text come last, unscored."""
    scores = _scores(evidence, query)
    standing = np.where(evidence.matches, scores + 1 + evidence.searchable, 0)
    # All that tie for last place compete by age, so that pages neither overlap nor leave gaps.
    rows = np.flatnonzero(standing >= standing[top(standing, count)].min(initial=np.inf))
    rows = rows[np.lexsort((evidence.ids[rows], -standing[rows]))[:count]]
    return {int(evidence.ids[row]): float(scores[row]) if evidence.searchable[row] else None for row in rows}


def _scores(evidence: Evidence, query: Query) -> Floats:
    keyword = _bm25(evidence, len(query.terms))
    if query.reading is None:
        return keyword
    floor, share = query.reading.floor, _VECTOR_SHARE * max(query.reading.trust, _LEAST_TRUST)
    # On this scale unrelated texts score 0 and equal ones 1, whatever the embedder.
    closeness = np.clip((evidence.cosines - floor) / (1 - floor), 0, 1) * evidence.embedded
    scores: Floats = share * closeness + (1 - share) * keyword
    return scores


def _bm25(evidence: Evidence, terms: int) -> Floats:
    which, rows = evidence.posting_terms, evidence.posting_rows
    if not len(rows):
        return np.zeros(len(evidence.ids))
    size = int(np.count_nonzero(evidence.searchable))
    weights = rarity(size, np.bincount(which, minlength=terms))
    strengths = saturate(evidence.posting_counts, evidence.lengths[rows] * (size / evidence.lengths.sum()))
    scores = np.bincount(rows, weights[which] / weights.sum() * strengths, len(evidence.ids))
    scaled: Floats = scores / max(scores.max(), 1.0)
    return scaled
