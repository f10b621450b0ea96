"""Queries that pick out a few of an owner's memories, for searches that cannot hold them all."""

from collections.abc import Iterable, Sequence
from functools import cache

from sqlalchemy import Connection, and_, or_, select

from triaxis.ledger.database import in_chunks
from triaxis.ledger.listing import conditions
from triaxis.ledger.rows import read_json
from triaxis.ledger.schema.memories import memories
from triaxis.model.where import Where

_column = memories.c


def filtered_numbers(connection: Connection, owner: int, where: Where, *, present: int, as_of: int | None) -> set[int]:
    """Return the numbers of the memories that pass a filter and have not expired."""
    query = select(_column.number, _column.metadata).where(*conditions(memories, owner, where, present))
    if as_of is not None:
        query = query.where(_column.at <= as_of)
    accepts = cache(lambda metadata: where.accepts_metadata(read_json(metadata)))
    return {number for number, metadata in connection.execute(query).all() if accepts(metadata)}


def all_numbers(connection: Connection, owner: int) -> list[int]:
    """Return the numbers of all an owner's memories."""
    return list(connection.scalars(select(_column.number).where(_column.owner == owner)))


def dated_numbers(connection: Connection, owner: int, periods: Iterable[tuple[int, int]]) -> list[int]:
    """Return the numbers of the memories from, or about, these periods."""
    within = [
        or_(_column.at.between(start, end), and_(_column.event_start < end, _column.event_end > start))
        for start, end in periods
    ]
    return (
        list(connection.scalars(select(_column.number).where(_column.owner == owner, or_(*within)))) if within else []
    )


def numbers_around(connection: Connection, owner: int, numbers: Sequence[int], *, reach: int) -> set[int]:
    """Return the numbers of these memories' neighbours in their sessions."""
    other = memories.alias()
    near = and_(
        other.c.owner == _column.owner,
        other.c.session == _column.session,
        other.c.position.between(_column.position - reach, _column.position + reach),
    )
    query = select(other.c.number).select_from(memories.join(other, near)).where(_column.owner == owner)
    return {
        number for chunk in in_chunks(numbers) for number in connection.scalars(query.where(_column.number.in_(chunk)))
    }
