"""Reading memories and their lineage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, func, select

from triaxis.ledger.database import in_chunks
from triaxis.ledger.rows import PASSAGE, MemoryRow, Relation, Source
from triaxis.ledger.schema.memories import lineage, memories, messages


class OwnerQuery:
    """A query over one owner's rows that can be narrowed to some numbers. Both forms are built once."""

    def __init__(self, query: Select[Any], owner: ColumnElement[int], number: ColumnElement[int]) -> None:
        self._all = query.where(owner == bindparam("owner"))
        self._some = self._all.where(number.in_(bindparam("numbers")))

    def __call__(self, connection: Connection, owner: int, numbers: Sequence[int] | None) -> Iterator[Row[Any]]:
        """Yield the rows for these numbers, or for all if `numbers` is `None`."""
        if numbers is None:
            yield from connection.execute(self._all, {"owner": owner}).all()
            return
        for chunk in in_chunks(numbers):
            yield from connection.execute(self._some, {"owner": owner, "numbers": chunk}).all()


class Totals(NamedTuple):
    """The size of an owner's memories."""

    memories: int
    terms: int
    characters: int


MEMORY_ROWS = select(*(memories.c[name] for name in MemoryRow._fields))
_memories = OwnerQuery(MEMORY_ROWS, memories.c.owner, memories.c.number)
_sources = OwnerQuery(
    select(lineage.c.child, messages.c.number, messages.c.id)
    .join(messages, (messages.c.owner == lineage.c.owner) & (messages.c.number == lineage.c.parent))
    .where(lineage.c.relation == Relation.SOURCE),
    lineage.c.owner,
    lineage.c.child,
)
_passages = OwnerQuery(
    select(lineage.c.parent, memories.c.number, memories.c.valid_to)
    .join(memories, (memories.c.owner == lineage.c.owner) & (memories.c.number == lineage.c.child))
    .where(lineage.c.relation == Relation.SOURCE, memories.c.kind == PASSAGE),
    lineage.c.owner,
    lineage.c.parent,
)
_LAST_POSITION = select(func.max(memories.c.position)).where(
    memories.c.owner == bindparam("owner"), memories.c.session == bindparam("session")
)


def read_memories(connection: Connection, owner: int, numbers: Sequence[int] | None = None) -> list[MemoryRow]:
    """Return some or all of an owner's memories, oldest first."""
    return sorted(map(MemoryRow._make, _memories(connection, owner, numbers)))


def find_memory(connection: Connection, owner: int, memory_id: str) -> MemoryRow | None:
    """Return the owner's memory with this public id."""
    row = connection.execute(MEMORY_ROWS.where(memories.c.owner == owner, memories.c.id == memory_id)).first()
    return MemoryRow._make(row) if row else None


def read_sources(
    connection: Connection, owner: int, numbers: Sequence[int] | None = None
) -> dict[int, tuple[Source, ...]]:
    """Return the messages that each memory rests on, oldest first."""
    found = defaultdict(list)
    for child, number, message_id in _sources(connection, owner, numbers):
        found[child].append(Source(number, message_id))
    return {child: tuple(sorted(sources)) for child, sources in found.items()}


def passages_of(connection: Connection, owner: int, message_numbers: Sequence[int]) -> list[tuple[int, int, bool]]:
    """Return the messages' passages as (message, passage, superseded)."""
    rows = _passages(connection, owner, message_numbers)
    return [(message, passage, valid_to is not None) for message, passage, valid_to in rows]


def next_position(connection: Connection, owner: int, session: str) -> int:
    """Return the place of a session's next passage."""
    last: int | None = connection.scalar(_LAST_POSITION, {"owner": owner, "session": session})
    return 0 if last is None else last + 1


def read_totals(connection: Connection, owner: int) -> Totals:
    """Measure an owner's memories."""
    sizes = select(func.count(), func.sum(memories.c.length), func.sum(func.length(memories.c.text)))
    return Totals(*(int(size or 0) for size in connection.execute(sizes.where(memories.c.owner == owner)).one()))
