"""Who does the queued work: a background thread, or a caller who waits for it."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from threading import Event, Thread, current_thread, main_thread

from triaxis.consolidation.pipeline import Pipeline, Run
from triaxis.errors import StorageError, describe
from triaxis.ledger import queue
from triaxis.ledger.rows import new_id
from triaxis.model.reports import Consolidation
from triaxis.services import Services

logger = logging.getLogger("triaxis")

# The pause between looks at the queue lets a chat turn finish undisturbed, and gathers writes into batches.
_POLL_SECONDS = 0.5
_TURN_SECONDS = 2.0
_LEASE_POLL_SECONDS = 0.05


class Worker:
    """Works through the queue, giving each owner a turn of bounded length."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._holder = new_id()
        self._closing = Event()
        self._stop_at = float("inf")
        self._callers: set[str] = set()
        self._thread = Thread(target=self._loop, name="triaxis-worker", daemon=True)

    @cached_property
    def pipeline(self) -> Pipeline:
        """The steps, which are imported when first needed."""
        return Pipeline(self._services)

    def start(self) -> None:
        """Start the background thread."""
        self._thread.start()

    def consolidate(self, owners: Sequence[int], now: datetime) -> Consolidation:
        """Finish these owners' work on the calling thread. The background thread steps aside meanwhile."""
        run = Run(new_id(), now, thorough=True)
        self._callers.add(run.holder)
        try:
            self._services.flush()
            for owner in owners:
                while not self.pipeline.work(owner, run):
                    time.sleep(_LEASE_POLL_SECONDS)
        finally:
            self._callers.discard(run.holder)
        return Consolidation(steps=[run.report(name) for name in self.pipeline.steps])

    def stop(self, drain_seconds: float) -> None:
        """Go on with due work for a bounded time, then stop. What is left stays queued."""
        self._stop_at = time.monotonic() + drain_seconds
        self._closing.set()
        if drain_seconds and self._thread.ident is None:
            self.start()
        if self._thread.is_alive() and self._thread is not current_thread():
            self._thread.join(drain_seconds + 1)
        if self._thread.is_alive():
            with suppress(StorageError), self._services.database.write() as connection:
                queue.release_all(connection, self._holder)

    def _loop(self) -> None:
        while not self._closing.wait(_POLL_SECONDS):
            self._drain()
        self._drain()

    def _drain(self) -> None:
        try:
            self._services.flush()
        except Exception as error:
            self._warn(describe(error))
        try:
            while not self._must_yield() and (owners := self._due_owners()):
                for owner in takewhile(lambda _: not self._must_yield(), owners):
                    self._take_turn(owner)
        except Exception as error:
            self._warn(describe(error))

    def _due_owners(self) -> list[int]:
        with self._services.database.read() as connection:
            return queue.due_owners(connection, limit=32)

    def _take_turn(self, owner: int) -> None:
        ends = time.monotonic() + _TURN_SECONDS
        run = Run(self._holder, self._services.clock(), False, lambda: self._must_yield() or time.monotonic() > ends)
        self.pipeline.work(owner, run)
        for report in run.reports.values():
            if report.error:
                self._warn(f"step {report.name}: {report.error}")

    def _must_yield(self) -> bool:
        return bool(self._callers) or time.monotonic() > self._stop_at or not main_thread().is_alive()

    def _warn(self, problem: str) -> None:
        if not self._must_yield():
            logger.warning("Background work failed and will be retried: %s", problem)
