"""Copying every table of one ledger into another, on either database."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, Table, func, insert, select

from triaxis.errors import InvalidInputError, StorageError
from triaxis.ledger import item_numbers
from triaxis.ledger.locks import lock_store, needs_locks
from triaxis.ledger.schema import metadata

_PAGE = 200  # a row may hold megabytes
_MOVED = "it was moved to PostgreSQL, and can only be read here"

Rows = Sequence[Sequence[Any]]


class _Checksum:
    """Of a table's rows, in any order."""

    def __init__(self) -> None:
        self.rows = self.total = 0

    def add(self, rows: Rows) -> None:
        self.rows += len(rows)
        self.total += sum(map(_digest, rows))


def require_empty(connection: Connection) -> None:
    """Refuse a target that holds anything."""
    if any(connection.scalar(select(select(table).exists())) for table in metadata.sorted_tables):
        raise InvalidInputError("The target already holds a store. Name a new folder or schema.")


def copy_tables(source: Connection, target: Connection) -> dict[str, int]:
    """Copy a snapshot into an empty ledger's write transaction, read it back, and return each table's row count."""
    lock_store(target)
    require_empty(target)
    counts = {table.name: _copy(source, target, table) for table in metadata.sorted_tables}
    item_numbers.resume(target)
    return counts


def seal(connection: Connection) -> None:
    """Make an SQLite ledger refuse every change, also from processes that have it open."""
    for table in metadata.tables:
        for change in ("INSERT", "UPDATE", "DELETE"):
            connection.exec_driver_sql(
                f'CREATE TRIGGER IF NOT EXISTS "moved_{table}_{change}" BEFORE {change} ON "{table}" '
                f"BEGIN SELECT RAISE(ABORT, '{_MOVED}'); END"
            )


def _copy(source: Connection, target: Connection, table: Table) -> int:
    sent, found, names = _Checksum(), _Checksum(), table.c.keys()
    for page in _pages(source, table):
        target.execute(insert(table), [dict(zip(names, row, strict=True)) for row in page])
        sent.add(page)
    for page in _pages(target, table):
        found.add(page)
    if vars(found) != vars(sent):
        raise StorageError(f"The copy of the table {table.name} differs from the original, so nothing was kept.")
    if sent.rows and needs_locks(target):
        _settle_on_server(target, table)
    return sent.rows


def _settle_on_server(target: Connection, table: Table) -> None:
    if (key := table.autoincrement_column) is not None:
        target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, key.name), func.max(key))))
    target.exec_driver_sql(f'ANALYZE "{table.name}"')


def _pages(connection: Connection, table: Table) -> Iterator[Rows]:
    with connection.execute(select(table).execution_options(yield_per=_PAGE)) as rows:
        yield from rows.partitions()


def _digest(row: Sequence[Any]) -> int:
    digest = blake2b(digest_size=16)
    for value in row:
        # Adding zero drops the sign of a negative zero, as SQLite does.
        data = value if isinstance(value, bytes) else repr(value + 0.0 if isinstance(value, float) else value).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return int.from_bytes(digest.digest())
