"""The indexes of recently searched prefixes, within a byte budget."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock, Semaphore
from weakref import WeakValueDictionary

from cachetools import LRUCache
from sqlalchemy import Connection, bindparam, select

from triaxis.embedding.profile import EmbedderProfile
from triaxis.items.index import Index
from triaxis.items.paths import UNDER_PREFIX, WITH_PATHS, bounds
from triaxis.items.ranking import Evidence, Query, combine
from triaxis.ledger.database import Database, in_chunks
from triaxis.ledger.schema.items import items, namespaces

_PAGE = 500
_STATE = select(namespaces.c.id, namespaces.c.version, namespaces.c.size).where(UNDER_PREFIX)
_IDS = select(items.c.id).select_from(WITH_PATHS).where(UNDER_PREFIX)
_ALL = _IDS.add_columns(
    items.c.namespace, items.c.generation, items.c.value, items.c.terms, items.c.vectors
).execution_options(yield_per=_PAGE)
_CHANGED = _ALL.where(items.c.namespace.in_(bindparam("spaces")), items.c.version > bindparam("seen"))


class Indexes:
    """An LRU cache of indexes, each brought up to date from the ledger when it is used."""

    def __init__(self, database: Database, budget: int) -> None:
        self._database = database
        self._budget = budget
        self._lock = Lock()
        self._resident: LRUCache[bytes, Index] = LRUCache(budget, lambda index: index.nbytes)
        self._turns: WeakValueDictionary[bytes, Semaphore] = WeakValueDictionary()

    @property
    def nbytes(self) -> int:
        """An estimate of the memory in use."""
        return int(self._resident.currsize)

    @contextmanager
    def open(self, prefix: bytes) -> Iterator[Connection]:
        """Take the prefix's turn and only then a snapshot, which is thus never older than the prefix's index."""
        with self._lock:
            turn = self._turns.setdefault(prefix, Semaphore())
        with turn, self._database.snapshot() as snapshot:
            yield snapshot

    def evidence(self, snapshot: Connection, prefix: bytes, profile: EmbedderProfile | None, query: Query) -> Evidence:
        """Look a query up among the items under a prefix, in a snapshot from `open`."""
        generation, dimensions = (profile.generation, len(profile.fingerprint)) if profile else (None, 0)
        with self._lock:
            index = self._resident.pop(prefix, None)  # a failure leaves no half-changed index behind
        if index is None or index.generation != generation or index.is_mostly_stale:
            index = Index(generation, dimensions)
        if not self._catch_up(snapshot, prefix, index):
            return _scan(snapshot, prefix, partial(Index, generation, dimensions), query)
        evidence = index.evidence(query)
        if index.nbytes <= self._budget:
            with self._lock:
                self._resident[prefix] = index
        return evidence

    def clear(self) -> None:
        """Free every index."""
        with self._lock:
            self._resident.clear()

    def _catch_up(self, snapshot: Connection, prefix: bytes, index: Index) -> bool:
        """Make the index current, unless it outgrows the budget."""
        # Writers to different namespaces commit in any order, so each namespace is followed on its own.
        state = snapshot.execute(_STATE, bounds(prefix)).all()
        behind = defaultdict(list)
        for space, version, _ in state:
            if (seen := index.versions.get(space, 0)) < version:
                behind[seen].append(space)
        index.versions = {space: version for space, version, _ in state}
        for seen, spaces in behind.items():
            for chunk in in_chunks(spaces):
                with snapshot.execute(_CHANGED, {**bounds(prefix), "spaces": chunk, "seen": seen}) as changed:
                    for page in changed.partitions():
                        index.add(page)
                        if index.nbytes > self._budget:
                            return False
        if len(index) != sum(size for _, _, size in state):
            index.keep_only(snapshot.scalars(_IDS, bounds(prefix)))
        return True


def _scan(snapshot: Connection, prefix: bytes, new_index: Callable[[], Index], query: Query) -> Evidence:
    """Search more items than the budget holds, a page at a time."""
    parts = [new_index().evidence(query)]
    for page in snapshot.execute(_ALL, bounds(prefix)).partitions():
        index = new_index()
        index.add(page)
        parts.append(index.evidence(query))
    return combine(parts)
