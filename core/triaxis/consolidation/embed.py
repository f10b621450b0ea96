"""Give each memory its vector."""

from contextlib import suppress

import numpy as np

from triaxis.arrays import Floats
from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.embedding.profile import fingerprint_text
from triaxis.errors import EmbedderError
from triaxis.ledger.vectors import write_vectors
from triaxis.ledger.writer import Writer

_TRIES = 3


class Embed(Step):
    """Embeds new memories. One that a working embedder keeps refusing is left to keyword search until `reindex`."""

    order = 10
    batch_size = 64

    def run(self, batch: Batch) -> Commit:
        embeddings = self.services.embeddings
        texts = {row.number: row.text for row in batch.memories}
        try:
            vectors = dict(zip(texts, embeddings.documents(list(texts.values())), strict=True))
        except EmbedderError:
            self._require_working()
            vectors = {number: vector for number, text in texts.items() if (vector := self._alone(text)) is not None}
            batch.counts["refused"] = len(texts) - len(vectors)

        def commit(writer: Writer) -> None:
            embeddings.confirm(writer.connection)
            write_vectors(writer, list(vectors), np.array(list(vectors.values())))

        return commit

    def _alone(self, text: str) -> Floats | None:
        for _ in range(_TRIES):
            with suppress(EmbedderError):
                return self.services.embeddings.documents([text]).ravel()
            self._require_working()
        return None

    def _require_working(self) -> None:
        """An outage must raise, so that the work stays queued."""
        self.services.embeddings.documents([fingerprint_text()])
