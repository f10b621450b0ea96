"""The queue of background work: one job for each owner, and each step's place in the change log."""

import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, or_, select, update

from triaxis.ledger.owners import Head
from triaxis.ledger.rows import Change
from triaxis.ledger.schema.work import changes, cursors, jobs
from triaxis.model.times import SECOND

_LEASE = 30 * SECOND
_LONGEST_BACKOFF = 600 * SECOND

_ENQUEUE = update(jobs).where(
    jobs.c.owner == bindparam("of"), or_(jobs.c.due_at.is_(None), jobs.c.due_at > bindparam("now"))
)
_CURSORS = select(cursors.c.step, cursors.c.sequence).where(cursors.c.owner == bindparam("owner"))
_CHANGES = (
    select(changes.c.sequence, changes.c.kind, changes.c.number)
    .where(changes.c.owner == bindparam("owner"), changes.c.sequence.between(bindparam("first"), bindparam("last")))
    .order_by(changes.c.sequence)
)
_SOME_CHANGES = _CHANGES.where(changes.c.kind.in_(bindparam("kinds"))).limit(bindparam("limit"))


class Logged(NamedTuple):
    """An entry of the change log."""

    sequence: int
    kind: str
    number: int


def _now() -> int:
    # Leases and retries run on real time, whatever clock the memories are read by.
    return time.time_ns() // 1000


def changes_between(connection: Connection, owner: int, after: int, through: int) -> list[Logged]:
    """Return an owner's changes in order."""
    return [Logged(*row) for row in connection.execute(_CHANGES, {"owner": owner, "first": after + 1, "last": through})]


def next_changes(
    connection: Connection, owner: int, after: int, through: int, *, kinds: Collection[Change], limit: int
) -> list[Logged]:
    """Return the first few changes of some kinds."""
    values = {"owner": owner, "first": after + 1, "last": through, "kinds": list(kinds), "limit": limit}
    return [Logged(*row) for row in connection.execute(_SOME_CHANGES, values)]


def read_cursors(connection: Connection, owner: int) -> dict[str, int]:
    """Return how far each step has read. A step that never ran is absent."""
    return {row.step: row.sequence for row in connection.execute(_CURSORS, {"owner": owner})}


def move_cursor(connection: Connection, owner: int, step: str, sequence: int) -> None:
    """Record a step's progress, in the transaction that holds its results."""
    moved = update(cursors).where(cursors.c.owner == owner, cursors.c.step == step).values(sequence=sequence)
    if not connection.execute(moved).rowcount:
        connection.execute(insert(cursors).values(owner=owner, step=step, sequence=sequence))


def unread_changes(connection: Connection, head: Head, step: str, kind: Change) -> list[int]:
    """Return the memories with a change of this kind that a step has yet to read."""
    after = read_cursors(connection, head.owner).get(step, 0)
    found = next_changes(connection, head.owner, after, head.sequence, kinds=[kind], limit=head.sequence)
    return [change.number for change in found]


def restart_steps(connection: Connection, steps: Collection[str]) -> None:
    """Make steps read every owner's changes again."""
    connection.execute(delete(cursors).where(cursors.c.step.in_(steps)))
    connection.execute(update(jobs).values(due_at=_now(), attempts=0))


def enqueue(connection: Connection, owner: int) -> None:
    """Mark an owner as having work. A pause after a failure ends, or one broken step would delay all the others."""
    now = _now()
    connection.execute(_ENQUEUE, {"of": owner, "now": now, "due_at": now})


def due_owners(connection: Connection, limit: int) -> list[int]:
    """Return the owners whose work has waited longest and is held by nobody."""
    now = _now()
    due = select(jobs.c.owner).where(jobs.c.due_at <= now, jobs.c.held_until < now)
    return list(connection.scalars(due.order_by(jobs.c.due_at).limit(limit)))


def hold(connection: Connection, owner: int, holder: str) -> bool:
    """Take or renew the lease on a job. Leases only save effort: cursors are what keep work from counting twice."""
    now = _now()
    free = update(jobs).where(jobs.c.owner == owner, or_(jobs.c.holder == holder, jobs.c.held_until < now))
    return bool(connection.execute(free.values(holder=holder, held_until=now + _LEASE)).rowcount)


def release_all(connection: Connection, holder: str) -> None:
    """Give back whatever a holder that is shutting down still has."""
    connection.execute(update(jobs).where(jobs.c.due_at.is_not(None), jobs.c.holder == holder).values(held_until=0))


def release(connection: Connection, owner: int, holder: str, *, finished: bool, error: str | None) -> None:
    """Give a job back: done, due again behind the others, or to be retried after a growing pause."""
    held = (jobs.c.owner == owner) & (jobs.c.holder == holder)
    attempts = (connection.scalar(select(jobs.c.attempts).where(held)) or 0) + 1 if error else 0
    pause = min(SECOND * 2 ** min(attempts, 20), _LONGEST_BACKOFF) if error else 0
    due_at = None if finished and not error else _now() + pause
    connection.execute(
        update(jobs).where(held).values(due_at=due_at, holder=None, held_until=0, attempts=attempts, error=error)
    )
