"""Finding an owner, and where their sequence stands. A head that is read within a write stays true until it ends."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from triaxis.ledger.locks import lock_names, lock_owner
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.work import jobs

OwnerKind = Literal["user", "space"]


class Head(NamedTuple):
    """An owner at one moment. Two equal heads mean the same memories."""

    owner: int
    sequence: int
    epoch: int


_HEADS = select(owners.c.key, owners.c.sequence, owners.c.epoch)
_BY_NAME = _HEADS.where(owners.c.kind == bindparam("kind"), owners.c.name == bindparam("name"))
_BY_KEY = _HEADS.where(owners.c.key == bindparam("key"))


def find_head(connection: Connection, name: str, kind: OwnerKind = "user") -> Head | None:
    """Return an owner's head, or `None` if nothing was ever stored for them."""
    row = connection.execute(_BY_NAME, {"kind": kind, "name": name}).first()
    if row is None:
        return None
    return head_of(connection, row.key) if lock_owner(connection, row.key) else Head(*row)


def head_of(connection: Connection, owner: int) -> Head:
    """Return a known owner's present head."""
    lock_owner(connection, owner)
    return Head(*connection.execute(_BY_KEY, {"key": owner}).one())


def ensure_head(connection: Connection, name: str, kind: OwnerKind = "user") -> Head:
    """Return an owner's head within a write transaction, creating the owner on first use."""
    if head := find_head(connection, name, kind):
        return head
    if lock_names(connection, [f"{kind} {name}"]) and (head := find_head(connection, name, kind)):
        return head
    created = insert(owners).values(kind=kind, name=name, sequence=0, epoch=0).returning(owners.c.key)
    key = connection.execute(created).scalar_one()
    lock_owner(connection, key)
    connection.execute(insert(jobs).values(owner=key, held_until=0, attempts=0))
    return Head(key, 0, 0)


def all_owners(connection: Connection) -> list[int]:
    """Return every owner's key."""
    return list(connection.scalars(select(owners.c.key).order_by(owners.c.key)))
