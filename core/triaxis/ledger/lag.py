"""How far behind background work is, over the whole store."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select, union_all

from triaxis.ledger import queue
from triaxis.ledger.holdups import WHOLE_STEP
from triaxis.ledger.schema.work import changes, holdups, jobs
from triaxis.model.times import SECOND

_row = holdups.c
# A change that was erased since is no longer owed.
_IS_THERE = select(changes.c.number).where(changes.c.owner == _row.owner, changes.c.sequence == _row.sequence).exists()
IS_SET_ASIDE = _row.retry_at.is_(None) & ((_row.sequence == WHOLE_STEP) | _IS_THERE)
IS_WAITING = (_row.sequence == WHOLE_STEP) & _row.retry_at.is_not(None)


class Lag(NamedTuple):
    """The queue in three figures."""

    depth: int
    """How many owners have work that will be done unasked."""
    seconds: float
    """How long the oldest of it has waited."""
    set_aside: int


def read_lag(connection: Connection) -> Lag:
    """Measure the queue, in a time that depends only on how much is in it."""
    due = select(jobs.c.owner, jobs.c.due_at.label("since")).where(jobs.c.due_at.is_not(None))
    waiting = union_all(due, select(_row.owner, _row.since).where(IS_WAITING)).subquery()
    depth, since = connection.execute(select(func.count(waiting.c.owner.distinct()), func.min(waiting.c.since))).one()
    set_aside = connection.execute(select(func.count()).select_from(holdups).where(IS_SET_ASIDE)).scalar_one()
    return Lag(depth, 0.0 if since is None else max(queue.now() - since, 0) / SECOND, set_aside)
