"""`consolidate`, `reindex` and `audit`."""

import time
from functools import cached_property
from typing import TYPE_CHECKING

from triaxis import indexing
from triaxis.errors import EmbedderError, describe
from triaxis.front.base import Front, async_twin
from triaxis.ledger.audit import read_audit
from triaxis.ledger.info import write_info
from triaxis.ledger.locks import lock_store
from triaxis.ledger.owners import all_owners
from triaxis.ledger.queue import restart_steps
from triaxis.ledger.vectors import drop_all_vectors
from triaxis.model.audit import AuditRecord
from triaxis.model.checks import count, optional_identifier
from triaxis.model.reports import Consolidation, StepReport
from triaxis.model.times import When
from triaxis.recall.request import MAX_LIMIT
from triaxis.telemetry import span

if TYPE_CHECKING:
    from triaxis.items import Items


class Upkeep(Front):
    """Background work, on demand."""

    @cached_property
    def items(self) -> "Items":
        """A key-value store with search, for agent frameworks. Its items never enter `recall`."""
        from triaxis.items import Items

        return Items(self._services)

    def consolidate(self, *, user_id: str | None = None, now: When | None = None) -> Consolidation:
        """Run pending background work to its end, for one user, or for all and for the key-value items.

        A step that fails is named in the report, and its work stays queued.

        Raises:
            EmbedderMismatchError: Another embedder made the store's vectors.
        """
        with span("consolidate"):
            if user_id is not None:
                return self._worker.consolidate([head.owner] if (head := self._head(user_id)) else [], self._now(now))
            with self._services.database.read() as connection:
                owners = all_owners(connection)
            return Consolidation(steps=[*self._worker.consolidate(owners, self._now(now)).steps, *self._embed_items()])

    def reindex(self) -> Consolidation:
        """Make this `Memory`'s embedder the store's, and embed every memory and item again.

        Keyword search works throughout. If this is interrupted, the worker or `consolidate` finishes it.
        """
        with span("reindex"):
            embeddings = self._services.embeddings
            profile = embeddings.measure()  # an embedder that does not work must not cost the old vectors
            with self._services.database.write() as connection:
                lock_store(connection)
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

    def _embed_items(self) -> list[StepReport]:
        """Report as a step would, if there was anything to do."""
        report, began = StepReport(name="embed_items"), time.perf_counter()
        try:
            report.processed = self.items.embed_backlog()
        except EmbedderError as error:
            report.error = describe(error)
        report.seconds = time.perf_counter() - began
        return [report] if report.processed or report.error else []
