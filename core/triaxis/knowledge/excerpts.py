"""What an excerpt must hold for the profile, and for recall to follow the facts."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection

from triaxis.knowledge.beliefs import LONGEST_CHAIN, STANDING_SLOTS
from triaxis.knowledge.wording import asked_about
from triaxis.ledger import facts as ledger
from triaxis.ledger.profile import read_blocks, read_promoted
from triaxis.ledger.transfer import pinned_inferences
from triaxis.recall.query import Query
from triaxis.recall.request import Request

# More than the profile shows of any slot, since it passes some over.
_FACTS_PER_SLOT = 48


def knowledge_candidates(
    connection: Connection,
    owner: int,
    request: Request,
    query: Query,
    chosen: Collection[int],
    allowed: set[int] | None,
) -> set[int]:
    """Return the pinned memories, the standing and asked-for facts, and the facts that bear on those chosen."""
    numbers = read_promoted(connection, owner) | {
        block.number for block in read_blocks(connection, owner, request.as_of)
    }
    numbers |= pinned_inferences(connection, owner)
    asked = {each.slot for each in asked_about(query.text_to_embed)}
    claims = ledger.claims_in(connection, owner, [*chosen, *numbers])
    claims += ledger.read_claims(connection, owner, [*chosen, *_in_slots(connection, owner, request, asked, allowed)])
    for _ in range(LONGEST_CHAIN):
        numbers.update(number for claim in claims for number in (claim.number, claim.passage))
        successors = {claim.verdict.ended_by for claim in claims if claim.verdict.ended_by} - numbers
        claims = ledger.read_claims(connection, owner, list(successors))
    return numbers


def _in_slots(
    connection: Connection, owner: int, request: Request, asked: Collection[str], allowed: set[int] | None
) -> list[int]:
    facts: defaultdict[tuple[str, bool], set[int]] = defaultdict(set)
    numbers = []
    for claim in ledger.outlines(connection, owner, {*STANDING_SLOTS, *asked}):
        is_over = claim.ended_at is not None and request.present < claim.ended_until
        is_over = is_over and (request.as_of is None or (claim.ended_at or 0) <= request.as_of)
        if (allowed is None or claim.number in allowed) and (claim.slot in asked or not is_over):
            taken = facts[claim.slot, is_over]
            if claim.fact in taken or len(taken) < _FACTS_PER_SLOT:
                taken.add(claim.fact)
                numbers.append(claim.number)
    return numbers
