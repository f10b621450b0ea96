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

_ADVANCE = update(owners).where(owners.c.key == bindparam("owner"))
_UPDATE = update(memories).where(memories.c.owner == bindparam("of"), memories.c.number == bindparam("which"))


class Writer:
    """One owner's writes within a transaction. Inserts are gathered, and sent on `flush` or when the block ends."""

    def __init__(self, connection: Connection, head: Head) -> None:
        self.connection = connection
        self.owner = head.owner
        self._started_at = self._sequence = head.sequence
        self._pending: dict[Table, list[dict[str, Any]]] = {}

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
        self._pending.setdefault(table, []).append({**values, "owner": self.owner})

    def archive(self, message: MessageRow) -> None:
        """Append a message to the archive."""
        self.insert(messages, message._asdict())

    def add(self, memory: MemoryRow, *, sources: Iterable[int]) -> None:
        """Store a memory whose number came from `next_number`, with the numbers of the messages it rests on."""
        self.insert(memories, memory._asdict())
        self.insert(changes, {"sequence": memory.number, "kind": Change.ADDED, "number": memory.number})
        for source in sources:
            self.link(memory.number, Relation.SOURCE, source)

    def link(self, child: int, relation: Relation, parent: int) -> None:
        """Record a derivation."""
        self.insert(lineage, {"child": child, "relation": relation, "parent": parent})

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
        for number in numbers:
            self.insert(changes, {"sequence": self.next_number(), "kind": kind, "number": number})

    def flush(self) -> None:
        """Send the gathered inserts, so that reads in this transaction see them."""
        for table, rows in self._pending.items():
            self.connection.execute(insert(table), rows)
        self._pending.clear()
