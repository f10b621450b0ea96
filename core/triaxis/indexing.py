"""The vector index: a projection of the ledger's vectors, for users who are not in the cache."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from threading import RLock
from typing import Protocol

import orjson
from sqlalchemy import Connection

from triaxis import plugins
from triaxis.arrays import Floats
from triaxis.errors import StorageError
from triaxis.ledger.database import Database
from triaxis.ledger.info import delete_info, info_under, read_info, write_info
from triaxis.ledger.locks import lock_names, lock_store
from triaxis.ledger.queue import restart_steps
from triaxis.ledger.rows import new_id
from triaxis.ledger.vectors import read_vectors
from triaxis.settings import Settings

STEP = "index_vectors"
IDENTITY = "vector_index"

_HOLDS_ERASED = "vector_index_holds_erased"
_NAME_ON_SERVER = "vector_server_name"
_DELETIONS = "vector_server_deletion:"
# Compacting feeds the whole index again, so the worker rests in proportion: some ten times as long as that takes.
_REST_SECONDS_PER_VECTOR = 0.01
_LONGEST_REST_SECONDS = 3600.0

_IN_FILES = "Vectors stay in the index's files until it is compacted, by the worker or by `compact`."
_ON_SERVER = "The vector server no longer serves the vectors, but its files may keep them until they are replaced."
_UNREACHED = "The vectors are still on the vector server. The worker, or `compact`, will delete them when it can."


class Vectors(Protocol):
    """What an index has been fed since a reset. It sees vectors and numbers only."""

    def upsert(self, owner: int, numbers: Sequence[int], vectors: Floats) -> None:
        """Store vectors of length one. Doing so twice changes nothing."""

    def delete(self, owner: int, numbers: Sequence[int]) -> None:
        """Take vectors out of the results. An index that is not shared may put this off, since a `reset` follows."""

    def search(self, owner: int, vector: Floats, count: int) -> list[int]:
        """Return the numbers of the owner's nearest vectors."""


class VectorIndex(Protocol):
    """A backend. Its entry point, in the group `triaxis.vector_indexes`, has a static method that makes one.

    `for_store(folder, settings)` must be cheap, since most processes never search the index. A store on PostgreSQL
    has no folder, and the method returns `None` if that leaves nowhere for an index.
    """

    is_shared: bool
    """Whether it is a server, which many threads and processes use at once."""

    def acquire(self) -> bool:
        """Say whether this process may use the index now."""

    def find(self, identity: str) -> Vectors | None:
        """Return the data of the `reset` with this token, or `None` if it is gone."""

    def reset(self, identity: str) -> None:
        """Drop all the store's data, and remember the token. On a server its part before "-" names the store."""

    def after_fork(self) -> None:
        """In a child, let go of what the parent holds without disturbing the parent."""

    def close(self) -> None:
        """Release files and connections."""


class Indexing:
    """Keeps a vector index in step with the ledger, and notices when its data has been lost."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._closed = False
        self._compacted_at = float("-inf")
        self._fed_since = 0
        self._index: VectorIndex | None = None
        if settings.vector_index:
            self._index = plugins.load("vector_indexes", settings.vector_index).for_store(database.folder, settings)
        self._lock = self._new_lock()

    @property
    def exists(self) -> bool:
        """Whether the store has an index."""
        return self._index is not None

    def reconcile(self) -> bool:
        """Say whether this process may use the index. If it has lost its data, queue a rebuild first."""
        with self._lock:
            if index := self._acquire():
                self._find(index)
            return index is not None

    def feed(self, owner: int, numbers: Sequence[int]) -> str | None:
        """Copy these memories' vectors to the index, after `reconcile` said yes, and return the index's token."""
        with self._lock:
            if not (index := self._acquire()):
                raise StorageError("The vector index is closed.")
            if not (identity := self._read(IDENTITY)):
                self._reset(index, replacing=identity)
            if not (identity := self._read(IDENTITY)) or not (held := index.find(identity)):
                raise StorageError("The vector index was emptied while it was being fed.")
            # Read last: a re-index from here on clears the token, so the old model's vectors cannot outlive it.
            found, vectors = self._vectors(owner, numbers)
            if found:
                held.upsert(owner, found, vectors)
            # An erasure's deletion may have reached a server ahead of these vectors.
            if index.is_shared and (erased := set(found).difference(self._vectors(owner, found)[0])):
                with self._database.write() as connection:
                    self.note_erasure(connection, owner, sorted(erased))
            self._fed_since += len(found)
            return identity

    def note_erasure(self, connection: Connection, owner: int, numbers: Sequence[int]) -> None:
        """In the transaction that erases vectors, order their deletion from a server, or else a compaction."""
        if read_info(connection, _NAME_ON_SERVER):
            write_info(connection, _DELETIONS + new_id(), orjson.dumps([owner, numbers]).decode())
        elif read_info(connection, IDENTITY) is not None:
            write_info(connection, _HOLDS_ERASED, new_id())

    def remove(self, owner: int, numbers: Sequence[int]) -> str | None:
        """Take erased vectors out of the index's results, and say what is left of them, if anything."""
        if self._read(_NAME_ON_SERVER):
            return _UNREACHED if not self._delete_from_server() else _ON_SERVER if numbers else None
        with self._lock, suppress(Exception):  # Its hits are checked against the ledger, and compaction starts it anew.
            if self._index and not self._closed and (held := self._index.find(self._read(IDENTITY) or "")):
                held.delete(owner, numbers)
        return _IN_FILES if self._read(_HOLDS_ERASED) else None

    def compact(self, *, at_once: bool) -> bool:
        """Carry out what erasures ordered, and say whether all is done. An embedded index is emptied and refilled."""
        if not (order := self._read(_HOLDS_ERASED)):
            return self._delete_from_server()
        rest = min(self._fed_since * _REST_SECONDS_PER_VECTOR, _LONGEST_REST_SECONDS)
        if not at_once and time.monotonic() < self._compacted_at + rest:
            return False
        with self._lock:
            if not (index := self._acquire()) or index.is_shared:
                return False
            self._reset(index, replacing=self._read(IDENTITY))
            with self._database.write() as connection:
                lock_store(connection)
                if read_info(connection, _HOLDS_ERASED) == order:
                    write_info(connection, _HOLDS_ERASED, "")
            self._compacted_at, self._fed_since = time.monotonic(), 0
        return True

    def search(self, owner: int, vector: Floats, count: int) -> list[int] | None:
        """Return the nearest among the vectors fed so far, or `None` if the index cannot answer."""
        with self._lock:
            held = self._find(index) if (index := self._acquire()) else None
            return held.search(owner, vector, count) if held else None

    def after_fork(self) -> None:
        """In a child, leave the parent's index to the parent."""
        self._lock = self._new_lock()
        if self._index:
            self._index.after_fork()

    def close(self) -> None:
        """Let another process have the index."""
        with self._lock:
            self._closed = True
            if self._index:
                self._index.close()

    def _new_lock(self) -> AbstractContextManager[object]:
        return nullcontext() if self._index is None or self._index.is_shared else RLock()

    def _acquire(self) -> VectorIndex | None:
        return self._index if self._index and not self._closed and self._index.acquire() else None

    def _find(self, index: VectorIndex) -> Vectors | None:
        if not (identity := self._read(IDENTITY)):
            return None
        if (held := index.find(identity)) is None:
            with self._database.write() as connection:
                if _still_fed(connection, identity):
                    _record(connection, "", refill=True)
        return held

    def _reset(self, index: VectorIndex, *, replacing: str | None) -> None:
        identity = new_id()
        if not index.is_shared:
            index.reset(identity)  # This may take seconds, and no other process can be doing the same.
        with self._database.write() as connection:
            if not _still_fed(connection, replacing):
                return
            if index.is_shared:
                name = next(iter(info_under(connection, _NAME_ON_SERVER).values()), new_id())
                index.reset(identity := f"{name}-{identity}")
                _record(connection, identity, refill=bool(replacing))
                write_info(connection, _NAME_ON_SERVER, name)
                delete_info(connection, [_HOLDS_ERASED])
            else:
                _record(connection, identity, refill=bool(replacing))
                delete_info(connection, [_NAME_ON_SERVER, *info_under(connection, _DELETIONS)])

    def _delete_from_server(self) -> bool:
        with self._database.read() as connection:
            if not (orders := info_under(connection, _DELETIONS)):
                return True
        if not (self._index and self._index.is_shared and (index := self._acquire())):
            return False
        try:
            if not (held := self._find(index)):
                self._reset(index, replacing="")  # What an earlier token left there goes whole.
                held = self._find(index)
            if not held:
                return False
            for name, order in orders.items():
                held.delete(*orjson.loads(order))
                with self._database.write() as connection:
                    delete_info(connection, [name])
        except StorageError:
            return False
        return True

    def _vectors(self, owner: int, numbers: Sequence[int]) -> tuple[list[int], Floats]:
        with self._database.read() as connection:
            found, vectors = read_vectors(connection, owner, numbers)
        return found.tolist(), vectors

    def _read(self, name: str) -> str | None:
        with self._database.read() as connection:
            return read_info(connection, name)


def disown_index(connection: Connection) -> None:
    """Make a new copy of a store build its own index. On a server, that will take the place of the original's."""
    _record(connection, "", refill=True)
    if not read_info(connection, _NAME_ON_SERVER):
        delete_info(connection, [IDENTITY, _HOLDS_ERASED])


def _still_fed(connection: Connection, identity: str | None) -> bool:
    """Wait for any other process that is resetting the index, and say whether the token is still this one."""
    lock_names(connection, [STEP])
    # Not `read_info`, whose lock on a missing value must come after the store's.
    return info_under(connection, IDENTITY).get(IDENTITY) == identity


def _record(connection: Connection, identity: str, *, refill: bool) -> None:
    lock_store(connection)
    write_info(connection, IDENTITY, identity)
    if refill:
        restart_steps(connection, [STEP])
