"""Reading and writing how memories were used, and the log of recalls."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from triaxis.ledger.database import in_chunks
from triaxis.ledger.listing import conditions
from triaxis.ledger.locks import lock_owner
from triaxis.ledger.memories import MEMORY_ROWS, OwnerQuery
from triaxis.ledger.owners import Head
from triaxis.ledger.rows import PASSAGE, MemoryRow, read_json
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.memories import memories
from triaxis.ledger.schema.strength import recalls, usage
from triaxis.model.axes import Origin, Role, Tense
from triaxis.model.where import Where


class Usage(NamedTuple):
    """A row of `usage`."""

    number: int
    served: int = 0
    uses: int = 0
    last_used: int = 0
    helpful: int = 0
    weight: float = 1.0


class LoggedRecall(NamedTuple):
    """A row of `recalls`."""

    id: str
    sequence: int
    session: str
    at: int
    query: str | None
    query_mark: int
    hits: dict[str, bool]
    verdicts: dict[str, tuple[str, float]]
    answered: bool = False


_memory = memories.c
_usage = OwnerQuery(select(*(usage.c[name] for name in Usage._fields)), usage.c.owner, usage.c.number)
_RECALLS = select(*(recalls.c[name] for name in LoggedRecall._fields)).order_by(recalls.c.sequence, recalls.c.id)
_SESSION_TAIL = (
    MEMORY_ROWS.where(_memory.owner == bindparam("of"), _memory.session == bindparam("within"), _memory.position >= 0)
    .order_by(_memory.position.desc())
    .limit(bindparam("most"))
)


def read_usage(connection: Connection, owner: int, numbers: Sequence[int] | None = None) -> dict[int, Usage]:
    """Return the usage of some or all of the memories that were ever served."""
    return {row.number: Usage._make(row) for row in _usage(connection, owner, numbers)}


def found_helpful(connection: Connection, owner: int, numbers: Sequence[int] | None = None) -> dict[int, int]:
    """Return how often each of these memories was called helpful, leaving out those that never were.

    A count changes only together with a `Change.USED` for that memory.
    """
    return {number: used.helpful for number, used in read_usage(connection, owner, numbers).items() if used.helpful}


def write_usage(connection: Connection, owner: int, rows: Collection[Usage]) -> None:
    """Store usage in place of what these memories had."""
    if rows:
        _delete_usage(connection, owner, [row.number for row in rows])
        connection.execute(insert(usage), [row._asdict() | {"owner": owner} for row in rows])


def most_used(
    connection: Connection, owner: int, *, importance: float, valence: float, servings: int, limit: int
) -> list[int]:
    """Return the user's lasting, current statements that pass these floors, the most used first."""
    use = usage.c.served + 2 * usage.c.helpful
    query = (
        select(usage.c.number)
        .join(memories, (_memory.owner == usage.c.owner) & (_memory.number == usage.c.number))
        .where(usage.c.owner == owner, use >= servings, usage.c.weight >= 1)
        .where(_memory.importance >= importance, _memory.valence > valence)
        .where(_memory.origin == Origin.STATED, _memory.role == Role.USER, _memory.tense == Tense.RETROSPECTIVE)
        .where(_memory.valid_to.is_(None), _memory.expires.is_(None))
    )
    return list(connection.scalars(query.order_by((use * _memory.importance).desc(), usage.c.number).limit(limit)))


def present_head(connection: Connection, owner: int) -> Head | None:
    """Return an owner's head, or `None` if they were erased."""
    lock_owner(connection, owner)
    row = connection.execute(select(owners.c.sequence, owners.c.epoch).where(owners.c.key == owner)).first()
    return Head(owner, *row) if row else None


def append_recalls(connection: Connection, owner: int, entries: Iterable[LoggedRecall], *, keep: int) -> None:
    """Log recalls, and drop all but the owner's latest."""
    connection.execute(insert(recalls), [_encoded(entry) | {"owner": owner} for entry in entries])
    # Ids begin with the time.
    latest = select(recalls.c.id).where(recalls.c.owner == owner).order_by(recalls.c.id.desc())
    if last_dropped := connection.scalar(latest.offset(keep).limit(1)):
        connection.execute(delete(recalls).where(recalls.c.owner == owner, recalls.c.id <= last_dropped))


def rewrite_recall(connection: Connection, owner: int, entry: LoggedRecall) -> None:
    """Store a logged recall's new verdicts and state."""
    connection.execute(update(recalls).where(recalls.c.owner == owner, recalls.c.id == entry.id), _encoded(entry))


def holds_queries(connection: Connection, *, before: int) -> bool:
    """Say whether any owner's older recalls still have their query text."""
    older = select(recalls.c.at).where(recalls.c.query.is_not(None), recalls.c.at < before)
    return connection.scalar(older.limit(1)) is not None


def drop_queries(connection: Connection, *, before: int) -> None:
    """Remove the query text from every owner's older recalls."""
    connection.execute(update(recalls).where(recalls.c.query.is_not(None), recalls.c.at < before).values(query=None))


def find_recall(connection: Connection, owner: int, recall_id: str) -> LoggedRecall | None:
    """Return one of the owner's logged recalls."""
    lock_owner(connection, owner)  # within a write, its verdicts are about to be changed
    return next(iter(_read_recalls(connection, recalls.c.owner == owner, recalls.c.id == recall_id)), None)


def unanswered_recalls(connection: Connection, owner: int, sessions: Collection[str]) -> list[LoggedRecall]:
    """Return the recalls in these sessions that await the user's next message, oldest first."""
    return _read_recalls(connection, recalls.c.owner == owner, recalls.c.session.in_(sessions), ~recalls.c.answered)


def memories_by_id(connection: Connection, owner: int, ids: Iterable[str]) -> dict[str, MemoryRow]:
    """Return those of the memories that are the owner's."""
    own = MEMORY_ROWS.where(_memory.owner == owner)
    chunks = (connection.execute(own.where(_memory.id.in_(chunk))).all() for chunk in in_chunks(list(ids)))
    return {row.id: MemoryRow._make(row) for chunk in chunks for row in chunk}


def latest_of_kind(
    connection: Connection, owner: int, kind: str, *, limit: int, before: int | None = None
) -> list[MemoryRow]:
    """Return the latest memories of a kind, oldest first."""
    query = MEMORY_ROWS.where(_memory.owner == owner, _memory.kind == kind).order_by(_memory.number.desc())
    if before is not None:
        query = query.where(_memory.number < before)
    return [MemoryRow._make(row) for row in reversed(connection.execute(query.limit(limit)).all())]


def latest_terms(connection: Connection, owner: int, *, before: int, limit: int) -> list[str]:
    """Return the terms of the passages just before a number, oldest first."""
    query = select(_memory.terms).where(_memory.owner == owner, _memory.kind == PASSAGE, _memory.number < before)
    return list(connection.scalars(query.order_by(_memory.number.desc()).limit(limit)).all())[::-1]


def session_tail(
    connection: Connection, owner: int, session: str, *, where: Where | None, present: int, limit: int
) -> list[MemoryRow]:
    """Return the latest of a session's passages that pass a filter and have not expired, oldest first."""
    query = _SESSION_TAIL.where(*conditions(memories, owner, where, present)) if where else _SESSION_TAIL
    rows = map(MemoryRow._make, connection.execute(query, {"of": owner, "within": session, "most": limit}))
    return sorted(
        row
        for row in rows
        if (row.expires is None or row.expires > present)
        and (where is None or where.accepts_metadata(read_json(row.metadata)))
    )


def erase(connection: Connection, owner: int, numbers: Sequence[int]) -> None:
    """Remove these memories' usage, and the owner's whole log of recalls, since any query may repeat their words."""
    _delete_usage(connection, owner, numbers)
    connection.execute(delete(recalls).where(recalls.c.owner == owner))


def _delete_usage(connection: Connection, owner: int, numbers: Sequence[int]) -> None:
    for chunk in in_chunks(numbers):
        connection.execute(delete(usage).where(usage.c.owner == owner, usage.c.number.in_(chunk)))


def _encoded(entry: LoggedRecall) -> dict[str, object]:
    as_json: Mapping[str, object] = {"hits": entry.hits, "verdicts": entry.verdicts}
    return entry._asdict() | {name: orjson.dumps(value).decode() for name, value in as_json.items()}


def _read_recalls(connection: Connection, *clauses: ColumnElement[bool]) -> list[LoggedRecall]:
    return [
        LoggedRecall._make(row)._replace(hits=read_json(row.hits), verdicts=read_json(row.verdicts))
        for row in connection.execute(_RECALLS.where(*clauses))
    ]
