"""Writing and reading the tombstones of erased messages."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from triaxis.ledger.database import in_chunks
from triaxis.ledger.rows import MessageRow
from triaxis.ledger.schema.erasure import tombstones


class Tombstone(NamedTuple):
    """An erased message's place, its id as `key_of` gives it, and its content as `mark_of` does."""

    number: int
    id: bytes
    mark: bytes


_OWN = select(*(tombstones.c[name] for name in Tombstone._fields)).where(tombstones.c.owner == bindparam("owner"))
_IN_SESSION = _OWN.where(tombstones.c.session == bindparam("session"))
_WITH_IDS = _OWN.where(tombstones.c.id.in_(bindparam("ids")))


def key_of(name: str) -> bytes:
    """Return what stands for a session's or a message's id, which may itself be telling."""
    return blake2b(name.encode(), digest_size=8).digest()


def mark_of(digest: bytes) -> bytes:
    """Return enough of a message's digest to tell it from its neighbours."""
    return digest[:2]


def write_tombstones(connection: Connection, owner: int, erased: Iterable[MessageRow]) -> None:
    """Record erased messages. One without a session cannot come back in a history, and needs none."""
    rows = [
        {"number": row.number, "session": key_of(row.session), "id": key_of(row.id), "mark": mark_of(row.digest)}
        for row in erased
        if row.session
    ]
    if rows:
        connection.execute(insert(tombstones).values(owner=owner), rows)


def session_tombstones(connection: Connection, owner: int, session: str) -> list[Tombstone]:
    """Return a session's tombstones."""
    return list(map(Tombstone._make, connection.execute(_IN_SESSION, {"owner": owner, "session": key_of(session)})))


def tombstones_with_ids(connection: Connection, owner: int, ids: Sequence[str]) -> list[Tombstone]:
    """Return the tombstones of the owner's messages with these ids, in any session."""
    return [
        Tombstone._make(row)
        for chunk in in_chunks(ids)
        for row in connection.execute(_WITH_IDS, {"owner": owner, "ids": list(map(key_of, chunk))})
    ]
