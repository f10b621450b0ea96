"""A working set's part of the graph, as arrays. An entity's place in them is its code; code 0 is padding."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby

import numpy as np
from sqlalchemy import Connection

from triaxis.arrays import Floats, Ints, Mask, with_room
from triaxis.graph.entities import CERTAIN
from triaxis.graph.meaning import canonical_keys
from triaxis.graph.perception import MOST_ENTITIES
from triaxis.graph.store import SAME_AS, Claim, Mention
from triaxis.ledger.graph import LedgerGraph, read_claims
from triaxis.ledger.graph_entities import count_mentions, read_entity_vectors
from triaxis.ledger.rows import Change
from triaxis.recall.working_set import Overlay, WorkingSet

_BYTES_PER_ENTITY = 400
_VECTORS_PER_READ = 5000


class GraphOverlay(Overlay):
    """Which rows mention which entities, and the entities' vectors."""

    listens = frozenset({Change.LINKED})

    def __init__(self, memories: WorkingSet) -> None:
        super().__init__(memories)
        self.codes: dict[str, int] = {}
        self.counts: Ints = np.zeros(1, np.int32)
        """How many of all the owner's memories mention each entity."""
        self._mentioned: Ints = np.zeros((0, MOST_ENTITIES), np.int32)
        self._is_news: Mask = np.zeros((0, MOST_ENTITIES), bool)
        self._last_session: Ints = np.zeros(1, np.intp)
        # A byte to a dimension, since there are about as many entities as memories.
        self._vectors: Ints = np.zeros((1, 0), np.int8)
        self._scales: Floats = np.zeros(1, np.float32)
        self._rows_of: defaultdict[int, array[int]] = defaultdict(partial(array, "i"))
        self._with_word: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._alias_claims: set[Claim] = set()
        self._other_names: dict[str, list[str]] = {}

    @property
    def nbytes(self) -> int:
        return 2 * self._mentioned.nbytes + self._vectors.nbytes + _BYTES_PER_ENTITY * len(self.codes)

    def update(self, connection: Connection, numbers: Sequence[int] | None) -> None:
        owner, row_of = self.memories.head.owner, self.memories.row_of
        # A speaker is in each of their relations, which says nothing of what a memory is about.
        found = LedgerGraph(connection).mentions_in(owner, numbers)
        mentions = [mention for mention in found if mention.number in row_of and mention.confidence < CERTAIN]
        self._add(mentions)
        keys = list({mention.entity for mention in mentions})
        self._read_vectors(connection, [key for key in keys if not self._scales[self.codes[key]]])
        if not self.memories.is_whole:
            for key, count in count_mentions(connection, owner, keys).items():
                self.counts[self.codes[key]] = count
        if aliases := {claim for claim in read_claims(connection, owner, numbers) if claim.predicate == SAME_AS}:
            self._add_aliases(aliases)

    def mentions(self, rows: Ints) -> tuple[Ints, Ints, Mask]:
        """Return the rows' mentions: the row's place, the entity, and whether it is the first in its session."""
        self._mentioned = with_room(self._mentioned, len(self.memories))
        self._is_news = with_room(self._is_news, len(self.memories))
        codes = self._mentioned[rows].ravel()
        slots = np.flatnonzero(codes)
        return slots // MOST_ENTITIES, codes[slots], self._is_news[rows].ravel()[slots]

    def latest_rows(self, entities: Iterable[int], limit: int) -> Ints:
        """Return the last rows that mention each entity."""
        return np.frombuffer(b"".join([self._rows_of[code][-limit:] for code in entities]), np.intc)

    def named(self, keys: Iterable[str]) -> list[int]:
        """Return the entities with these keys, and their aliases."""
        names = (name for key in keys for name in self._other_names.get(key, (key,)))
        return [self.codes[name] for name in names if name in self.codes]

    def with_words(self, terms: Iterable[str]) -> Mask:
        """Mark the entities whose names hold one of these terms."""
        marked = np.zeros(len(self.counts), bool)
        marked[np.frombuffer(b"".join([self._with_word.get(term, b"") for term in terms]), np.intc)] = True
        return marked

    def cosines(self, entities: Ints, vector: Floats) -> Floats:
        """Compare entities with a vector. One that was not embedded scores 0."""
        if self._vectors.shape[1] != len(vector):
            return np.zeros(len(entities), np.float32)
        return self._vectors[entities].astype(np.float32) @ vector * self._scales[entities]

    def _add(self, mentions: Sequence[Mention]) -> None:
        for key in dict.fromkeys(mention.entity for mention in mentions if mention.entity not in self.codes):
            self.codes[key] = len(self.codes) + 1
            for word in key.rpartition("/")[2].split():
                self._with_word[word].append(self.codes[key])
        self.counts, self._last_session, self._vectors, self._scales = (
            with_room(column, len(self.codes) + 1)
            for column in (self.counts, self._last_session, self._vectors, self._scales)
        )
        self._mentioned = with_room(self._mentioned, len(self.memories))
        self._is_news = with_room(self._is_news, len(self.memories))
        sessions = self.memories["session"]
        for number, group in groupby(mentions, lambda mention: mention.number):
            row = self.memories.row_of[number]
            if not self._mentioned[row, 0]:
                self._add_row(row, [self.codes[mention.entity] for mention in group], sessions[row] + 1)

    def _add_row(self, row: int, entities: list[int], session: int) -> None:
        codes = np.array(entities)
        self._mentioned[row, : len(codes)] = codes
        self._is_news[row, : len(codes)] = self._last_session[codes] != session
        self._last_session[codes] = session
        self.counts[codes] += 1
        for code in entities:
            self._rows_of[code].append(row)

    def _read_vectors(self, connection: Connection, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _VECTORS_PER_READ):
            if found := read_entity_vectors(
                connection, self.memories.head.owner, keys[start : start + _VECTORS_PER_READ]
            ):
                codes, vectors = [self.codes[key] for key in found], np.array(list(found.values()), np.float32)
                if not self._vectors.shape[1]:
                    self._vectors = np.zeros((len(self._vectors), vectors.shape[1]), np.int8)
                self._scales[codes] = scales = np.maximum(np.abs(vectors).max(axis=1), 1e-6) / 127
                self._vectors[codes] = np.rint(vectors / scales[:, None])

    def _add_aliases(self, claims: set[Claim]) -> None:
        self._alias_claims |= claims
        groups: dict[str, list[str]] = {}
        for alias, key in canonical_keys(self._alias_claims).items():
            groups.setdefault(key, [key]).append(alias)
        self._other_names = {name: group for group in groups.values() for name in group}
