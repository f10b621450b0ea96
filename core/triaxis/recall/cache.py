"""The working sets of recently active owners, within a byte budget."""

from collections.abc import Sequence
from concurrent.futures import Future
from threading import Lock, Thread

from cachetools import LRUCache
from sqlalchemy import Connection

from triaxis.embedding.service import Embeddings, stored_profile
from triaxis.ledger.database import Database
from triaxis.ledger.memories import read_totals
from triaxis.ledger.owners import Head, head_of
from triaxis.recall.working_set import Overlay, WorkingSet, estimate_bytes

# Up to this many memories load in less time than the vector index takes to start.
LOAD_AT_ONCE = 25_000


class WorkingSets:
    """An LRU cache of working sets, each brought up to date from the change log when it is used."""

    def __init__(self, database: Database, embeddings: Embeddings, *, budget: int) -> None:
        self._database = database
        self._embeddings = embeddings
        self._budget = budget
        self._lock = Lock()
        self._resident: LRUCache[int, WorkingSet] = LRUCache(budget, lambda memories: memories.nbytes)
        self._loading: dict[int, Future[WorkingSet]] = {}

    def resident(self, head: Head, overlays: Sequence[type[Overlay]] = (), *, wait: bool = False) -> WorkingSet | None:
        """Return an owner's working set as of this head, or `None` if it is too large or still loading.

        A set that has to be loaded gets these overlays first, so that no recall waits for a large one's.
        """
        with self._lock:
            memories = self._resident.get(head.owner)
        if memories is None or memories.head.epoch != head.epoch:
            memories = self._load(head.owner, overlays, wait=wait) if self._budget else None
        if memories is None or memories.head.epoch < head.epoch:
            return None
        with memories.lock:
            if memories.head.sequence < head.sequence:
                with self._database.read() as connection:
                    self._catch_up(connection, memories, head)
        return memories

    def drop_outdated(self) -> None:
        """Free the working sets from before an erasure, without waiting for their owners' next recall."""
        with self._lock:
            heads = [memories.head for memories in self._resident.values()]
        with self._database.read() as connection:
            for head in heads:
                if head_of(connection, head.owner).epoch != head.epoch:
                    self._drop(head.owner)

    def close(self) -> None:
        """Free every working set."""
        with self._lock:
            self._budget = 0
            self._resident.clear()

    def _catch_up(self, connection: Connection, memories: WorkingSet, head: Head) -> None:
        try:
            memories.catch_up(connection, head)
        except BaseException:
            self._drop(head.owner)  # it may be half changed
            raise
        self._keep(memories)

    def _load(self, owner: int, overlays: Sequence[type[Overlay]], *, wait: bool) -> WorkingSet | None:
        self._drop(owner)
        with self._database.read() as connection:
            totals, profile = read_totals(connection, owner), stored_profile(connection)
        if (
            estimate_bytes(totals.memories, totals.characters, len(profile.fingerprint) if profile else 0)
            > self._budget
        ):
            return None
        mine: Future[WorkingSet] = Future()
        with self._lock:
            loading = self._loading.setdefault(owner, mine)
        if totals.memories > LOAD_AT_ONCE and not wait:
            if loading is mine:
                Thread(target=self._fill, args=(owner, overlays, mine), name="triaxis-load", daemon=True).start()
            return None
        if loading is mine:
            self._fill(owner, overlays, mine)
        return loading.result()

    def _fill(self, owner: int, overlays: Sequence[type[Overlay]], loading: Future[WorkingSet]) -> None:
        try:
            with self._database.snapshot() as connection:
                self._embeddings.confirm(connection)
                memories = WorkingSet(head_of(connection, owner))
                memories.load(connection)
            for kind in overlays:
                memories.overlay(kind, self._database)
            self._keep(memories)
            loading.set_result(memories)
        except BaseException as error:
            loading.set_exception(error)
        finally:
            with self._lock:
                del self._loading[owner]

    def _keep(self, memories: WorkingSet) -> None:
        with self._lock:
            self._resident.pop(memories.head.owner, None)
            if memories.nbytes <= self._budget:
                self._resident[memories.head.owner] = memories

    def _drop(self, owner: int) -> None:
        with self._lock:
            self._resident.pop(owner, None)
