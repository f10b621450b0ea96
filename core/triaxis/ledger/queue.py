"""The queue of background work: one job for each owner, and each step's place in the change log."""

import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import BigInteger, Connection, bindparam, case, delete, func, insert, null, or_, select, update

from triaxis.ledger.owners import Head
from triaxis.ledger.rows import Change
from triaxis.ledger.schema.work import changes, cursors, jobs
from triaxis.model.times import SECOND

_NOW = bindparam("now", type_=BigInteger)
_REQUEST = update(jobs).values(due_at=func.coalesce(jobs.c.due_at, _NOW), requests=jobs.c.requests + 1)
_ENQUEUE = _REQUEST.where(jobs.c.owner == bindparam("of"))
_NEXT = select(jobs.c.owner).where(jobs.c.due_at <= _NOW, jobs.c.held_until < _NOW).order_by(jobs.c.due_at).limit(1)
_LEASE = update(jobs).values(holder=bindparam("by"), held_until=bindparam("until"))
_CLAIM = _LEASE.where(
    jobs.c.owner == _NEXT.with_for_update(skip_locked=True).correlate(None).scalar_subquery()
).returning(jobs.c.owner)
_HOLD = _LEASE.where(jobs.c.owner == bindparam("of"), or_(jobs.c.holder == bindparam("by"), jobs.c.held_until < _NOW))
_IS_HELD = (jobs.c.owner == bindparam("of")) & (jobs.c.holder == bindparam("by"))
_RENEW = _LEASE.where(_IS_HELD)
_RELEASE = (
    update(jobs)
    .where(_IS_HELD)
    .values(holder=None, held_until=0, due_at=case((jobs.c.requests == bindparam("served"), null()), else_=_NOW))
)

_CURSORS = select(cursors.c.step, cursors.c.sequence).where(cursors.c.owner == bindparam("owner"))
_MOVE = update(cursors).where(
    cursors.c.owner == bindparam("of"), cursors.c.step == bindparam("name"), cursors.c.sequence == bindparam("old")
)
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


def now() -> int:
    """Return the real time. Leases and retries run on it, whatever clock the memories are read by."""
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


def move_cursor(connection: Connection, owner: int, step: str, old: int, new: int) -> bool:
    """Record a step's progress, in the transaction that holds its results, unless the cursor has moved meanwhile."""
    if connection.execute(_MOVE, {"of": owner, "name": step, "old": old, "sequence": new}).rowcount:
        return True
    if old or step in read_cursors(connection, owner):
        return False
    connection.execute(insert(cursors), {"owner": owner, "step": step, "sequence": new})
    return True


def unread_changes(connection: Connection, head: Head, step: str, kind: Change) -> list[int]:
    """Return the memories with a change of this kind that a step has yet to read."""
    after = read_cursors(connection, head.owner).get(step, 0)
    found = next_changes(connection, head.owner, after, head.sequence, kinds=[kind], limit=head.sequence)
    return [change.number for change in found]


def restart_steps(connection: Connection, steps: Collection[str]) -> None:
    """Make steps read every owner's changes again."""
    connection.execute(delete(cursors).where(cursors.c.step.in_(steps)))
    connection.execute(_REQUEST, {"now": now()})


def enqueue(connection: Connection, owner: int) -> None:
    """Mark an owner as having work."""
    connection.execute(_ENQUEUE, {"of": owner, "now": now()})


def has_due_job(connection: Connection) -> bool:
    """Say whether `claim` is worth a write."""
    return connection.scalar(_NEXT, {"now": now()}) is not None


def claim(connection: Connection, holder: str, seconds: float) -> int | None:
    """Lease the job that has waited longest, passing over rows that others have locked, and return its owner."""
    owner: int | None = connection.scalar(_CLAIM, {"now": now(), **_lease(holder, seconds)})
    return owner


def hold(connection: Connection, owner: int, holder: str, seconds: float) -> bool:
    """Lease one owner's job if it is free. Leases only save effort: cursors keep work from counting twice."""
    return bool(connection.execute(_HOLD, {"of": owner, "now": now(), **_lease(holder, seconds)}).rowcount)


def renew(connection: Connection, owner: int, holder: str, seconds: float) -> None:
    """Make a lease end this long from now, if the holder still has it."""
    connection.execute(_RENEW, {"of": owner, **_lease(holder, seconds)})


def release(
    connection: Connection, owner: int, holder: str, *, served: int | None, attempts: int, error: str | None
) -> bool:
    """Give a job back, and say whether the holder still had it.

    It is done if `served` is the count of its requests, and otherwise due again behind the others.
    """
    values = {"of": owner, "by": holder, "now": now(), "served": served, "attempts": attempts, "error": error}
    return bool(connection.execute(_RELEASE, values).rowcount)


def _lease(holder: str, seconds: float) -> dict[str, object]:
    return {"by": holder, "until": now() + int(seconds * SECOND)}
