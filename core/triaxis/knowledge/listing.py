"""Listing an owner's facts from the ledger."""

from sqlalchemy import Connection

from triaxis.knowledge.views import as_fact, grouped
from triaxis.ledger.candidates import filtered_numbers
from triaxis.ledger.facts import read_claims
from triaxis.ledger.memories import read_sources
from triaxis.model.facts import Fact
from triaxis.model.times import NEVER
from triaxis.model.where import Where


def list_facts(
    connection: Connection,
    owner: int,
    present: int,
    *,
    stated: bool,
    as_of: int | None,
    history: bool,
    where: Where | None,
) -> list[Fact]:
    """Return the stated facts or the inferences that hold, or with `history` all that had begun."""
    claims = {claim.number: claim for claim in read_claims(connection, owner)}
    allowed = filtered_numbers(connection, owner, where, present=present, as_of=None) if where else claims
    seen = [
        claim
        for claim in claims.values()
        if claim.number in allowed
        and (claim.memory.expires or NEVER) > present
        and (as_of is None or claim.since <= as_of)
    ]
    ids = {fact[0].verdict.fact: fact[0].memory.id for fact in grouped(seen)}
    successors = {claim.number: ids[claim.verdict.fact] for claim in seen}
    shown = [claim for claim in seen if claim.stated == stated and (history or claim.holds(present, as_of))]
    sources = read_sources(connection, owner, [claim.number for claim in shown])
    facts = [
        as_fact(
            fact, lambda n: sources.get(n, ()), present, superseded_by=successors.get(fact[0].verdict.ended_by or 0)
        )
        for fact in grouped(shown)
    ]
    return sorted(facts, key=lambda fact: fact.valid_from)
