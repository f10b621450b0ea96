"""Bounded reads for a person who is looking through one owner's memory."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import Connection, func, select

from triaxis.ledger.listing import conditions
from triaxis.ledger.rows import Change, MessageRow, Relation
from triaxis.ledger.schema.domains import placements
from triaxis.ledger.schema.facts import claims
from triaxis.ledger.schema.graph import mentions
from triaxis.ledger.schema.memories import lineage, memories, messages
from triaxis.ledger.schema.work import changes, jobs
from triaxis.model.inspection import Mentioned
from triaxis.model.where import Where

_SCANNED_AT_ONCE = 2000
_RECENT_MENTIONS = 10_000

_claim = claims.c


def scan_claims(connection: Connection, owner: int, *, before: int) -> Iterator[tuple[int, int, str]]:
    """Yield each claim's number, its fact and the words that it can be searched by, the last stored first."""
    query = (
        select(_claim.number, _claim.fact, _claim.subject, _claim.slot, _claim.value, memories.c.text)
        .join(memories, (memories.c.owner == _claim.owner) & (memories.c.number == _claim.number))
        .where(_claim.owner == owner)
        .order_by(_claim.number.desc())
        .limit(_SCANNED_AT_ONCE)
    )
    while rows := connection.execute(query.where(_claim.number < before)).all():
        yield from ((number, fact, " ".join(words)) for number, fact, *words in rows)
        before = rows[-1].number


def facts_ended_by(connection: Connection, owner: int, facts: Collection[int]) -> list[tuple[int, int]]:
    """Return (successor, fact) for each fact that one of these facts ended, oldest first."""
    later = claims.alias().c
    named = select(later.number, later.fact).where(later.owner == owner, later.fact.in_(facts))
    fact_of = {row.number: row.fact for row in connection.execute(named)}
    ended = select(_claim.ended_by, _claim.fact).where(_claim.owner == owner, _claim.ended_by.is_not(None))
    rows = connection.execute(ended.where(_claim.ended_by.in_(named.with_only_columns(later.number))))
    return sorted({(fact_of[row.ended_by], row.fact) for row in rows})


def claims_in_slots(connection: Connection, owner: int, slots: Collection[str]) -> list[int]:
    """Return the numbers of the claims in some slots."""
    return list(connection.scalars(select(_claim.number).where(_claim.owner == owner, _claim.slot.in_(slots))))


def source_messages(
    connection: Connection, owner: int, numbers: Sequence[int], *, present: int, limit: int
) -> list[MessageRow]:
    """Return the latest messages that some memories rest on, oldest first."""
    parents = select(lineage.c.parent).where(
        lineage.c.owner == owner, lineage.c.child.in_(numbers), lineage.c.relation == Relation.SOURCE
    )
    query = select(*(messages.c[name] for name in MessageRow._fields)).where(
        messages.c.number.in_(parents), *conditions(messages, owner, Where(), present)
    )
    rows = connection.execute(query.order_by(messages.c.at.desc(), messages.c.number.desc()).limit(limit)).all()
    return [MessageRow._make(row) for row in reversed(rows)]


def typical_members(connection: Connection, owner: int, domain: int, *, present: int, limit: int) -> list[int]:
    """Return the memories nearest to a domain's centre."""
    query = (
        select(placements.c.number)
        .join(memories, (memories.c.owner == placements.c.owner) & (memories.c.number == placements.c.number))
        .where(placements.c.main == domain, *conditions(memories, owner, Where(), present))
    )
    return list(connection.scalars(query.order_by(placements.c.main_affinity.desc()).limit(limit)))


def most_mentioned(connection: Connection, owner: int, *, present: int, limit: int) -> list[Mentioned]:
    """Return the entities that the latest memories mention most."""
    recent = (
        select(mentions.c.entity, mentions.c.name)
        .join(memories, (memories.c.owner == mentions.c.owner) & (memories.c.number == mentions.c.number))
        .where(*conditions(memories, owner, Where(), present))
        .order_by(mentions.c.number.desc())
        .limit(_RECENT_MENTIONS)
        .subquery()
    )
    query = select(func.min(recent.c.name), func.count()).group_by(recent.c.entity)
    rows = connection.execute(query.order_by(func.count().desc(), recent.c.entity).limit(limit))
    return [Mentioned(name=name, mentions=count) for name, count in rows]


def count_changes(connection: Connection, owner: int, kinds: Collection[Change], *, after: int) -> int:
    """Count the changes of some kinds past a place in the log."""
    unread = (changes.c.owner == owner) & (changes.c.sequence > after) & changes.c.kind.in_(kinds)
    return connection.execute(select(func.count()).where(unread)).scalar_one()


def last_failure(connection: Connection, owner: int) -> tuple[int, str | None]:
    """Return how many runs of an owner's job have failed in a row, and why the last did."""
    row = connection.execute(select(jobs.c.attempts, jobs.c.error).where(jobs.c.owner == owner)).first()
    return (row.attempts, row.error) if row else (0, None)
