"""What health checks read from the ledger, and what repairs delete from it."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select, update

from triaxis.ledger.database import in_chunks
from triaxis.ledger.lag import IS_SET_ASIDE, IS_WAITING, read_lag
from triaxis.ledger.postings import Posting
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.memories import memories, postings, vectors
from triaxis.ledger.schema.work import changes, holdups
from triaxis.model.health import QueueHealth, SetAside
from triaxis.model.times import from_micros

_LISTED = 100
_BYTES_PER_DIMENSION = 4
_held = holdups.c


def read_queue(connection: Connection) -> QueueHealth:
    """Describe the queue, and list what is set aside."""
    lag = read_lag(connection)
    failing = select(_held.step, func.max(_held.error)).where(IS_WAITING, _held.error.is_not(None)).group_by(_held.step)
    memory_id = (
        select(memories.c.id)
        .join(changes, (changes.c.owner == memories.c.owner) & (changes.c.number == memories.c.number))
        .where(changes.c.owner == _held.owner, changes.c.sequence == _held.sequence)
        .scalar_subquery()
    )
    listed = (
        select(owners.c.name.label("user_id"), memory_id.label("memory_id"), holdups)
        .where(IS_SET_ASIDE, owners.c.key == _held.owner)
        .order_by(_held.since)
        .limit(_LISTED)
    )
    return QueueHealth(
        depth=lag.depth,
        lag_seconds=lag.seconds,
        retrying=dict(connection.execute(failing).all()),
        set_aside_count=lag.set_aside,
        set_aside=[
            SetAside.model_validate({**row, "since": from_micros(row["since"])})
            for row in connection.execute(listed).mappings()
        ],
    )


def find_damage(connection: Connection) -> bool:
    """Say whether an SQLite file is corrupt. A database server looks after its own."""
    return connection.dialect.name == "sqlite" and connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok"


def vector_sizes(connection: Connection, owner: int) -> dict[int, float]:
    """Return the dimensions of each of an owner's vectors, by number."""
    sizes = select(vectors.c.number, func.length(vectors.c.vector)).where(vectors.c.owner == owner)
    return {number: size / _BYTES_PER_DIMENSION for number, size in connection.execute(sizes)}


def all_postings(connection: Connection, owner: int) -> set[Posting]:
    """Return an owner's stored postings."""
    columns = (postings.c[name] for name in ("term", "number", "count", "length"))
    return set(map(tuple, connection.execute(select(*columns).where(postings.c.owner == owner)).all()))


def drop_vectors(connection: Connection, owner: int, numbers: Sequence[int]) -> None:
    """Delete some vectors, and make the owner's caches start again."""
    for chunk in in_chunks(numbers):
        connection.execute(delete(vectors).where(vectors.c.owner == owner, vectors.c.number.in_(chunk)))
    connection.execute(update(owners).where(owners.c.key == owner).values(epoch=owners.c.epoch + 1))


def drop_postings(connection: Connection, owner: int) -> None:
    """Delete all of an owner's postings."""
    connection.execute(delete(postings).where(postings.c.owner == owner))


def set_aside_numbers(connection: Connection, owner: int, step: str) -> set[int]:
    """Return the memories that a step has passed over, and still owes."""
    same_change = (changes.c.owner == _held.owner) & (changes.c.sequence == _held.sequence)
    owed = select(changes.c.number).join(holdups, same_change).where(_held.owner == owner, _held.step == step)
    return set(connection.scalars(owed))
