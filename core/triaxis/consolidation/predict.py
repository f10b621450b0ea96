"""Build predictions from what users tell, and check them against what they tell later."""

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.ledger.rows import Change
from triaxis.predictions.book import Book
from triaxis.predictions.learning import Learner
from triaxis.predictions.sightings import find_sightings


class Predict(Step):
    """Checks and learns in one pass, so that an import gives the same predictions as a live conversation."""

    order = 60
    # Logged again by `reindex`, which is when the episodes' own vectors need renewing.
    listens = frozenset({Change.EMBEDDED})
    batch_size = 2048

    def run(self, batch: Batch) -> Commit | None:
        if not (sightings := find_sightings(batch)):
            return None
        book = Book(batch)
        Learner(batch, book).learn(sightings)
        book.prune(sightings[-1].source.at)
        return book.commit
