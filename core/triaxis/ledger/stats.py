"""Listing users, and counting what they have."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, select

from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.memories import memories, messages, vectors
from triaxis.ledger.schema.work import jobs
from triaxis.model.times import optional_time
from triaxis.model.transfer import Stats

# An owner's row outlasts the erasure of all that they had.
_IS_USER = (owners.c.kind == "user") & select(messages.c.number).where(messages.c.owner == owners.c.key).exists()


def user_names(connection: Connection) -> list[str]:
    """Return the ids of the users who have memories, sorted."""
    return sorted(connection.scalars(select(owners.c.name).where(_IS_USER)))


def read_stats(connection: Connection, user_id: str | None) -> Stats:
    """Count one user's rows, or all users'."""
    keys = select(owners.c.key).where(_IS_USER, *([] if user_id is None else [owners.c.name == user_id]))
    keys = keys.correlate(None)

    def rows(table: Table, *columns: ColumnElement[Any]) -> Any:
        return select(*columns).select_from(table).where(table.c.owner.in_(keys))

    def count(query: Any) -> int:
        return connection.execute(select(func.count()).select_from(query.subquery())).scalar_one()

    at = messages.c.at
    total, first, last = connection.execute(rows(messages, func.count(), func.min(at), func.max(at))).one()
    by_layer = rows(memories, memories.c.layer, func.count()).group_by(memories.c.layer)
    layers = dict(connection.execute(by_layer).all())
    queued, failing = connection.execute(rows(jobs, func.count(jobs.c.due_at), func.count(jobs.c.error))).one()
    return Stats(
        users=count(keys),
        sessions=count(rows(messages, messages.c.owner, messages.c.session).where(messages.c.session != "").distinct()),
        messages=total,
        memories=sum(layers.values()),
        layers=layers,
        unembedded=sum(layers.values()) - count(rows(vectors, vectors.c.number)),
        queued=queued,
        failing=failing,
        first=optional_time(first),
        last=optional_time(last),
    )
