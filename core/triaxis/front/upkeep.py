"""`consolidate` and `reindex`."""

from triaxis import indexing
from triaxis.front.base import Front, async_twin
from triaxis.ledger.info import write_info
from triaxis.ledger.owners import all_owners
from triaxis.ledger.queue import restart_steps
from triaxis.ledger.vectors import drop_all_vectors
from triaxis.model.reports import Consolidation
from triaxis.model.times import When
from triaxis.telemetry import span


class Upkeep(Front):
    """Background work, on demand."""

    def consolidate(self, *, user_id: str | None = None, now: When | None = None) -> Consolidation:
        """Run pending background work to its end, for one user or for all.

        A step that fails is named in the report, and its work stays queued.

        Raises:
            EmbedderMismatchError: Another embedder made the store's vectors.
        """
        with span("consolidate"):
            if user_id is None:
                with self._services.database.read() as connection:
                    owners = all_owners(connection)
            else:
                owners = [head.owner] if (head := self._head(user_id)) else []
            return self._worker.consolidate(owners, self._now(now))

    def reindex(self) -> Consolidation:
        """Make this `Memory`'s embedder the store's, and embed every memory again.

        Keyword search works throughout. If this is interrupted, the worker or `consolidate` finishes it.
        """
        with span("reindex"):
            embeddings = self._services.embeddings
            profile = embeddings.measure()  # an embedder that does not work must not cost the old vectors
            with self._services.database.write() as connection:
                embeddings.adopt(connection, profile)
                drop_all_vectors(connection)
                write_info(connection, indexing.IDENTITY, "")
                restart_steps(connection, ["embed", indexing.STEP])
            return self.consolidate()

    aconsolidate = async_twin(consolidate)
    areindex = async_twin(reindex)
