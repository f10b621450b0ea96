"""Feed the vector index."""

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.errors import StorageError
from triaxis.indexing import IDENTITY
from triaxis.ledger.info import read_info
from triaxis.ledger.rows import Change
from triaxis.ledger.writer import Writer


class IndexVectors(Step):
    """Copies new vectors to the index. Until it has, vector search reads them from the ledger."""

    order = 900
    listens = frozenset({Change.EMBEDDED})
    batch_size = 2048
    # Scanning this many takes milliseconds, where starting Chroma takes seconds.
    patience = 512
    feeds_backend = True

    def wanted(self) -> bool:
        return bool(self.services.settings.vector_index)

    def available(self) -> bool:
        return self.services.indexing.reconcile()

    def run(self, batch: Batch) -> Commit:
        fed = self.services.indexing.feed(batch.head.owner, batch.numbers)

        def commit(writer: Writer) -> None:
            if read_info(writer.connection, IDENTITY) != fed:
                raise StorageError("The vector index was emptied while it was being fed.")

        return commit
