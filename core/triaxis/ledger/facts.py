"""Reading and writing claims."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, and_, bindparam, delete, or_, select, update

from triaxis.facts.statements import Slot, Statement
from triaxis.ledger.claims import Claim, Position, Verdict
from triaxis.ledger.database import in_chunks
from triaxis.ledger.memories import MEMORY_ROWS, OwnerQuery
from triaxis.ledger.rows import MemoryRow, Relation
from triaxis.ledger.schema.facts import claim_keys, claims, promoted
from triaxis.ledger.schema.memories import lineage, memories, messages
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Role

_claim = claims.c
_STATEMENT = ("subject", "slot", "value", "negated", "past", "change", "topic", "replaces")
_OWN = ("passage", "since", "identity", "overrules", "withdrawn_at", "dismissed")
_CLAIMS = MEMORY_ROWS.add_columns(*(_claim[name] for name in (*_STATEMENT, *_OWN, *Verdict._fields))).join_from(
    claims, memories, (memories.c.owner == _claim.owner) & (memories.c.number == _claim.number)
)
_by_number = OwnerQuery(_CLAIMS, _claim.owner, _claim.number)
_by_passage = OwnerQuery(_CLAIMS, _claim.owner, _claim.passage)
_by_fact = OwnerQuery(_CLAIMS, _claim.owner, _claim.fact)
_UNDER_KEYS = (
    select(claim_keys.c.number)
    .where(claim_keys.c.owner == bindparam("owner"), claim_keys.c.key.in_(bindparam("keys")))
    .where(
        select(_claim.number)
        .where(_claim.owner == claim_keys.c.owner, _claim.number == claim_keys.c.number)
        .where(
            or_(
                _claim.closed_at > bindparam("at"),
                and_(_claim.closed_at == bindparam("at"), _claim.closed_by >= bindparam("number")),
            )
        )
        .exists()
    )
)
_out_of_step = OwnerQuery(
    select(_claim.number, memories.c.valid_to)
    .join(memories, (memories.c.owner == _claim.owner) & (memories.c.number == _claim.passage))
    .where(_claim.withdrawn_at.is_distinct_from(memories.c.valid_to)),
    _claim.owner,
    _claim.passage,
)
_user_messages = OwnerQuery(
    select(messages.c.number, messages.c.text).where(messages.c.role == Role.USER), messages.c.owner, messages.c.number
)
_UPDATE = update(claims).where(_claim.owner == bindparam("of"), _claim.number == bindparam("which"))
_UNLINK = delete(lineage).where(
    lineage.c.owner == bindparam("of"),
    lineage.c.child == bindparam("by"),
    lineage.c.relation == Relation.SUPERSEDES,
    lineage.c.parent == bindparam("which"),
)


class Outline(NamedTuple):
    """Enough of a claim to decide whether to load it."""

    number: int
    slot: str
    fact: int
    ended_at: int | None
    ended_until: int


def read_claims(connection: Connection, owner: int, numbers: Sequence[int] | None = None) -> list[Claim]:
    """Return some or all of an owner's claims."""
    return list(map(_decode, _by_number(connection, owner, numbers)))


def claims_in(connection: Connection, owner: int, passages: Sequence[int]) -> list[Claim]:
    """Return the claims that were read from these passages."""
    return list(map(_decode, _by_passage(connection, owner, passages)))


def claims_of(connection: Connection, owner: int, facts: Sequence[int]) -> list[Claim]:
    """Return all the claims that make up these facts."""
    return list(map(_decode, _by_fact(connection, owner, facts)))


def numbers_under(connection: Connection, owner: int, keys: Collection[int], start: Position) -> set[int]:
    """Return the claims that are filed under these keys and were not closed before a position."""
    values = {"owner": owner, "at": start[0], "number": start[1]}
    return {n for chunk in in_chunks(list(keys)) for n in connection.scalars(_UNDER_KEYS, values | {"keys": chunk})}


def outlines(connection: Connection, owner: int, slots: Collection[str]) -> list[Outline]:
    """Return the claims in some slots, the latest first."""
    query = select(*(_claim[name] for name in Outline._fields)).where(_claim.owner == owner, _claim.slot.in_(slots))
    return list(map(Outline._make, connection.execute(query.order_by(_claim.since.desc(), _claim.number.desc()))))


def out_of_step(connection: Connection, owner: int, passages: Sequence[int]) -> dict[int, int | None]:
    """Return the claims whose passage was superseded or restored since they last followed it, with its `valid_to`."""
    return {row.number: row.valid_to for row in _out_of_step(connection, owner, passages)}


def user_messages_opened_by(connection: Connection, owner: int, numbers: Iterable[int]) -> dict[int, str]:
    """Return the user's whole messages that have their first passage here. It takes the number after its message's."""
    return dict(sorted(map(tuple, _user_messages(connection, owner, [number - 1 for number in numbers]))))


def insert_claim(writer: Writer, claim: Claim, *, message: int, keys: Iterable[int]) -> None:
    """Store a new claim with its memory, its lineage and its keys."""
    writer.add(claim.memory, sources=[message])
    writer.link(claim.number, Relation.DERIVED, claim.passage)
    said = {name: getattr(claim.statement, name) for name in _STATEMENT}
    writer.insert(claims, {"number": claim.number, **said, **_standing(claim)})
    for key in keys:
        writer.insert(claim_keys, {"key": key, "number": claim.number})
    _link_successor(writer, claim)


def update_claims(writer: Writer, changes: Sequence[tuple[Claim, Claim]]) -> None:
    """Store where claims stand now, given each before and after."""
    if not changes:
        return
    connection, owner = writer.connection, writer.owner
    connection.execute(_UPDATE, [{**_standing(new), "of": owner, "which": new.number} for _, new in changes])
    connection.execute(_UNLINK, [{"of": owner, "by": old.verdict.ended_by, "which": old.number} for old, _ in changes])
    for _, new in changes:
        _link_successor(writer, new)
    writer.update({new.number: {"valid_to": new.memory.valid_to} for _, new in changes})


def erase(connection: Connection, owner: int, numbers: Sequence[int]) -> list[int]:
    """Remove every trace of some memories from the tables of facts.

    Returns:
        The first passages of the surviving messages whose facts these had merged with or ended. Logging them as
        added again has those facts weighed afresh.
    """
    erased = read_claims(connection, owner, numbers) + claims_in(connection, owner, numbers)
    gone = {claim.number for claim in erased}
    for table, dropped in ((claims, list(gone)), (claim_keys, list(gone)), (promoted, numbers)):
        for chunk in in_chunks(dropped):
            connection.execute(delete(table).where(table.c.owner == owner, table.c.number.in_(chunk)))
    if not erased:
        return []
    survivors = read_claims(connection, owner)
    # A hash of a value could give the value away.
    unknown = {claim.identity for claim in erased} - {claim.identity for claim in survivors}
    for chunk in in_chunks(list(unknown)):
        connection.execute(delete(claim_keys).where(claim_keys.c.owner == owner, claim_keys.c.key.in_(chunk)))
        connection.execute(
            update(claims).where(_claim.owner == owner, _claim.overrules.in_(chunk)).values(overrules=None)
        )
    ended = {claim.verdict.ended_by for claim in erased}
    touched = [
        claim.number
        for claim in survivors
        if claim.number in ended
        or not gone.isdisjoint((claim.verdict.fact, claim.verdict.ended_by, claim.verdict.closed_by))
    ]
    sources = select(lineage.c.parent + 1).where(lineage.c.owner == owner, lineage.c.relation == Relation.SOURCE)
    return sorted(
        {n for part in in_chunks(touched) for n in connection.scalars(sources.where(lineage.c.child.in_(part)))}
    )


def _link_successor(writer: Writer, claim: Claim) -> None:
    if claim.verdict.ended_by is not None:
        writer.link(claim.verdict.ended_by, Relation.SUPERSEDES, claim.number)


def _standing(claim: Claim) -> dict[str, Any]:
    return {name: getattr(claim, name) for name in _OWN} | claim.verdict._asdict()


def _decode(row: Row[*tuple[Any, ...]]) -> Claim:
    memory, rest = MemoryRow._make(row[: len(MemoryRow._fields)]), iter(row[len(MemoryRow._fields) :])
    said, own = dict(zip(_STATEMENT, rest, strict=False)), dict(zip(_OWN, rest, strict=False))
    statement = Statement(clause=memory.text, slot=Slot(said.pop("slot")), **said)
    return Claim(memory=memory, statement=statement, verdict=Verdict(*rest), **own)
