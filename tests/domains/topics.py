"""Looking at Ana's domains."""

from triaxis.ledger.owners import find_head

TOPICS = ("cooking", "money", "garden", "guitar", "dog", "cat", "swimming", "cycling")


def main_domain(memory, query, **options):
    """Return the domain that a query is routed to first."""
    found = memory.recall(query, user_id="ana", **options)
    assert not found.degraded
    return next(domain for domain in memory.domains(user_id="ana") if domain.id == found.activation.domains[0])


def head(memory):
    """Return Ana's head."""
    with memory.services.database.read() as connection:
        return find_head(connection, "ana")
