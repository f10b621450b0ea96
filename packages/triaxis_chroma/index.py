"""Embedded Chroma, owned by one process at a time."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Self

from filelock import FileLock, Timeout

from triaxis import Settings
from triaxis.extend import Floats, VectorIndex
from triaxis_chroma.server import ChromaServer

if TYPE_CHECKING:
    from triaxis_chroma.shards import Shards

# Chroma's threads do not survive a fork, but its record that they run does.
_started_by: dict[Path, int] = {}


class ChromaIndex:
    """A `VectorIndex` in the store's `chroma` folder.

    Embedded Chroma silently loses vectors when two processes open it, so a file lock admits one.
    """

    is_shared = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "chroma"
        self._ownership: FileLock | None = None
        self._lock = RLock()
        self._shards: Shards | None = None

    @staticmethod
    def for_store(folder: Path | None, settings: Settings) -> VectorIndex | None:
        """Return the server if there is one, or else embedded Chroma if the store has a folder."""
        if settings.chroma_url:
            return ChromaServer(settings)
        return ChromaIndex(folder) if folder else None

    def acquire(self) -> bool:
        """Take the file lock if it is free, and keep it until `close`."""
        if _started_by.get(self._folder, os.getpid()) != os.getpid():
            return False
        self._ownership = self._ownership or FileLock(f"{self._folder}.lock", thread_local=False, mode=0o600)
        try:
            return self._ownership.is_locked or bool(self._ownership.acquire(blocking=False))
        except Timeout:
            return False

    def find(self, identity: str) -> Self | None:
        """Read the token without starting Chroma."""
        token = self._folder / "identity"
        is_whole = token.exists() and (self._folder / "chroma.sqlite3").exists()
        return self if is_whole and token.read_text() == identity else None

    def reset(self, identity: str) -> None:
        """Start a new folder, since Chroma's own deletes leave data in its files."""
        with self._lock:
            self._stop()
            if self._folder.exists():
                shutil.rmtree(self._folder)
            self._folder.mkdir(mode=0o700)
            self._started()
            (self._folder / "identity").write_text(identity)

    def upsert(self, owner: int, numbers: Sequence[int], vectors: Floats) -> None:
        """Store an owner's vectors."""
        with self._lock:
            self._started().upsert(owner, numbers, vectors)

    def delete(self, owner: int, numbers: Sequence[int]) -> None:
        """Delete an owner's vectors if Chroma is running. Starting it takes longer than a whole erasure."""
        with self._lock:
            if self._shards:
                self._shards.delete(owner, numbers)

    def search(self, owner: int, vector: Floats, count: int) -> list[int]:
        """Return the numbers of an owner's nearest vectors."""
        with self._lock:
            return self._started().search(owner, vector, count)

    def after_fork(self) -> None:
        """Neither use nor stop the parent's Chroma. `filelock` leaves the lock to the parent."""
        self._lock, self._ownership, self._shards = RLock(), None, None

    def close(self) -> None:
        """Stop Chroma and give up the file lock."""
        with self._lock:
            self._stop()
            if self._ownership:
                self._ownership.release()

    def _started(self) -> "Shards":
        if self._shards is None:
            from triaxis_chroma.shards import Shards  # importing Chroma takes over a second

            _started_by[self._folder] = os.getpid()
            self._shards = Shards.embedded(self._folder)
        return self._shards

    def _stop(self) -> None:
        if self._shards:
            self._shards.close()
            self._shards = None
            _started_by.pop(self._folder, None)
