"""`domains`."""

from triaxis.domains.labels import read_labels, read_members
from triaxis.front.base import Front, async_twin
from triaxis.ledger.domains import read_domains
from triaxis.model.domains import Domain, DomainState, domain_id
from triaxis.model.times import to_micros
from triaxis.telemetry import span


class Domains(Front):
    """The domain axis."""

    def domains(self, *, user_id: str) -> list[Domain]:
        """Return the topics of a user's memories as of the last consolidation, the largest first.

        Expired memories count towards neither sizes nor labels.
        """
        with span("domains"):
            if (head := self._head(user_id)) is None:
                return []
            present = to_micros(self._services.clock())
            with self._services.database.snapshot() as connection:
                rows = read_domains(connection, head.owner)
                members = read_members(connection, head.owner, present=present)
                labels = read_labels(connection, head.owner, members)
            found = [
                Domain(
                    id=domain_id(row.number),
                    label=labels.get(row.number) or domain_id(row.number),
                    state=DomainState.DORMANT if row.dormant else DomainState.ACTIVE,
                    size=len(members.get(row.number, ())),
                    declared=row.name is not None,
                )
                for row in rows
                if row.name or row.number in members
            ]
            return sorted(found, key=lambda domain: -domain.size)

    adomains = async_twin(domains)
