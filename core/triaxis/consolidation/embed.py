"""Give each memory its vector."""

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.ledger.vectors import write_vectors
from triaxis.ledger.writer import Writer


class Embed(Step):
    """Embeds new memories."""

    order = 10
    batch_size = 64

    def run(self, batch: Batch) -> Commit:
        embeddings = self.services.embeddings
        vectors = embeddings.documents([row.text for row in batch.memories])

        def commit(writer: Writer) -> None:
            embeddings.confirm(writer.connection)
            write_vectors(writer, [row.number for row in batch.memories], vectors)

        return commit
