"""What keeps write transactions apart on a server, where many run at once.

Each lock lasts until its transaction ends. These functions do nothing outside a write, and nothing on SQLite, whose
one writer holds everything. To rule out deadlocks, take them in this order: the store, owners by key, threads by
name, namespaces, then the store's info.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from zlib import crc32

from sqlalchemy import Connection, bindparam, select, text

from triaxis.ledger.schema.base import owners

_HELD = "triaxis.locks"
_STORE = "store"
_EXCLUSIVE = text("SELECT pg_advisory_xact_lock(:store, key) FROM unnest(CAST(:keys AS integer[])) AS key")
_SHARED = text("SELECT pg_advisory_xact_lock_shared(:store, :key)")
_OWNER = select(owners.c.key).where(owners.c.key == bindparam("key")).with_for_update()


@dataclass
class _Held:
    store: int
    owners: set[int] = field(default_factory=set)


@contextmanager
def locking(connection: Connection, schema: str) -> Iterator[None]:
    """Make the locks work within a write transaction."""
    info = connection.info
    info[_HELD] = _Held(_key(schema))
    try:
        yield
    finally:
        info.pop(_HELD, None)


def needs_locks(connection: Connection) -> bool:
    """Say whether this is a write transaction that others may be running beside."""
    return _HELD in connection.info


def lock_owner(connection: Connection, owner: int) -> bool:
    """Wait until no other transaction writes for an owner. Say whether what was read of them before may be stale."""
    held: _Held | None = connection.info.get(_HELD)
    if held is None or owner in held.owners:
        return False
    if not held.owners:
        connection.execute(_SHARED, {"store": held.store, "key": _key(_STORE)})
    connection.execute(_OWNER, {"key": owner})
    held.owners.add(owner)
    return True


def lock_store(connection: Connection) -> None:
    """Wait until no other transaction writes for any owner. Whatever changes all owners' rows does this first."""
    lock_names(connection, [_STORE])


def lock_names(connection: Connection, names: Iterable[str]) -> bool:
    """Lock things that may have no row yet. Say whether what was read of them before may be stale."""
    held: _Held | None = connection.info.get(_HELD)
    if held:
        connection.execute(_EXCLUSIVE, {"store": held.store, "keys": sorted(set(map(_key, names)))})
    return held is not None


def _key(name: str) -> int:
    return crc32(name.encode()) >> 1
