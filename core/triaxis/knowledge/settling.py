"""Storing claims, and weighing again only those that they can affect."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from triaxis.facts.statements import SLOTS, Slot, Statement
from triaxis.knowledge.keys import Keys, keys_of
from triaxis.knowledge.weighing import as_part_of, weigh
from triaxis.ledger import facts as ledger
from triaxis.ledger.claims import FACT, INFERENCE, Claim, Position, Verdict
from triaxis.ledger.rows import MemoryRow, new_id
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Layer, Origin
from triaxis.model.times import NEVER, from_micros
from triaxis.write.analysis import analyse

_PROCEDURAL = frozenset({Slot.HABIT, Slot.INSTRUCTION})
# In these a date is part of the value, and not the time from which it holds.
_UNDATED = _PROCEDURAL | {Slot.BIRTHDAY, Slot.GOAL, Slot.LIKE, Slot.FAVOURITE, Slot.AGE}
_INFERRED_CONFIDENCE = 0.5
_BEGINNING = (-NEVER, 0)


class NewClaim(NamedTuple):
    """A claim that is ready but for its number."""

    claim: Claim
    message: int
    keys: Keys


def new_claim(
    statement: Statement, passage: MemoryRow, message: int, *, inferred: bool = False, overrules: int | None = None
) -> NewClaim:
    """Prepare a statement for storage, in the scope of the passage that it comes from."""
    analysis = analyse(statement.clause, from_micros(passage.at, passage.utc_offset))
    stated_layer = Layer.PROCEDURAL if statement.slot in _PROCEDURAL else Layer.PERSONAL
    memory = MemoryRow(
        number=0,
        id=new_id(),
        kind=INFERENCE if inferred else FACT,
        layer=Layer.SEMANTIC if inferred else stated_layer,
        origin=Origin.DERIVED if inferred else Origin.STATED,
        depth=int(inferred),
        confidence=_INFERRED_CONFIDENCE if inferred else 1.0,
        importance=SLOTS[statement.slot].importance,
        **passage.scope(),
        **analysis._asdict(),
    )
    is_dated = analysis.event_start is not None and (statement.change or statement.slot not in _UNDATED)
    since = min(analysis.event_start or passage.at, passage.at) if is_dated else passage.at
    keys = keys_of(passage.speaker, statement, overrules)
    claim = Claim(memory, passage.number, statement, since, keys.identity, Verdict(0), overrules, passage.valid_to)
    return NewClaim(claim, message, keys)


def settle(writer: Writer, new: Sequence[NewClaim] = (), changed: Sequence[Claim] = ()) -> Counter[str]:
    """Store new claims and changes to old ones, and bring every verdict that they affect up to date."""
    numbered = {writer.next_number(): each for each in new}
    seeds = {claim.number: claim for claim in changed} | {
        number: each.claim._replace(memory=each.claim.memory._replace(number=number))
        for number, each in numbered.items()
    }
    if not seeds:
        return Counter()
    keys = {number: each.keys for number, each in numbered.items()}
    stored = {
        claim.number: claim
        for claim in ledger.read_claims(writer.connection, writer.owner, [c.number for c in changed])
    }
    start = min(claim.position for claim in seeds.values())
    near = _neighbours(writer, seeds, keys, start)
    # How long a fact was ended for cannot be read off at a point in the middle.
    if any(claim.position < start and claim.verdict.ended_by not in (None, claim.verdict.closed_by) for claim in near):
        start = _BEGINNING
        near = _neighbours(writer, seeds, keys, start)
    stored |= {claim.number: claim for claim in near}
    claims = stored | seeds
    verdicts = weigh(claims.values(), keys, start)
    for claim in _earlier_repeats(writer, stored.values(), verdicts, start):
        stored[claim.number] = claims[claim.number] = claim
        verdicts[claim.number] = as_part_of(verdicts[claim.verdict.fact], claim)

    judged = {number: _with_verdict(claims[number], verdict) for number, verdict in verdicts.items()}
    ledger.update_claims(writer, [(old, judged[number]) for number, old in stored.items() if judged[number] != old])
    for number, each in numbered.items():
        ledger.insert_claim(writer, judged[number], message=each.message, keys=each.keys.filed)
    return Counter(_outcome(judged[number]) for number in numbered) + Counter(
        superseded=sum(verdict.ended_by in numbered and verdict.fact == number for number, verdict in verdicts.items())
    )


def _neighbours(writer: Writer, seeds: dict[int, Claim], keys: dict[int, Keys], start: Position) -> list[Claim]:
    """Load the stored claims that a replay from `start` involves, and add their keys to `keys`."""
    found: list[Claim] = []
    seen, asked = set(seeds), set[int]()
    frontier = list(seeds.values())
    while frontier:
        wanted: set[int] = set()
        for claim in frontier:
            if claim.number not in keys:
                keys[claim.number] = keys_of(claim.memory.speaker, claim.statement, claim.overrules)
            own = keys[claim.number]
            wanted |= own.later if claim.position < start else own.later | own.earlier
        numbers = ledger.numbers_under(writer.connection, writer.owner, wanted - asked, start) - seen
        asked |= wanted
        seen |= numbers
        frontier = ledger.read_claims(writer.connection, writer.owner, list(numbers))
        found += frontier
    return found


def _earlier_repeats(
    writer: Writer, stored: Iterable[Claim], verdicts: dict[int, Verdict], start: Position
) -> list[Claim]:
    """Return the claims that were not replayed, but repeat a fact whose verdict changed."""
    facts = [claim.number for claim in stored if claim.position < start and claim.verdict != verdicts[claim.number]]
    return [claim for claim in ledger.claims_of(writer.connection, writer.owner, facts) if claim.number not in verdicts]


def _with_verdict(claim: Claim, verdict: Verdict) -> Claim:
    claim = claim._replace(verdict=verdict)
    # The memory's own column holds only an end that no expiry will undo.
    return claim._replace(memory=claim.memory._replace(valid_to=claim.valid_to(NEVER - 1)))


def _outcome(claim: Claim) -> str:
    if claim.verdict.fact != claim.number:
        return "merged"
    return "facts" if claim.stated else "inferences"
