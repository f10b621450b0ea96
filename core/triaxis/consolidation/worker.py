"""Who does the queued work: a background thread, or a caller who waits for it."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from threading import Event, Thread, current_thread, main_thread

from triaxis import telemetry
from triaxis.consolidation.leases import Leases
from triaxis.consolidation.pipeline import Pipeline
from triaxis.consolidation.run import Run
from triaxis.errors import describe
from triaxis.ledger import holdups, queue
from triaxis.ledger.lag import Lag, read_lag
from triaxis.ledger.rows import new_id
from triaxis.model.reports import Consolidation
from triaxis.services import Services

logger = logging.getLogger("triaxis")

# The pause between looks at the queue lets a chat turn finish undisturbed, and gathers writes into batches.
_POLL_SECONDS = 0.5
_TURN_SECONDS = 2.0
_LEASE_POLL_SECONDS = 0.05
_RESUMED_AT_ONCE = 64


class Worker:
    """Works through the queue, giving each owner a turn of bounded length."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._database = services.database
        self._lease_seconds = services.settings.lease_seconds
        self._leases = Leases(services.database, self._lease_seconds)
        self._holder = new_id()
        self._closing = Event()
        self._stop_at = float("inf")
        self._callers: set[str] = set()
        self._thread = Thread(target=self._loop, name="triaxis-worker", daemon=True)
        telemetry.queues.add(self)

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
                # The first turn is taken in any case, since it is where an index is found to have lost its data.
                if owner == owners[0] or not self.pipeline.is_idle(owner):
                    while not self._hold(owner, run.holder):
                        time.sleep(_LEASE_POLL_SECONDS)
                    self._work(owner, run)
        finally:
            self._callers.discard(run.holder)
        return Consolidation(steps=[run.report(name) for name in self.pipeline.steps])

    def lag(self) -> Lag:
        """Measure the store's queue."""
        with self._database.read() as connection:
            return read_lag(connection)

    def stop(self, drain_seconds: float) -> None:
        """Go on with due work for a bounded time, then stop. What is left stays queued."""
        telemetry.queues.discard(self)
        self._stop_at = time.monotonic() + drain_seconds
        self._closing.set()
        if drain_seconds and self._thread.ident is None:
            self.start()
        if self._thread.is_alive() and self._thread is not current_thread():
            self._thread.join(drain_seconds + 1)
        self._leases.close()

    def _loop(self) -> None:
        while not self._closing.wait(_POLL_SECONDS):
            self._drain()
        self._drain()

    def _drain(self) -> None:
        """Work until nothing is due. Buffers and held-up work get their share, however long that takes."""
        while True:
            self._attempt(self._services.flush)
            self._attempt(self._resume)
            if not self._attempt(self._claim_for_a_while):
                return

    def _attempt(self, task: Callable[[], bool | None]) -> bool | None:
        try:
            return task()
        except Exception as error:
            self._warn(describe(error))
            return False

    def _claim_for_a_while(self) -> bool:
        """Do due jobs, and say whether there may be more."""
        ends = time.monotonic() + _TURN_SECONDS
        while not self._must_yield() and (owner := self._claim()) is not None:
            self._take_turn(owner)
            if time.monotonic() > ends:
                return True
        return False

    def _resume(self) -> None:
        """Take up work whose pause is over, or that another process could not do."""
        if self._must_yield():
            return
        with self._database.read() as connection:
            steps = holdups.ready_steps(connection)
        for step in filter(lambda step: self.pipeline.can_run(step), steps):
            with self._database.read() as connection:
                owners = holdups.ready_owners(connection, step, _RESUMED_AT_ONCE)
            ends = time.monotonic() + _TURN_SECONDS
            for owner in owners:
                if self._hold(owner, self._holder):
                    self._take_turn(owner)
                if self._must_yield() or time.monotonic() > ends or not self.pipeline.can_run(step):
                    break

    def _claim(self) -> int | None:
        with self._database.read() as connection:
            if not queue.has_due_job(connection):
                return None
        with self._database.write() as connection:
            return queue.claim(connection, self._holder, self._lease_seconds)

    def _hold(self, owner: int, holder: str) -> bool:
        with self._database.write() as connection:
            return queue.hold(connection, owner, holder, self._lease_seconds)

    def _work(self, owner: int, run: Run) -> None:
        with self._leases.keeping(owner, run.holder):
            self.pipeline.work(owner, run)

    def _take_turn(self, owner: int) -> None:
        ends = time.monotonic() + _TURN_SECONDS
        run = Run(self._holder, self._services.clock(), False, lambda: self._must_yield() or time.monotonic() > ends)
        self._work(owner, run)
        for report in run.reports.values():
            if report.error:
                self._warn(f"step {report.name}: {report.error}")

    def _must_yield(self) -> bool:
        return bool(self._callers) or time.monotonic() > self._stop_at or not main_thread().is_alive()

    def _warn(self, problem: str) -> None:
        if not self._must_yield():
            logger.warning("Background work failed and is kept: %s", problem)
