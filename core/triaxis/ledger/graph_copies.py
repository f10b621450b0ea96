"""The ledger's record of what the graph server should hold."""

from sqlalchemy import Connection, delete, insert, select, update

from triaxis.ledger.info import read_info, write_info
from triaxis.ledger.locks import lock_owner, lock_store
from triaxis.ledger.queue import enqueue, restart_steps
from triaxis.ledger.rows import new_id
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.graph import graph_copies
from triaxis.ledger.schema.work import cursors

STEP = "sync_graph"
WHOLE_STORE = 0
"""The owner whose empty copy shows that the server is the one that was fed, and has not been wiped."""
STORE_ID = "graph_store"

_copy = graph_copies.c


def ensure_store_id(connection: Connection) -> str:
    """Return the id that keeps this store apart from others on a graph server, within a write transaction."""
    if not (store := read_info(connection, STORE_ID)):
        write_info(connection, STORE_ID, store := new_id())
    return store


def owner_name(connection: Connection, owner: int) -> str:
    """Return an owner's user id."""
    name: str = connection.execute(select(owners.c.name).where(owners.c.key == owner)).scalar_one()
    return name


def read_stamp(connection: Connection, owner: int) -> str | None:
    """Return the stamp that an owner's copy should bear, or `None` if there is no good copy."""
    stamp: str | None = connection.scalar(select(_copy.stamp).where(_copy.owner == owner))
    return stamp


def advance_stamp(connection: Connection, owner: int, expected: str, stamp: str) -> None:
    """Record a write to the server. If the copy was replaced meanwhile, it may lack that write, and is discarded."""
    advanced = update(graph_copies).where(_copy.owner == owner, _copy.stamp == expected).values(stamp=stamp)
    if not connection.execute(advanced).rowcount:
        discard_copy(connection, owner)


def start_copy(connection: Connection, owner: int, stamp: str) -> None:
    """Record that an owner's copy is empty, and queue its filling."""
    _set_stamp(connection, owner, stamp)
    connection.execute(delete(cursors).where(cursors.c.owner == owner, cursors.c.step == STEP))
    enqueue(connection, owner)


def discard_copy(connection: Connection, owner: int) -> None:
    """Queue the replacement of an owner's copy. The order stands until a server has carried it out."""
    _set_stamp(connection, owner, None)
    enqueue(connection, owner)


def discard_all_copies(connection: Connection) -> None:
    """Order the replacement of every copy."""
    lock_store(connection)
    connection.execute(update(graph_copies).values(stamp=None))
    restart_steps(connection, [STEP])


def discarded_copies(connection: Connection) -> list[int]:
    """Return the owners whose copies have yet to be dropped from the server."""
    return list(connection.scalars(select(_copy.owner).where(_copy.stamp.is_(None))))


def _set_stamp(connection: Connection, owner: int, stamp: str | None) -> None:
    if owner == WHOLE_STORE:
        lock_store(connection)
    else:
        lock_owner(connection, owner)
    connection.execute(delete(graph_copies).where(_copy.owner == owner))
    connection.execute(insert(graph_copies).values(owner=owner, stamp=stamp))
