"""Keeping this process's leases alive while its steps run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

from triaxis.errors import StorageError
from triaxis.ledger import queue
from triaxis.ledger.database import Database

_RENEWALS_PER_LEASE = 4
# A turn this long is probably stuck on a call that will never return, so others may have the job.
_STUCK_SECONDS = 900.0


class Leases:
    """Renews leases from a thread of its own, which ends when there are none. A short turn costs no renewal."""

    def __init__(self, database: Database, seconds: float) -> None:
        self._database = database
        self._seconds = seconds
        self._lock = Lock()
        self._taken_at: dict[tuple[int, str], float] = {}
        self._is_running = False
        self._closed = Event()

    @contextmanager
    def keeping(self, owner: int, holder: str) -> Iterator[None]:
        """Renew a lease for as long as the block runs."""
        with self._lock:
            if not self._is_running:
                Thread(target=self._loop, name="triaxis-leases", daemon=True).start()
                self._is_running = True
            self._taken_at[owner, holder] = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                del self._taken_at[owner, holder]

    def close(self) -> None:
        """Stop renewing, and give up what a turn that has not ended still holds."""
        self._closed.set()
        with self._lock:
            held = list(self._taken_at)
        self._extend(held, 0.0)

    def _loop(self) -> None:
        pause = self._seconds / _RENEWALS_PER_LEASE
        while not self._closed.wait(pause):
            with self._lock:
                now = time.monotonic()
                ageing = [lease for lease, at in self._taken_at.items() if pause < now - at < _STUCK_SECONDS]
                if not self._taken_at:
                    self._is_running = False
                    return
            self._extend(ageing, self._seconds)

    def _extend(self, leases: list[tuple[int, str]], seconds: float) -> None:
        for owner, holder in leases:
            # The turn meets the same trouble, and reports it.
            with suppress(StorageError), self._database.write() as connection:
                queue.renew(connection, owner, holder, seconds)
