"""Reading all of an owner's rows, and putting such rows in place.

Every table with an `owner` column is exported unless it is named here, so a new one needs no thought to be kept.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from triaxis.errors import InvalidInputError
from triaxis.ledger.claims import INFERENCE
from triaxis.ledger.graph_copies import discard_copy
from triaxis.ledger.owners import Head
from triaxis.ledger.rows import Change, MessageRow
from triaxis.ledger.schema import metadata
from triaxis.ledger.schema.audit import audit
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.erasure import tombstones
from triaxis.ledger.schema.memories import lineage, memories, messages
from triaxis.ledger.schema.work import changes, cursors
from triaxis.ledger.tombstones import key_of

REBUILT = frozenset({"vectors", "postings"})
"""Tables that background work fills again, with the receiving store's embedder."""
OF_THE_STORE = frozenset({"store_info", "owners", "jobs", "graph_copies"})
"""Tables that say nothing about a user."""
OF_FRAMEWORKS = ("checkpoint", "item")
"""How the names of tables begin whose rows are keyed by an app's own names, which may be another user's."""

FIRST = (messages, lineage)
"""These lead an export, in this order, so that a reader knows what each later row rests on."""

_REBUILDING_STEPS = ("embed", "index_terms", "index_vectors", "sync_graph")
_WORTH_KEEPING = {changes: changes.c.kind != Change.EMBEDDED, cursors: cursors.c.step.not_in(_REBUILDING_STEPS)}


def exported_tables() -> list[Table]:
    """Return the tables that make up a user's memory, in the order of an export."""
    owned = (table for table in metadata.sorted_tables if "owner" in table.c and table not in FIRST)
    return [*FIRST, *(table for table in owned if table.name not in REBUILT | OF_THE_STORE)]


def read_rows(connection: Connection, owner: int, table: Table) -> Iterator[Mapping[Any, Any]]:
    """Yield an owner's rows, less those that only say what was rebuilt."""
    query = select(table).where(table.c.owner == owner).order_by(*table.primary_key)
    if table in _WORTH_KEEPING:
        query = query.where(_WORTH_KEEPING[table])
    yield from connection.execute(query.execution_options(yield_per=1000)).mappings()


def archived_contents(connection: Connection, owner: int) -> set[tuple[str, str, bytes]]:
    """Return the session, id and digest of each of an owner's messages."""
    query = select(messages.c.session, messages.c.id, messages.c.digest).where(messages.c.owner == owner)
    return {(row.session, row.id, row.digest) for row in connection.execute(query)}


def replace_rows(
    connection: Connection, head: Head, batches: Iterable[tuple[str, Sequence[dict[str, Any]]]], sequence: int
) -> None:
    """Give an owner who has no messages these rows, with their numbers. The owner's audit log and tombstones stay."""
    owner = head.owner
    buried = list(read_rows(connection, owner, tombstones))
    audited = connection.scalar(select(func.max(audit.c.number)).where(audit.c.owner == owner)) or 0
    for table in (*exported_tables(), *(metadata.tables[name] for name in REBUILT)):
        if table is not audit:
            connection.execute(delete(table).where(table.c.owner == owner))
    for name, rows in batches:
        table = metadata.tables[name]
        for row in rows:
            row |= {"owner": owner} | ({"number": row["number"] + audited} if table is audit else {})
        try:
            connection.execute(insert(table), rows)
        except IntegrityError:
            raise InvalidInputError(f"The export holds a row of {name} twice.") from None
    sequence = _bury_again(connection, owner, buried, max(sequence, head.sequence))
    connection.execute(update(owners).where(owners.c.key == owner).values(sequence=sequence, epoch=head.epoch + 1))
    discard_copy(connection, owner)


def _bury_again(connection: Connection, owner: int, buried: list[Mapping[Any, Any]], sequence: int) -> int:
    """Put back, under fresh numbers, the tombstones of messages that the new rows do not speak of."""
    if not buried:
        return sequence
    known = {(key_of(session), key_of(id)) for session, id, _ in archived_contents(connection, owner)}
    known |= {(row["session"], row["id"]) for row in read_rows(connection, owner, tombstones)}
    if kept := [row for row in buried if (row["session"], row["id"]) not in known]:
        connection.execute(insert(tombstones), [{**row, "number": n} for n, row in enumerate(kept, sequence + 1)])
    return sequence + len(kept)


def last_messages(connection: Connection, owner: int, count: int) -> list[MessageRow]:
    """Return the messages that an owner's archive ends with, oldest first."""
    query = select(*(messages.c[name] for name in MessageRow._fields)).where(messages.c.owner == owner)
    return sorted(map(MessageRow._make, connection.execute(query.order_by(messages.c.number.desc()).limit(count))))


def pinned_inferences(connection: Connection, owner: int) -> set[int]:
    """Return the inferences that are in an owner's profile."""
    column = memories.c
    return set(
        connection.scalars(select(column.number).where(column.owner == owner, column.kind == INFERENCE, column.pinned))
    )
