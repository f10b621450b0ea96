"""Every write to an owner's memories goes through here, so that none escapes the change log or the queue."""

from collections.abc import Iterable, Mapping, Sequence
from types import TracebackType
from typing import Any, Self

from sqlalchemy import Connection, Table, bindparam, insert, update

from triaxis.ledger.owners import Head
from triaxis.ledger.queue import enqueue
from triaxis.ledger.rows import Change, MemoryRow, MessageRow, Relation
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.memories import lineage, memories, messages
from triaxis.ledger.schema.work import changes

_CHANGE = ("sequence", "kind", "number")
_ADVANCE = update(owners).where(owners.c.key == bindparam("owner"))
_UPDATE = update(memories).where(memories.c.owner == bindparam("of"), memories.c.number == bindparam("which"))


class Writer:
    """One owner's writes within a transaction. Inserts are gathered, and sent on `flush` or when the block ends."""

    def __init__(self, connection: Connection, head: Head) -> None:
        self.connection = connection
        self.owner = head.owner
        self._started_at = self._sequence = head.sequence
        self._pending: dict[tuple[Table, tuple[str, ...]], list[tuple[Any, ...]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is not None:
            return
        self.flush()
        if self._sequence > self._started_at:
            self.connection.execute(_ADVANCE, {"owner": self.owner, "sequence": self._sequence})
            enqueue(self.connection, self.owner)

    def next_number(self) -> int:
        """Draw a number from the owner's sequence."""
        self._sequence += 1
        return self._sequence

    def insert(self, table: Table, values: Mapping[str, Any]) -> None:
        """Add a row for this owner."""
        self.insert_rows(table, tuple(values), [values.values()])

    def insert_rows(self, table: Table, columns: tuple[str, ...], rows: Iterable[Iterable[Any]]) -> None:
        """Add rows for this owner, each with a value for each of these columns."""
        if owned := [(self.owner, *row) for row in rows]:
            self._pending.setdefault((table, columns), []).extend(owned)

    def archive(self, message: MessageRow) -> None:
        """Append a message to the archive."""
        self.insert_rows(messages, MessageRow._fields, [message])

    def add(self, memory: MemoryRow, *, sources: Iterable[int]) -> None:
        """Store a memory whose number came from `next_number`, with the numbers of the messages it rests on."""
        self.insert_rows(memories, MemoryRow._fields, [memory])
        self.insert_rows(changes, _CHANGE, [(memory.number, Change.ADDED, memory.number)])
        for source in sources:
            self.link(memory.number, Relation.SOURCE, source)

    def link(self, child: int, relation: Relation, parent: int) -> None:
        """Record a derivation."""
        self.insert_rows(lineage, ("child", "relation", "parent"), [(child, relation, parent)])

    def update(self, values_by_number: Mapping[int, Mapping[str, Any]]) -> None:
        """Set the same columns of several memories. A memory's text and place never change."""
        if not values_by_number:
            return
        self.flush()
        rows = [{**values, "of": self.owner, "which": number} for number, values in values_by_number.items()]
        self.connection.execute(_UPDATE, rows)
        self.log(Change.UPDATED, list(values_by_number))

    def log(self, kind: Change, numbers: Sequence[int]) -> None:
        """Tell caches and steps that memories changed."""
        self.insert_rows(changes, _CHANGE, [(self.next_number(), kind, number) for number in numbers])

    def flush(self) -> None:
        """Send the gathered inserts, so that reads in this transaction see them."""
        for (table, columns), rows in self._pending.items():
            _insert_many(self.connection, table, ("owner", *columns), rows)
        self._pending.clear()


def _insert_many(connection: Connection, table: Table, names: tuple[str, ...], rows: list[tuple[Any, ...]]) -> None:
    """On SQLite, convert values column by column and hand them to the driver, since SQLAlchemy goes row by row."""
    dialect = connection.dialect
    if dialect.name != "sqlite":
        connection.execute(insert(table), [dict(zip(names, row, strict=True)) for row in rows])
        return
    converters = (table.c[name].type.dialect_impl(dialect).bind_processor(dialect) for name in names)
    columns = (
        map(convert, column) if convert else column
        for convert, column in zip(converters, zip(*rows, strict=True), strict=True)
    )
    quoted, marks = ", ".join(f'"{name}"' for name in names), ", ".join("?" * len(names))
    statement = f'INSERT INTO "{table.name}" ({quoted}) VALUES ({marks})'
    connection.exec_driver_sql(statement, list(zip(*columns, strict=True)))
