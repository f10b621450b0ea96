"""Each index that is made from the ledger: how to compare one owner's part with it, and how to make that again."""

from abc import ABC, abstractmethod
from functools import partial
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection

from triaxis import indexing
from triaxis.consolidation.embed import Embed
from triaxis.consolidation.step import Batch
from triaxis.embedding.service import stored_profile
from triaxis.graph.server import GraphServer
from triaxis.graph.store import GraphReader
from triaxis.ledger import graph_copies as copies
from triaxis.ledger import health as ledger
from triaxis.ledger.candidates import all_numbers
from triaxis.ledger.database import in_chunks
from triaxis.ledger.graph import LedgerGraph
from triaxis.ledger.info import read_info, write_info
from triaxis.ledger.locks import lock_store
from triaxis.ledger.memories import read_memories
from triaxis.ledger.owners import Head, head_of
from triaxis.ledger.postings import Posting, postings_of, write_postings
from triaxis.ledger.queue import restart_steps, unread_changes
from triaxis.ledger.rows import Change
from triaxis.ledger.vectors import read_vectors
from triaxis.ledger.writer import Writer
from triaxis.services import Services

# An index can only be searched, not listed, so a large owner is judged by this many of their vectors.
_MOST_LISTED = 4096
# A search is approximate, and may pass over this share of a healthy index.
_UNREACHED_SHARE = 0.02


class Difference(NamedTuple):
    """Counts of entries. Both are 0 for an index that agrees with the ledger."""

    missing: int = 0
    extra: int = 0


class Projection(ABC):
    """An index, and the step that feeds it."""

    step: str
    follows: Change

    def __init__(self, services: Services) -> None:
        self._services = services
        self._database = services.database

    def is_here(self) -> bool:
        """Say whether the index is in use, and this process can reach it."""
        return self._services.enabled(self.step)

    @abstractmethod
    def compare(self, owner: int) -> Difference:
        """Compare an owner's entries with the ledger, leaving out what the step has yet to do."""

    @abstractmethod
    def mend(self, owner: int) -> None:
        """Make an owner's entries again, or queue that."""

    def _owed(self, connection: Connection, head: Head) -> set[int]:
        unread = unread_changes(connection, head, self.step, self.follows)
        return ledger.set_aside_numbers(connection, head.owner, self.step).union(unread)


class Vectors(Projection):
    """The vectors in the ledger, which are made from the memories' text."""

    step, follows = "embed", Change.ADDED

    def compare(self, owner: int) -> Difference:
        with self._database.snapshot() as connection:
            return Difference(*map(len, self._faults(connection, head_of(connection, owner))))

    def mend(self, owner: int) -> None:
        with self._database.write() as connection:
            missing, extra = self._faults(connection, head_of(connection, owner))
            ledger.drop_vectors(connection, owner, extra)
            head = head_of(connection, owner)
        step = Embed(self._services)
        for start in range(0, len(missing), step.batch_size):
            numbers = missing[start : start + step.batch_size]
            commit = step.run(Batch(self._services, head, numbers, self._services.clock()))
            with self._database.write() as connection:
                if (present := head_of(connection, owner)).epoch != head.epoch:
                    return
                with Writer(connection, present) as writer:
                    commit(writer)

    def _faults(self, connection: Connection, head: Head) -> tuple[list[int], list[int]]:
        profile, sizes = stored_profile(connection), ledger.vector_sizes(connection, head.owner)
        wanted = set(all_numbers(connection, head.owner)) - self._owed(connection, head)
        good = {number for number in wanted if profile and sizes.get(number) == len(profile.fingerprint)}
        return sorted(wanted - good), sorted(sizes.keys() - good)


class Postings(Projection):
    """The persisted term index."""

    step, follows = "index_terms", Change.ADDED

    def compare(self, owner: int) -> Difference:
        with self._database.snapshot() as connection:
            wanted = self._wanted(connection, head_of(connection, owner))
            found = ledger.all_postings(connection, owner)
        return Difference(len(wanted - found), len(found - wanted))

    def mend(self, owner: int) -> None:
        with self._database.write() as connection:
            head = head_of(connection, owner)
            ledger.drop_postings(connection, owner)
            with Writer(connection, head) as writer:
                write_postings(writer, sorted(self._wanted(connection, head)))

    def _wanted(self, connection: Connection, head: Head) -> set[Posting]:
        numbers = sorted(set(all_numbers(connection, head.owner)) - self._owed(connection, head))
        rows = map(partial(read_memories, connection, head.owner), in_chunks(numbers))
        return set(chain.from_iterable(map(postings_of, rows)))


class VectorIndex(Projection):
    """Chroma, or another index of the ledger's vectors."""

    step, follows = indexing.STEP, Change.EMBEDDED

    def is_here(self) -> bool:
        return super().is_here() and self._services.indexing.reconcile()

    def compare(self, owner: int) -> Difference:
        with self._database.snapshot() as connection:
            head, token = head_of(connection, owner), read_info(connection, indexing.IDENTITY)
            stored = ledger.vector_sizes(connection, owner).keys()
            wanted = stored - self._owed(connection, head)
            _, sample = read_vectors(connection, owner, sorted(wanted)[:1])
        if not wanted:
            return Difference()
        # Erased vectors stay until compaction, which is on its way.
        awaits_compaction = self._services.indexing.remove(owner, [])
        found = set(self._services.indexing.search(owner, sample[0], min(2 * len(stored), _MOST_LISTED)) or ())
        with self._database.read() as connection:
            if (head, token) != (head_of(connection, owner), read_info(connection, indexing.IDENTITY)):
                return Difference()  # it changed under the comparison
        missing = len(wanted - found) if len(stored) <= _MOST_LISTED else min(len(wanted), _MOST_LISTED) - len(found)
        return Difference(
            missing if missing > _UNREACHED_SHARE * min(len(wanted), _MOST_LISTED) else 0,
            0 if awaits_compaction else len(found - stored),
        )

    def mend(self, owner: int) -> None:
        """An index can only be emptied as a whole."""
        with self._database.write() as connection:
            lock_store(connection)
            if read_info(connection, indexing.IDENTITY):
                write_info(connection, indexing.IDENTITY, "")
                restart_steps(connection, [self.step])


class GraphCopy(Projection):
    """The graph server's copy, judged by its stamp, its mentions and its links."""

    step, follows = copies.STEP, Change.LINKED

    def is_here(self) -> bool:
        return super().is_here() and self._services.part(GraphServer).is_configured

    def compare(self, owner: int) -> Difference:
        store = self._services.part(GraphServer).store
        with self._database.snapshot() as connection:
            head, stamp = head_of(connection, owner), copies.read_stamp(connection, owner)
            if stamp is None or self._owed(connection, head):
                return Difference()
            numbers = all_numbers(connection, owner)
            wanted = {stamp, *_entries(LedgerGraph(connection), owner, numbers)}
        found = {store.stamp(owner), *_entries(store, owner, numbers)} - {None}
        with self._database.read() as connection:
            if (head, stamp) != (head_of(connection, owner), copies.read_stamp(connection, owner)):
                return Difference()
        return Difference(len(wanted - found), len(found - wanted))

    def mend(self, owner: int) -> None:
        with self._database.write() as connection:
            copies.discard_copy(connection, owner)


def _entries(graph: GraphReader, owner: int, numbers: list[int]) -> set[object]:
    chunks = in_chunks(numbers)
    return {entry for chunk in chunks for entry in (*graph.mentions_in(owner, chunk), *graph.links(owner, chunk))}


PROJECTIONS: dict[str, type[Projection]] = {
    "vectors": Vectors,
    "postings": Postings,
    "vector_index": VectorIndex,
    "graph_server": GraphCopy,
}
