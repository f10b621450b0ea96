"""Running the registered steps over one owner's unread changes."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

from triaxis import plugins
from triaxis.consolidation.step import Batch, Step
from triaxis.errors import ConfigurationError, EmbedderMismatchError, describe
from triaxis.ledger import queue
from triaxis.ledger.audit import write_audit
from triaxis.ledger.owners import head_of
from triaxis.ledger.rows import Change
from triaxis.ledger.writer import Writer
from triaxis.model.reports import StepReport
from triaxis.services import Services
from triaxis.telemetry import RECORD_COUNT, span

_LANES = range(20, 900)
_RUNS_KEPT = 200


@dataclass
class Run:
    """One turn at the queue, by the worker or by a caller."""

    holder: str
    now: datetime
    thorough: bool
    """Whether steps run however few changes they have."""
    should_stop: Callable[[], bool] = lambda: False
    reports: dict[str, StepReport] = field(default_factory=dict)

    def report(self, step: str) -> StepReport:
        """Return the running report of a step."""
        return self.reports.setdefault(step, StepReport(name=step))


@dataclass
class _Turn:
    """The part of a run that is spent on one owner."""

    owner: int
    run: Run
    done: dict[str, Counter[str]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


class _Unloadable(Step):
    """Stands in for a step that cannot start, so that it fails as any other does and its work is kept."""

    def __init__(self, services: Services, cause: str) -> None:
        super().__init__(services)
        self._cause = cause

    def run(self, batch: Batch) -> None:
        raise ConfigurationError(f"The step cannot be loaded: {self._cause}")


def _load_step(name: str, services: Services) -> Step:
    try:
        step: Step = plugins.load("steps", name)(services)
    except Exception as error:
        return _Unloadable(services, describe(error))
    return step


class Pipeline:
    """The steps that are registered and on, in order. One that fails keeps its place in the log."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._database = services.database
        steps = {name: _load_step(name, services) for name in plugins.registered("steps") if services.enabled(name)}
        self.steps: dict[str, Step] = dict(sorted(steps.items(), key=lambda item: (item[1].order, item[0])))

    def work(self, owner: int, run: Run) -> bool:
        """Do an owner's job, or return `False` at once if someone else holds it."""
        with self._database.write() as connection:
            if not queue.hold(connection, owner, run.holder):
                return False
        turn, seen = _Turn(owner, run), None
        try:
            seen = self._run_until_quiet(turn)
        finally:
            self._finish(turn, seen)
        return True

    def _finish(self, turn: _Turn, seen: int | None) -> None:
        error = "; ".join(f"{name}: {cause}" for name, cause in turn.errors.items()) or None
        with self._database.write() as connection:
            finished = seen == head_of(connection, turn.owner).sequence
            queue.release(connection, turn.owner, turn.run.holder, finished=finished, error=error)
            if turn.done or turn.errors:
                details = {"mode": self._services.settings.pipeline, "steps": turn.done, "errors": turn.errors}
                write_audit(connection, turn.owner, "consolidate", self._services.clock(), details, keep=_RUNS_KEPT)

    def _run_until_quiet(self, turn: _Turn) -> int | None:
        """Go round until a round finds nothing, since steps make work for each other. Returns the sequence reached."""
        while not turn.run.should_stop():
            with self._database.read() as connection:
                reached = head_of(connection, turn.owner).sequence
            if not self._run_round(turn) and not turn.run.should_stop():
                return reached
        return None

    def _run_round(self, turn: _Turn) -> bool:
        if self._services.settings.pipeline != "parallel":
            return self._run_in_order(list(self.steps), turn)
        busy = False
        for side_by_side, names in groupby(self.steps, lambda name: self.steps[name].order in _LANES):
            busy |= (self._run_lanes if side_by_side else self._run_in_order)(list(names), turn)
        return busy

    def _run_lanes(self, names: list[str], turn: _Turn) -> bool:
        lanes = [list(lane) for _, lane in groupby(names, lambda name: self.steps[name].order // 10)]
        with ThreadPoolExecutor(len(lanes), "triaxis-lane") as pool:
            running = [pool.submit(copy_context().run, self._run_in_order, lane, turn) for lane in lanes]
        return True in [lane.result() for lane in running]

    def _run_in_order(self, names: list[str], turn: _Turn) -> bool:
        busy = False
        for name in names:
            if name not in turn.errors:
                busy |= self._run_step(name, turn)
            if name in turn.errors and self._services.settings.pipeline == "serial":
                break
        return busy

    def _run_step(self, name: str, turn: _Turn) -> bool:
        run = turn.run
        report, began, busy = run.report(name), time.perf_counter(), False
        try:
            while not run.should_stop() and self.steps[name].available() and self._advance(name, turn):
                busy = True
        except Exception as error:
            report.error = turn.errors[name] = describe(error)
            if run.thorough and isinstance(error, EmbedderMismatchError):
                raise
        report.seconds += time.perf_counter() - began
        return busy

    def _advance(self, name: str, turn: _Turn) -> bool:
        """Process one batch, if there is one."""
        owner, run = turn.owner, turn.run
        step = self.steps[name]
        with self._database.read() as connection:
            head = head_of(connection, owner)
            cursor = queue.read_cursors(connection, owner).get(name, 0)
            changes = queue.next_changes(
                connection, owner, cursor, head.sequence, kinds=step.listens, limit=step.batch_size
            )
        if len(changes) < (1 if run.thorough else step.patience):
            return False

        added = frozenset(change.number for change in changes if change.kind == Change.ADDED)
        batch = Batch(self._services, head, sorted({change.number for change in changes}), run.now, added=added)
        with span(f"step.{name}", {RECORD_COUNT: len(batch.numbers)}):
            commit = step.run(batch)
            with self._database.write() as connection:
                present = head_of(connection, owner)
                # Another process got here first, or the memories were re-indexed or erased meanwhile.
                if present.epoch != head.epoch or queue.read_cursors(connection, owner).get(name, 0) != cursor:
                    return True
                if commit:
                    with Writer(connection, present) as writer:
                        commit(writer)
                queue.move_cursor(connection, owner, name, changes[-1].sequence)
                queue.hold(connection, owner, run.holder)
        report = run.report(name)
        report.processed += len(batch.numbers)
        report.counts = dict(Counter(report.counts) + batch.counts)
        turn.done.setdefault(name, Counter()).update(+batch.counts, processed=len(batch.numbers))
        return True
