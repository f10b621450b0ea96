"""The parts of an open store, which the write path, recall and consolidation steps share."""

from dataclasses import dataclass

from triaxis.embedding.service import Embeddings
from triaxis.indexing import Indexing
from triaxis.ledger.database import Database
from triaxis.model.times import Clock
from triaxis.recall.cache import WorkingSets
from triaxis.settings import Settings


@dataclass(frozen=True)
class Services:
    """One open store."""

    settings: Settings
    clock: Clock
    database: Database
    embeddings: Embeddings
    indexing: Indexing
    cache: WorkingSets

    def close(self) -> None:
        """Release threads, memory and files."""
        self.cache.close()
        self.embeddings.close()
        self.indexing.close()
        self.database.close()
