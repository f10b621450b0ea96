"""Bring predictions into line with reported outcomes and with sources that were edited or superseded."""

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.ledger.predictions import habits_resting_on
from triaxis.ledger.rows import Change
from triaxis.model.times import to_micros
from triaxis.predictions.book import Book


class CheckPredictions(Step):
    """Looks again at each habit that rests on a changed memory."""

    order = 61
    listens = frozenset({Change.UPDATED, Change.CHECKED})
    batch_size = 4096

    def run(self, batch: Batch) -> Commit | None:
        with self.services.database.read() as connection:
            keys = sorted(habits_resting_on(connection, batch.head.owner, set(batch.numbers)))
        if not keys:
            return None
        book = Book(batch, keys)
        for habit in list(book.habits.values()):
            ends = (m.valid_to for e in habit.episodes for m in (e.source, e.cue) if m.valid_to is not None)
            changed_at = max([*ends, *(check.at for check in habit.checks)], default=to_micros(batch.now))
            book.settle(habit.key, changed_at)
        return book.commit
