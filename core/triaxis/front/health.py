"""`health`, `retry` and `repair`."""

from triaxis.front.base import async_twin
from triaxis.front.upkeep import Upkeep
from triaxis.health.examination import examine
from triaxis.ledger.holdups import held_up_owners, start_afresh
from triaxis.model.health import Health
from triaxis.model.reports import Consolidation
from triaxis.telemetry import span


class Doctoring(Upkeep):
    """Finding out what is wrong with a store, and mending it."""

    def health(self, *, deep: bool = False) -> Health:
        """Report on each backend and on the queue. A part that is down is reported, not raised.

        Args:
            deep: Also write to the ledger, ask the LLM a question, and compare every index with the ledger.
                That reads the whole store.
        """
        with span("health"):
            return examine(self._services, deep=deep)

    def retry(self, *, user_id: str | None = None) -> Consolidation:
        """Run now the background work that failed or was set aside, for one user or for all."""
        with span("retry"):
            database = self._services.database
            with database.read() as connection:
                owners = held_up_owners(connection)
            if user_id is not None:
                owners = [head.owner] if (head := self._head(user_id)) else []
            for owner in owners:
                with database.write() as connection:
                    start_afresh(connection, owner)
            return self._worker.consolidate(owners, self._now(None))

    def repair(self) -> Health:
        """Rebuild from the ledger whatever has drifted, retry what was set aside, and finish all background work.

        Returns:
            A deep check of the store afterwards.
        """
        with span("repair"):
            before = examine(self._services, deep=True, mend=True)
            if before.checks["ledger"].status == "failed":
                return before
            self.retry()
            self.consolidate()
            return examine(self._services, deep=True)

    ahealth = async_twin(health)
    aretry = async_twin(retry)
    arepair = async_twin(repair)
