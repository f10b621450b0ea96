"""Work that a turn had to leave: to be retried after a pause, done by another process, or looked at by a person."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from triaxis.ledger import queue
from triaxis.ledger.locks import lock_owner
from triaxis.ledger.schema.work import holdups

WHOLE_STEP = 0
"""In place of a change's sequence: all that the step has yet to read."""


class Holdup(NamedTuple):
    """A row of `holdups`."""

    step: str
    sequence: int
    since: int
    retry_at: int | None
    attempts: int = 0
    faults: int = 0
    error: str | None = None


_row = holdups.c
_OF_OWNER = select(*(_row[name] for name in Holdup._fields)).where(_row.owner == bindparam("owner"))
_IS_READY = (_row.sequence == WHOLE_STEP) & (_row.retry_at <= bindparam("now"))
_READY_STEPS = select(_row.step).where(_IS_READY).distinct()


def read_holdups(connection: Connection, owner: int) -> list[Holdup]:
    """Return an owner's holdups."""
    return [Holdup(*row) for row in connection.execute(_OF_OWNER, {"owner": owner})]


def write_holdup(connection: Connection, owner: int, holdup: Holdup) -> None:
    """Store a holdup, in place of the last one for the same work."""
    drop_holdup(connection, owner, holdup.step, holdup.sequence)
    connection.execute(insert(holdups), {"owner": owner, **holdup._asdict()})


def drop_holdup(connection: Connection, owner: int, step: str, sequence: int) -> bool:
    """Delete a holdup, and say whether it was there."""
    same = delete(holdups).where(_row.owner == owner, _row.step == step, _row.sequence == sequence)
    return bool(connection.execute(same).rowcount)


def ready_steps(connection: Connection) -> list[str]:
    """Return the steps that have held-up work whose pause is over."""
    return list(connection.scalars(_READY_STEPS, {"now": queue.now()}))


def ready_owners(connection: Connection, step: str, limit: int) -> list[int]:
    """Return the owners whose work for a step has been ready longest."""
    ready = select(_row.owner).where(_IS_READY, _row.step == step).order_by(_row.retry_at).limit(limit)
    return list(connection.scalars(ready, {"now": queue.now()}))


def held_up_owners(connection: Connection) -> list[int]:
    """Return the owners who have a holdup."""
    return list(connection.scalars(select(_row.owner).distinct().order_by(_row.owner)))


def start_afresh(connection: Connection, owner: int) -> None:
    """Queue all of an owner's held-up work, as if it had never failed."""
    lock_owner(connection, owner)
    connection.execute(delete(holdups).where(_row.owner == owner, _row.sequence == WHOLE_STEP))
    connection.execute(update(holdups).where(_row.owner == owner).values(retry_at=0))
    queue.enqueue(connection, owner)
