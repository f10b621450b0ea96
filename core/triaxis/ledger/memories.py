"""Reading memories and their lineage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, func, select

from triaxis.ledger.database import in_chunks
from triaxis.ledger.rows import PASSAGE, MemoryRow, Relation, Source
from triaxis.ledger.schema.memories import lineage, memories, messages
from triaxis.model.axes import Role
from triaxis.model.times import NEVER


class OwnerQuery:
    """A query over one owner's rows that can be narrowed to some numbers. Both forms are built once."""

    def __init__(self, query: Select[*tuple[Any, ...]], owner: ColumnElement[int], number: ColumnElement[int]) -> None:
        self._all = query.where(owner == bindparam("owner"))
        self._some = self._all.where(number.in_(bindparam("numbers")))

    def __call__(
        self, connection: Connection, owner: int, numbers: Sequence[int] | None
    ) -> Iterator[Row[*tuple[Any, ...]]]:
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
    first_expiry: int
    speakers: tuple[str, ...]
    """The names of those who spoke as users."""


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
_IN_SESSION = (memories.c.owner == bindparam("owner")) & (memories.c.session == bindparam("session"))
_LAST_POSITION = select(func.max(memories.c.position)).where(_IN_SESSION)
_SUPERSEDED = select(memories.c.number).where(_IN_SESSION, memories.c.position >= 0, memories.c.valid_to.is_not(None))
_SIZES = (
    select(
        memories.c.speaker,
        memories.c.role,
        func.count().label("memories"),
        func.sum(memories.c.length).label("terms"),
        func.sum(func.length(memories.c.text)).label("characters"),
        func.min(memories.c.expires).label("expiry"),
    )
    .where(memories.c.owner == bindparam("owner"))
    .group_by(memories.c.speaker, memories.c.role)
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


def superseded_in_session(connection: Connection, owner: int, session: str) -> list[tuple[int, int]]:
    """Return a session's superseded passages as (message, passage)."""
    numbers = list(connection.scalars(_SUPERSEDED, {"owner": owner, "session": session}))
    return [(sources[0].number, passage) for passage, sources in read_sources(connection, owner, numbers).items()]


def next_position(connection: Connection, owner: int, session: str) -> int:
    """Return the place of a session's next passage."""
    last: int | None = connection.scalar(_LAST_POSITION, {"owner": owner, "session": session})
    return 0 if last is None else last + 1


def read_totals(connection: Connection, owner: int) -> Totals:
    """Measure an owner's memories."""
    groups = connection.execute(_SIZES, {"owner": owner}).all()
    return Totals(
        memories=sum(group.memories for group in groups),
        terms=sum(group.terms for group in groups),
        characters=sum(group.characters for group in groups),
        first_expiry=min((group.expiry for group in groups if group.expiry is not None), default=NEVER),
        speakers=tuple(group.speaker for group in groups if group.speaker and group.role == Role.USER),
    )
