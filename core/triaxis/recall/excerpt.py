"""Recall for an owner who is not in the cache.

The vector index and the persisted terms pick out the memories that could rank. These are loaded as a small
working set, so that the channels and the ranker run exactly as they do for a resident owner.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from triaxis import indexing
from triaxis.arrays import Floats, Ints, dots, top
from triaxis.errors import describe
from triaxis.knowledge.excerpts import knowledge_candidates
from triaxis.ledger import candidates
from triaxis.ledger.database import in_chunks
from triaxis.ledger.memories import Totals, read_memories, read_totals
from triaxis.ledger.owners import Head
from triaxis.ledger.postings import Posting, postings_of, read_postings
from triaxis.ledger.queue import unread_changes
from triaxis.ledger.rows import Change, MemoryRow
from triaxis.ledger.vectors import read_vectors
from triaxis.model.where import Where
from triaxis.recall.channels.graph import graph_candidates
from triaxis.recall.channels.keyword import rarity, saturate
from triaxis.recall.channels.time import AFTERWARDS, BEFOREHAND, MOST_PERIODS
from triaxis.recall.evidence import optional
from triaxis.recall.query import Query
from triaxis.recall.request import Request
from triaxis.recall.working_set import WorkingSet
from triaxis.services import Services

# Wider than the channels' depth, since the index is approximate and sessions are scored as a whole.
_MARGIN = 2
_REACH = 2


class Excerpt(WorkingSet):
    """Part of an owner's memories, with the term statistics of the whole."""

    is_whole = False

    def __init__(self, head: Head, totals: Totals, frequencies: Counter[str]) -> None:
        super().__init__(head)
        self._totals = totals
        self._frequencies = frequencies

    def statistics(self, terms: Sequence[str]) -> tuple[int, int, list[int]]:
        frequencies = [self._frequencies[term] or self.terms.frequency(term) for term in terms]
        return self._totals.memories, self._totals.terms, frequencies


class ExcerptLoader:
    """Chooses and loads the excerpts for one request."""

    def __init__(self, services: Services, head: Head, request: Request, degraded: dict[str, str]) -> None:
        self._services = services
        self._head = head
        self._request = request
        self._degraded = degraded
        self._depth = _MARGIN * request.depth
        with services.database.read() as connection:
            self._totals = read_totals(connection, head.owner)
        self.speakers = self._totals.speakers

    def backlog(self, count: int) -> list[MemoryRow]:
        """Return those of the newest memories that have no vector yet."""
        with self._services.database.read() as connection:
            waiting = unread_changes(connection, self._head, "embed", Change.ADDED)
            return read_memories(connection, self._head.owner, waiting[-count:] if count else [])

    def load(self, query: Query, vector: Floats | None, also: Sequence[int]) -> Excerpt:
        """Load the memories that could rank for a query, and those in `also`."""
        owner = self._head.owner
        with self._services.database.snapshot() as connection:
            self._services.embeddings.confirm(connection)
            allowed = self._allowed(connection)
            postings = self._postings(connection, query)
            frequencies = Counter(posting[0] for posting in postings)
            by_keyword = self._rank_by_keyword(postings, frequencies, query)
            windows = [(start - BEFOREHAND, end + AFTERWARDS) for start, end in query.periods[:MOST_PERIODS]]
            dated = set(candidates.dated_numbers(connection, owner, windows))

            chosen = self._nearest(connection, vector, allowed)
            chosen += self._first(by_keyword, allowed)
            if dated := dated if allowed is None else dated & allowed:
                chosen += self._first(by_keyword, dated) + self._first(sorted(dated), None)
                chosen += self._scan(connection, vector, sorted(dated))
            if self._services.enabled("graph"):
                with optional("graph", self._degraded):
                    chosen += graph_candidates(self._services, connection, self._head, query, chosen)
            around = candidates.numbers_around(connection, owner, list(set(chosen)), reach=_REACH)
            around.update(chosen, also)
            around |= knowledge_candidates(connection, owner, self._request, query, around, allowed)
            excerpt = Excerpt(self._head, self._totals, frequencies)
            excerpt.load(connection, list(around))
        return excerpt

    def _allowed(self, connection: Connection) -> set[int] | None:
        request = self._request
        if request.where is None and request.as_of is None and self._totals.first_expiry > request.present:
            return None
        where = request.where or Where()
        return candidates.filtered_numbers(
            connection, self._head.owner, where, present=request.present, as_of=request.as_of
        )

    def _first(self, numbers: Sequence[int], allowed: set[int] | None) -> list[int]:
        return [number for number in numbers if allowed is None or number in allowed][: self._depth]

    def _postings(self, connection: Connection, query: Query) -> list[Posting]:
        owner = self._head.owner
        unindexed = read_memories(
            connection, owner, unread_changes(connection, self._head, "index_terms", Change.ADDED)
        )
        recent = [posting for posting in postings_of(unindexed) if posting[0] in query.terms]
        return read_postings(connection, owner, list(query.terms)) + recent

    def _rank_by_keyword(self, postings: list[Posting], frequencies: Counter[str], query: Query) -> list[int]:
        if not postings:
            return []
        size = self._totals.memories
        weights = dict(zip(frequencies, rarity(size, np.array(list(frequencies.values()))), strict=True))
        terms, numbers, counts, lengths = zip(*postings, strict=True)
        found, places = np.unique(numbers, return_inverse=True)
        saturated = saturate(np.array(counts), np.array(lengths) * size / max(self._totals.terms, 1))
        scores = np.bincount(places, saturated * [weights[term] * query.terms[term] for term in terms])
        ranked: list[int] = found[np.argsort(-scores, kind="stable")].tolist()
        return ranked

    def _nearest(self, connection: Connection, vector: Floats | None, allowed: set[int] | None) -> list[int]:
        if vector is None:
            return []
        # Read before asking the index, so that what the index gains meanwhile is in one of the two.
        unindexed = unread_changes(connection, self._head, indexing.STEP, Change.EMBEDDED)
        is_broad = allowed is None or len(allowed) > self._totals.memories / 2
        indexed = self._ask_index(vector) if is_broad and len(unindexed) < self._totals.memories else None
        if indexed is not None:
            passing = self._first(indexed, allowed)
            if len(passing) >= min(len(indexed), self._request.depth):
                return passing + self._scan(
                    connection, vector, [n for n in unindexed if allowed is None or n in allowed]
                )
        everything = candidates.all_numbers(connection, self._head.owner) if allowed is None else sorted(allowed)
        return self._scan(connection, vector, everything)

    def _ask_index(self, vector: Floats) -> list[int] | None:
        try:
            return self._services.indexing.search(self._head.owner, vector, self._depth)
        except Exception as error:
            self._degraded["vector_index"] = f"{describe(error)}; the ledger's vectors were scanned instead"
            return None

    def _scan(self, connection: Connection, vector: Floats | None, numbers: Sequence[int]) -> list[int]:
        if vector is None or not numbers:
            return []
        found: list[Ints] = [np.zeros(0, np.intp)]
        cosines: list[Floats] = [np.zeros(0)]
        for chunk in in_chunks(numbers):
            stored, vectors = read_vectors(connection, self._head.owner, chunk)
            if len(stored):
                found.append(stored)
                cosines.append(dots(vectors, vector))
        nearest: list[int] = np.concatenate(found)[top(np.concatenate(cosines) + 2, self._depth)].tolist()
        return nearest
