"""Promote important, often used memories to the profile."""

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.knowledge.profile import MOST_PROMOTED
from triaxis.ledger.profile import read_promoted, write_promoted
from triaxis.ledger.rows import Change
from triaxis.ledger.writer import Writer
from triaxis.strength.promotion import worth_promoting


class SummariseProfile(Step):
    """Keeps the promoted part of the profile. The rest follows from the facts and blocks, and is never stored."""

    order = 39  # after importance is known
    listens = frozenset({Change.USED})
    batch_size = 4096

    def run(self, batch: Batch) -> Commit:
        def commit(writer: Writer) -> None:
            before = read_promoted(writer.connection, writer.owner)
            after = set(worth_promoting(writer.connection, writer.owner, MOST_PROMOTED))
            write_promoted(writer, added=after - before, removed=before - after)
            batch.counts.update(promoted=len(after - before), demoted=len(before - after))

        return commit
