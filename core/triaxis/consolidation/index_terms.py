"""Persist the term index."""

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.ledger.postings import postings_of, write_postings


class IndexTerms(Step):
    """Writes new memories' postings. Until it has, keyword search reads those memories directly."""

    order = 5
    batch_size = 1024
    patience = 64

    def run(self, batch: Batch) -> Commit:
        postings = sorted(postings_of(batch.memories))
        return lambda writer: write_postings(writer, postings)
