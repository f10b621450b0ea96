"""Running the registered steps over one owner's unread changes."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from triaxis import plugins
from triaxis.consolidation.step import Batch, Step
from triaxis.errors import ConfigurationError, EmbedderMismatchError, describe
from triaxis.ledger import queue
from triaxis.ledger.owners import head_of
from triaxis.ledger.writer import Writer
from triaxis.model.reports import StepReport
from triaxis.services import Services
from triaxis.telemetry import RECORD_COUNT, span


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
    """The registered steps, in order. One that fails keeps its place in the log and does not hold up the rest."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._database = services.database
        steps = {name: _load_step(name, services) for name in plugins.registered("steps")}
        self.steps: dict[str, Step] = dict(sorted(steps.items(), key=lambda item: (item[1].order, item[0])))

    def work(self, owner: int, run: Run) -> bool:
        """Do an owner's job, or return `False` at once if someone else holds it."""
        with self._database.write() as connection:
            if not queue.hold(connection, owner, run.holder):
                return False
        errors: dict[str, str] = {}
        seen = None
        try:
            seen = self._run_until_quiet(owner, run, errors)
        finally:
            with self._database.write() as connection:
                finished = seen == head_of(connection, owner).sequence
                queue.release(
                    connection, owner, run.holder, finished=finished, error="; ".join(errors.values()) or None
                )
        return True

    def _run_until_quiet(self, owner: int, run: Run, errors: dict[str, str]) -> int | None:
        """Go round until a round finds nothing, since steps make work for each other. Returns the sequence reached."""
        while not run.should_stop():
            with self._database.read() as connection:
                reached = head_of(connection, owner).sequence
            busy = [self._run_step(name, owner, run, errors) for name in self.steps if name not in errors]
            if not any(busy) and not run.should_stop():
                return reached
        return None

    def _run_step(self, name: str, owner: int, run: Run, errors: dict[str, str]) -> bool:
        report, began, busy = run.report(name), time.perf_counter(), False
        try:
            while not run.should_stop() and self.steps[name].available() and self._advance(name, owner, run):
                busy = True
        except Exception as error:
            report.error = describe(error)
            errors[name] = f"{name}: {report.error}"
            if run.thorough and isinstance(error, EmbedderMismatchError):
                raise
        report.seconds += time.perf_counter() - began
        return busy

    def _advance(self, name: str, owner: int, run: Run) -> bool:
        """Process one batch, if there is one."""
        step = self.steps[name]
        with self._database.read() as connection:
            head = head_of(connection, owner)
            cursor = queue.read_cursors(connection, owner).get(name, 0)
            changes = queue.next_changes(
                connection, owner, cursor, head.sequence, kinds=step.listens, limit=step.batch_size
            )
        if len(changes) < (1 if run.thorough else step.patience):
            return False

        batch = Batch(self._services, head, sorted({change.number for change in changes}), run.now)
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
        return True
