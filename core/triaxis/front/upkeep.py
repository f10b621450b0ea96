"""`consolidate`, `reindex` and `audit`."""

from triaxis import indexing
from triaxis.front.base import Front, async_twin
from triaxis.ledger.audit import read_audit
from triaxis.ledger.info import write_info
from triaxis.ledger.owners import all_owners
from triaxis.ledger.queue import restart_steps
from triaxis.ledger.vectors import drop_all_vectors
from triaxis.model.audit import AuditRecord
from triaxis.model.checks import count, optional_identifier
from triaxis.model.reports import Consolidation
from triaxis.model.times import When
from triaxis.recall.request import MAX_LIMIT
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

    def audit(self, *, user_id: str, action: str | None = None, limit: int = 100) -> list[AuditRecord]:
        """Return what was done to a user's memories, newest first.

        Each run of background work that did something, or failed, leaves a record with the action `consolidate`.
        The last 200 of those are kept.
        """
        with span("audit"):
            action, limit = optional_identifier(action, "action"), count(limit, "limit", most=MAX_LIMIT)
            if (head := self._head(user_id)) is None:
                return []
            with self._services.database.read() as connection:
                return read_audit(connection, head.owner, action=action, limit=limit)

    aaudit = async_twin(audit)
    aconsolidate = async_twin(consolidate)
    areindex = async_twin(reindex)
