"""The vector index: a projection of the ledger's vectors, for users who are not in the cache."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import Protocol

from sqlalchemy import Connection

from triaxis import plugins
from triaxis.arrays import Floats
from triaxis.errors import StorageError
from triaxis.ledger.database import Database
from triaxis.ledger.info import read_info, write_info
from triaxis.ledger.queue import restart_steps
from triaxis.ledger.rows import new_id
from triaxis.ledger.vectors import read_vectors
from triaxis.settings import Settings

STEP = "index_vectors"
IDENTITY = "vector_index"

_HOLDS_ERASED = "vector_index_holds_erased"
# Compacting feeds the whole index again, so the worker rests in proportion: some ten times as long as that takes.
_REST_SECONDS_PER_VECTOR = 0.01
_LONGEST_REST_SECONDS = 3600.0


class VectorIndex(Protocol):
    """A backend, registered in the entry-point group `triaxis.vector_indexes`. It sees vectors and numbers only."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        """Prepare for the store in a folder, cheaply: most processes never search the index."""

    def acquire(self) -> bool:
        """Say whether this process may use the index now."""

    def identity(self) -> str | None:
        """Return the token of the last `reset`, or `None` if the index's data is gone."""

    def reset(self, identity: str) -> None:
        """Drop all data, and remember the token."""

    def upsert(self, owner: int, numbers: Sequence[int], vectors: Floats) -> None:
        """Store vectors of length one. Doing so twice changes nothing."""

    def delete(self, owner: int, numbers: Sequence[int]) -> None:
        """Take vectors out of the results, if that is quick. A `reset` follows, which clears them from the files."""

    def search(self, owner: int, vector: Floats, count: int) -> list[int]:
        """Return the numbers of the owner's nearest vectors."""

    def close(self) -> None:
        """Release files and connections."""


class Indexing:
    """Keeps a vector index in step with the ledger, and notices when its data has been lost."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._lock = RLock()
        self._closed = False
        self._compacted_at = float("-inf")
        self._fed_since = 0
        self._index: VectorIndex | None = None
        if settings.vector_index:
            self._index = plugins.load("vector_indexes", settings.vector_index)(database.folder, settings)

    def reconcile(self) -> bool:
        """Say whether this process may use the index. If it has lost its data, queue a rebuild first."""
        with self._lock:
            if self._closed or self._index is None or not self._index.acquire():
                return False
            if (fed := self._fed()) and fed != self._index.identity():
                with self._database.write() as connection:
                    write_info(connection, IDENTITY, "")
                    restart_steps(connection, [STEP])
            return True

    def feed(self, owner: int, numbers: Sequence[int]) -> str | None:
        """Copy these memories' vectors to the index, after `reconcile` said yes, and return the index's token."""
        with self._lock:
            if self._closed or self._index is None:
                raise StorageError("The vector index is closed.")
            if not self._fed():
                self._index.reset(identity := new_id())
                with self._database.write() as connection:
                    write_info(connection, IDENTITY, identity)
            # Read last: a re-index from here on clears the token, so the old model's vectors cannot outlive it.
            with self._database.read() as connection:
                found, vectors = read_vectors(connection, owner, numbers)
            if len(found):
                self._index.upsert(owner, found.tolist(), vectors)
            self._fed_since += len(found)
            return self._fed()

    def note_erasure(self, connection: Connection) -> None:
        """Order a compaction, in the transaction that erases vectors, if an index was ever fed."""
        if read_info(connection, IDENTITY) is not None:
            write_info(connection, _HOLDS_ERASED, new_id())

    def remove(self, owner: int, numbers: Sequence[int]) -> bool:
        """Take erased vectors out of the index's results, and say whether its files await compaction."""
        with self._lock:
            if self._index and numbers and not self._closed:
                with suppress(Exception):  # Its hits are checked against the ledger, and compaction starts it anew.
                    self._index.delete(owner, numbers)
        return bool(self._read(_HOLDS_ERASED))

    def compact(self, *, at_once: bool) -> bool:
        """If the index's files hold erased vectors, empty it and queue its refilling. Say whether they hold none."""
        if not (order := self._read(_HOLDS_ERASED)):
            return True
        rest = min(self._fed_since * _REST_SECONDS_PER_VECTOR, _LONGEST_REST_SECONDS)
        if not at_once and time.monotonic() < self._compacted_at + rest:
            return False
        with self._lock:
            if self._closed or self._index is None or not self._index.acquire():
                return False
            self._index.reset(identity := new_id())
            with self._database.write() as connection:
                write_info(connection, IDENTITY, identity)
                restart_steps(connection, [STEP])
                if read_info(connection, _HOLDS_ERASED) == order:
                    write_info(connection, _HOLDS_ERASED, "")
            self._compacted_at, self._fed_since = time.monotonic(), 0
        return True

    def search(self, owner: int, vector: Floats, count: int) -> list[int] | None:
        """Return the nearest among the vectors fed so far, or `None` if the index cannot answer."""
        with self._lock:
            if self._index is None or not self.reconcile() or not self._fed():
                return None
            return self._index.search(owner, vector, count)

    def close(self) -> None:
        """Let another process have the index."""
        with self._lock:
            self._closed = True
            if self._index:
                self._index.close()

    def _fed(self) -> str | None:
        return self._read(IDENTITY)

    def _read(self, name: str) -> str | None:
        with self._database.read() as connection:
            return read_info(connection, name)
