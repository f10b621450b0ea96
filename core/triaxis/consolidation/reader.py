"""One step reading one owner's changes, batch by batch."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import Connection

from triaxis.consolidation.outages import is_outage
from triaxis.consolidation.run import Run
from triaxis.consolidation.step import Batch, Step
from triaxis.errors import describe
from triaxis.ledger import queue
from triaxis.ledger.holdups import Holdup, drop_holdup, write_holdup
from triaxis.ledger.owners import Head, head_of
from triaxis.ledger.queue import Logged
from triaxis.ledger.rows import Change
from triaxis.ledger.writer import Writer
from triaxis.telemetry import RECORD_COUNT, span

# When this many of one owner's changes break a step, the fault is the step's.
_MOST_SET_ASIDE = 20


class Reader:
    """Applies a step to each change once, and sets aside the changes that break it."""

    def __init__(self, name: str, step: Step, run: Run, skipped: Sequence[Holdup]) -> None:
        self.done: Counter[str] = Counter()
        self._name = name
        self._step = step
        self._run = run
        self._database = step.services.database
        self._skipped = {holdup.sequence: holdup for holdup in skipped}

    @property
    def retries(self) -> list[Holdup]:
        """The changes that were set aside, and that someone has asked to have tried again."""
        return sorted(holdup for holdup in self._skipped.values() if holdup.retry_at is not None)

    def read_batch(self, owner: int, cursor: int, *, sift: bool) -> int | None:
        """Process the next batch, and return where to go on from if it was a full one.

        With `sift`, a batch that fails is halved until the changes that break it are found.
        """
        step = self._step
        with self._database.read() as connection:
            head = head_of(connection, owner)
            changes = queue.next_changes(
                connection, owner, cursor, head.sequence, kinds=step.listens, limit=step.batch_size
            )
        went_well = bool(changes) and self._read(head, cursor, changes, sift=sift)
        return changes[-1].sequence if went_well and len(changes) == step.batch_size else None

    def retry(self, head: Head, holdup: Holdup) -> None:
        """Process a change that was set aside. If it fails again, it stays so."""
        with self._database.read() as connection:
            changes = queue.changes_between(connection, head.owner, holdup.sequence - 1, holdup.sequence)
        drop = partial(drop_holdup, owner=head.owner, step=self._name, sequence=holdup.sequence)
        try:
            if not changes:  # erased meanwhile
                with self._database.write() as connection:
                    drop(connection)
            elif not self._apply(head, changes, drop):
                return
            del self._skipped[holdup.sequence]
        except Exception as error:
            if is_outage(self._step, error):
                raise
            with self._database.write() as connection:
                if head_of(connection, head.owner).epoch == head.epoch and drop(connection):
                    self._set_aside(connection, head.owner, holdup.sequence, error)

    def _read(self, head: Head, cursor: int, changes: Sequence[Logged], *, sift: bool) -> bool:
        move = partial(self._move, owner=head.owner, old=cursor, new=changes[-1].sequence)
        try:
            return self._apply(head, changes, move)
        except Exception as error:
            if not sift or len(self._skipped) >= _MOST_SET_ASIDE or is_outage(self._step, error):
                raise
            if half := len(changes) // 2:
                self._read(head, cursor, changes[:half], sift=True)
                self._read(head, changes[half - 1].sequence, changes[half:], sift=True)
                return False
            with self._database.write() as connection:
                if head_of(connection, head.owner).epoch == head.epoch and move(connection):
                    self._set_aside(connection, head.owner, changes[0].sequence, error)
            return False

    def _apply(self, head: Head, changes: Sequence[Logged], take: Callable[[Connection], bool]) -> bool:
        """Run the step, and commit its results if `take` finds that nobody else has."""
        added = frozenset(change.number for change in changes if change.kind == Change.ADDED)
        numbers = sorted({change.number for change in changes})
        batch = Batch(self._step.services, head, numbers, self._run.now, added=added)
        with span(f"step.{self._name}", {RECORD_COUNT: len(numbers)}):
            commit = self._step.run(batch)
            with self._database.write() as connection:
                present = head_of(connection, head.owner)
                # The memories may have been re-indexed or erased meanwhile.
                if present.epoch != head.epoch or not take(connection):
                    return False
                if commit:
                    with Writer(connection, present) as writer:
                        commit(writer)
        self._count(+batch.counts, len(numbers))
        return True

    def _move(self, connection: Connection, owner: int, old: int, new: int) -> bool:
        if not queue.move_cursor(connection, owner, self._name, old, new):
            return False
        # A step that was restarted has now read these, so they must not be retried as well.
        for sequence in [sequence for sequence in self._skipped if old < sequence <= new]:
            drop_holdup(connection, owner, self._name, sequence)
        return True

    def _set_aside(self, connection: Connection, owner: int, sequence: int, error: Exception) -> None:
        last = self._skipped.get(sequence)
        since, attempts = (last.since, last.attempts + 1) if last else (queue.now(), self._attempts_allowed)
        holdup = Holdup(self._name, sequence, since, None, attempts, attempts, describe(error))
        write_holdup(connection, owner, holdup)
        self._skipped[sequence] = holdup
        self._run.report(self._name).error = f"{holdup.error} (set aside until `retry`)"
        self._count(Counter(set_aside=1), 0)

    @property
    def _attempts_allowed(self) -> int:
        return self._step.services.settings.step_attempts

    def _count(self, counts: Counter[str], processed: int) -> None:
        report = self._run.report(self._name)
        report.processed += processed
        report.counts = dict(Counter(report.counts) + counts)
        self.done.update(counts, processed=processed)
