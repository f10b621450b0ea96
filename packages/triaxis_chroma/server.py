"""A Chroma server, in which each store has a database of its own."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING

from triaxis import Settings, StorageError
from triaxis.extend import Floats

if TYPE_CHECKING:
    from triaxis_chroma.remote import Remote

_REST_SECONDS = 5.0


class ChromaServer:
    """A `VectorIndex` at `Settings.chroma_url`. A reset makes a new database, so a late writer cannot touch it."""

    is_shared = True

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = Lock()
        self._remote: Remote | None = None
        self._trouble, self._resting_until = "", 0.0

    def acquire(self) -> bool:
        """Any process may use a server."""
        return True

    def find(self, identity: str) -> "_Vectors | None":
        """Look for the token's database."""
        with self.reach() as remote:
            return _Vectors(self, _database(identity)) if _database(identity) in remote else None

    def reset(self, identity: str) -> None:
        """Replace this store's databases with an empty one."""
        with self.reach() as remote:
            remote.drop_all(_database(identity.partition("-")[0] + "-"))
            remote.create(_database(identity))

    def after_fork(self) -> None:
        """Leave the parent's connections to the parent."""
        self._lock, self._remote = Lock(), None

    def close(self) -> None:
        """Close the connections."""
        if self._remote:
            self._remote.close()

    @contextmanager
    def reach(self) -> Iterator["Remote"]:
        """Lend the client. A server that timed out rests for a while, so that every recall does not wait for it."""
        import httpx

        from triaxis_chroma.remote import Remote  # importing Chroma takes over a second

        if time.monotonic() < self._resting_until:
            raise StorageError(self._trouble)
        try:
            with self._lock:
                remote = self._remote = self._remote or Remote(self._settings)
            yield remote
        except Exception as error:  # Chroma raises a bare `Exception` for an answer that it does not know.
            self._trouble = f"The Chroma server at {self._settings.chroma_url} failed with {type(error).__name__}."
            if isinstance(error, httpx.TimeoutException):
                self._resting_until = time.monotonic() + _REST_SECONDS
            raise StorageError(self._trouble) from error


class _Vectors:
    def __init__(self, server: ChromaServer, database: str) -> None:
        self._server = server
        self._database = database

    def upsert(self, owner: int, numbers: Sequence[int], vectors: Floats) -> None:
        with self._server.reach() as remote:
            remote.shards(self._database).upsert(owner, numbers, vectors)

    def delete(self, owner: int, numbers: Sequence[int]) -> None:
        with self._server.reach() as remote:
            remote.shards(self._database).delete(owner, numbers)

    def search(self, owner: int, vector: Floats, count: int) -> list[int]:
        with self._server.reach() as remote:
            return remote.shards(self._database).search(owner, vector, count)


def _database(identity: str) -> str:
    return f"triaxis-{identity}"
