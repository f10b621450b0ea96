"""From claims to the facts and conflicts that callers see.

A fact is made from only the claims that the caller may see, so no merged source escapes a filter.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

from triaxis.facts import SLOTS, Revision, revise
from triaxis.knowledge.wording import question
from triaxis.ledger.claims import Claim
from triaxis.ledger.rows import Source
from triaxis.model.facts import Conflict, Fact
from triaxis.model.times import from_micros, optional_time

Sources = Callable[[int], Sequence[Source]]
"""Gives a memory's source messages."""

_WORTH_ASKING = 0.7
_RIVALS_SHOWN = 6


def grouped(claims: Iterable[Claim]) -> list[list[Claim]]:
    """Gather claims into facts, each with its first claim first, the oldest fact first."""
    facts = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: claim.position):
        facts[claim.verdict.fact].append(claim)
    return list(facts.values())


def message_ids(claims: Sequence[Claim], sources: Sources) -> list[str]:
    """Return the ids of the messages that make a fact."""
    return list(dict.fromkeys(source.id for claim in claims for source in sources(claim.number)))


def as_fact(claims: Sequence[Claim], sources: Sources, present: int, *, superseded_by: str | None = None) -> Fact:
    """Return the fact that some claims make."""
    first = claims[0]
    memory, statement, end = first.memory, first.statement, first.valid_to(present)
    asks = not first.stated and end is None and SLOTS[statement.slot].importance >= _WORTH_ASKING
    return Fact.model_validate(
        {name: getattr(memory, name) for name in ("id", "text", "speaker", "layer", "origin", "depth", "confidence")}
        | {name: getattr(statement, name) for name in ("subject", "value", "negated", "topic")}
        | {
            "slot": statement.slot.value,
            "valid_from": from_micros(min(claim.since for claim in claims), memory.utc_offset),
            "valid_to": optional_time(end, memory.utc_offset),
            "superseded_by": None if end is None else superseded_by,
            "message_ids": message_ids(claims, sources),
            "question": question("confirm", memory.text) if asks else None,
        }
    )


def open_conflicts(facts: Iterable[list[Claim]], sources: Sources, present: int) -> list[Conflict]:
    """Return the pairs among current facts that cannot both be right, the latest first."""
    rivals = defaultdict(list)
    for fact in facts:
        statement = fact[0].statement
        if SLOTS[statement.slot].fixed:
            rivals[fact[0].memory.speaker, statement.subject, statement.slot].append(fact)
    pairs = [
        (old, new)
        for group in rivals.values()
        for old, new in combinations(group[-_RIVALS_SHOWN:], 2)
        if revise(old[0].statement, new[0].statement) is Revision.CONFLICT
    ]
    return [
        Conflict(
            id=f"{old[0].memory.id}:{new[0].memory.id}",
            question=question("conflict", old[0].memory.text, new[0].memory.text),
            facts=[as_fact(old, sources, present), as_fact(new, sources, present)],
        )
        for old, new in sorted(pairs, key=lambda pair: pair[1][0].position, reverse=True)
    ]
