"""Feed the vector index."""

from triaxis.consolidation.step import Batch, Step
from triaxis.ledger.rows import Change


class IndexVectors(Step):
    """Copies new vectors to the index. Until it has, vector search reads them from the ledger."""

    order = 900
    listens = frozenset({Change.EMBEDDED})
    batch_size = 2048
    # Scanning this many takes milliseconds, where starting Chroma takes seconds.
    patience = 512

    def available(self) -> bool:
        return self.services.indexing.reconcile()

    def run(self, batch: Batch) -> None:
        self.services.indexing.feed(batch.head.owner, batch.numbers)
