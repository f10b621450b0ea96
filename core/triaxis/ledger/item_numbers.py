"""The one sequence that items' ids and versions come from."""

from sqlalchemy import Connection, func, select

from triaxis.ledger.info import read_info, write_info
from triaxis.ledger.locks import needs_locks
from triaxis.ledger.schema.items import items, namespaces

_COUNTER = "item_sequence"
# Writers of a counter in a row would have to take turns. Those of a server's sequence do not.
_SEQUENCE = func.pg_get_serial_sequence(items.name, items.c.id.name)


def draw(connection: Connection, count: int) -> list[int]:
    """Return rising numbers that were never given out, within a write transaction."""
    if needs_locks(connection):
        return sorted(connection.scalars(select(func.nextval(_SEQUENCE)).select_from(func.generate_series(1, count))))
    last = int(read_info(connection, _COUNTER) or 0)
    write_info(connection, _COUNTER, str(last + count))
    return list(range(last + 1, last + count + 1))


def resume(connection: Connection) -> None:
    """Go on from the highest number in a store that was just copied."""
    if last := connection.scalar(select(func.max(namespaces.c.version))):
        if needs_locks(connection):
            connection.execute(select(func.setval(_SEQUENCE, last)))
        else:
            write_info(connection, _COUNTER, str(last))
