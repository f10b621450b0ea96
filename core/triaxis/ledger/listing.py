"""Filtering and paging through memories and archived messages."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, or_, select

from triaxis.errors import InvalidInputError
from triaxis.ledger.domains import read_memberships
from triaxis.ledger.memories import MEMORY_ROWS, passages_of, read_sources
from triaxis.ledger.rows import MemoryRow, MessageRow, archive_record, read_json, record_fields
from triaxis.ledger.schema.memories import memories, messages
from triaxis.model.axes import Layer
from triaxis.model.records import Page, Record
from triaxis.model.times import NEVER, to_micros
from triaxis.model.where import Where

_MESSAGE_ROWS = select(*(messages.c[name] for name in MessageRow._fields))


def conditions(table: Table, owner: int, where: Where, present: int) -> list[ColumnElement[bool]]:
    """Translate a filter, but for its metadata, which `Where.accepts_metadata` tests alike on every database."""
    column = table.c
    found = [column.owner == owner, or_(column.expires.is_(None), column.expires > present)]
    choices = {"layer": where.layer, "role": where.role, "session": where.session_id, "agent": where.agent_id}
    found += [column[name].in_(values) for name, values in choices.items() if values is not None and name in column]
    if where.start:
        found.append(column.at >= to_micros(where.start))
    if where.end:
        found.append(column.at < to_micros(where.end))
    return found


def list_page(
    connection: Connection, owner: int, where: Where, *, present: int, limit: int, cursor: str | None
) -> Page:
    """Return a page of memories, or of the archive if that is the layer asked for."""
    archival = Layer.ARCHIVAL in (where.layer or ())
    if archival and len(set(where.layer or ())) > 1:
        raise InvalidInputError("where.layer: the archival layer is listed on its own")
    table, query = (messages, _MESSAGE_ROWS) if archival else (memories, MEMORY_ROWS)
    query = query.where(*conditions(table, owner, where, present)).order_by(table.c.number.desc())
    rows = _newest_first(connection, query, table, _read_cursor(cursor), max(limit + 1, 500 if where.metadata else 0))
    matching = list(islice((row for row in rows if where.accepts_metadata(read_json(row.metadata))), limit + 1))
    shown = matching[:limit]
    if archival:
        items = _archive_records(connection, owner, list(map(MessageRow._make, shown)))
    else:
        items = memory_records(connection, owner, list(map(MemoryRow._make, shown)))
    return Page(items=items, cursor=str(shown[-1].number) if len(matching) > limit else None)


def memory_records(connection: Connection, owner: int, rows: list[MemoryRow]) -> list[Record]:
    """Return memories as callers see them."""
    sources = read_sources(connection, owner, [row.number for row in rows])
    domains = read_memberships(connection, owner, [row.number for row in rows])
    return [Record(**record_fields(row, sources.get(row.number, ())), domains=domains[row.number]) for row in rows]


def find_message(connection: Connection, owner: int, message_id: str, present: int) -> Record | None:
    """Return the owner's newest archived message with this id."""
    query = _MESSAGE_ROWS.where(messages.c.id == message_id, *conditions(messages, owner, Where(), present))
    row = connection.execute(query.order_by(messages.c.number.desc()).limit(1)).first()
    return _archive_records(connection, owner, [MessageRow._make(row)])[0] if row else None


def _archive_records(connection: Connection, owner: int, rows: list[MessageRow]) -> list[Record]:
    passages = passages_of(connection, owner, [row.number for row in rows])
    current = {message for message, _, superseded in passages if not superseded}
    replaced = {message for message, _, _ in passages} - current
    return [archive_record(row, superseded=row.number in replaced) for row in rows]


def _newest_first(
    connection: Connection, query: Select[*tuple[Any, ...]], table: Table, before: int, size: int
) -> Iterator[Row[*tuple[Any, ...]]]:
    while rows := connection.execute(query.where(table.c.number < before).limit(size)).all():
        yield from rows
        before = rows[-1].number


def _read_cursor(cursor: object) -> int:
    if cursor is None:
        return NEVER
    if not (isinstance(cursor, str) and cursor.isdecimal() and len(cursor) < 19):
        raise InvalidInputError("cursor must be the `cursor` of the previous page")
    return int(cursor)
