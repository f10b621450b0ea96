"""The pinned memories: core blocks, and those that were promoted."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from triaxis.ledger.claims import BLOCK
from triaxis.ledger.memories import MEMORY_ROWS
from triaxis.ledger.rows import MemoryRow, MessageRow
from triaxis.ledger.schema.facts import promoted
from triaxis.ledger.schema.memories import memories, messages
from triaxis.ledger.writer import Writer


def read_blocks(connection: Connection, owner: int, as_of: int | None = None) -> list[MemoryRow]:
    """Return an owner's core blocks as they stand, or stood."""
    column = memories.c
    query = MEMORY_ROWS.where(column.owner == owner, column.kind == BLOCK).order_by(column.number)
    current = column.valid_to.is_(None)
    query = (
        query.where(current) if as_of is None else query.where(column.at <= as_of, current | (column.valid_to > as_of))
    )
    return list(map(MemoryRow._make, connection.execute(query)))


def read_promoted(connection: Connection, owner: int) -> set[int]:
    """Return the numbers of an owner's promoted memories."""
    return set(connection.scalars(select(promoted.c.number).where(promoted.c.owner == owner)))


def write_promoted(writer: Writer, *, added: Collection[int], removed: Collection[int]) -> None:
    """Move memories into the profile and out of it."""
    if removed:
        writer.connection.execute(
            delete(promoted).where(promoted.c.owner == writer.owner, promoted.c.number.in_(removed))
        )
    for number in added:
        writer.insert(promoted, {"number": number})
    writer.update({number: {"pinned": number in added} for number in (*added, *removed)})


def last_message(connection: Connection, owner: int) -> MessageRow:
    """Return the message that an owner's archive ends with."""
    query = select(*(messages.c[name] for name in MessageRow._fields)).where(messages.c.owner == owner)
    return MessageRow._make(connection.execute(query.order_by(messages.c.number.desc()).limit(1)).one())
