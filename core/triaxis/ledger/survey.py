"""One query that says which steps have something to read for an owner."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, func, literal_column, null, select, union_all

from triaxis.ledger.owners import Head
from triaxis.ledger.rows import Change
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.work import changes, cursors, jobs

_ZERO, _ONE = literal_column("0", owners.c.sequence.type), literal_column("1", owners.c.sequence.type)


class Place(NamedTuple):
    """Where a step stands in an owner's change log."""

    cursor: int
    has_any: bool
    has_enough: bool
    """Whether as many changes wait as the step has patience for."""


class Survey(NamedTuple):
    """An owner's work at one moment."""

    head: Head
    requests: int
    is_due: bool
    places: dict[str, Place]


class Surveyor:
    """The query for a set of steps, each given as the kinds that it listens to and its patience."""

    def __init__(self, steps: Mapping[str, tuple[Collection[Change], int]]) -> None:
        self._names = list(steps)
        due = jobs.c.due_at.is_not(None)
        job = select(-_ONE, owners.c.sequence, owners.c.epoch, jobs.c.requests, due).where(
            owners.c.key == bindparam("owner"), jobs.c.owner == owners.c.key
        )
        places = (_place(index, name, *steps[name]) for index, name in enumerate(steps))
        self._query = union_all(job, *places)

    def __call__(self, connection: Connection, owner: int) -> Survey:
        """Survey one owner."""
        job, *rows = sorted(map(tuple, connection.execute(self._query, {"owner": owner}).all()))
        places = {self._names[row[0]]: Place(row[1], row[2] is not None, row[3] is not None) for row in rows}
        return Survey(Head(owner, job[1], job[2]), job[3], bool(job[4]), places)


def _place(index: int, step: str, kinds: Collection[Change], patience: int) -> Select[Any, Any, Any, Any, Any]:
    # The numbers and kinds are written out, since binding some hundred values would cost more than the query.
    cursor = func.coalesce(cursors.c.sequence, _ZERO)
    unread = (
        select(changes.c.sequence)
        .where(changes.c.owner == owners.c.key, changes.c.sequence > cursor)
        .where(changes.c.kind.in_([literal_column(f"'{Change(kind)}'") for kind in kinds]))
        .order_by(changes.c.sequence)
        .limit(_ONE)
    )
    first, last = (unread.offset(literal_column(f"{skip:d}")).scalar_subquery() for skip in (0, max(patience - 1, 0)))
    return (
        select(literal_column(f"{index:d}"), cursor, first, last, null())
        .select_from(owners.outerjoin(cursors, (cursors.c.owner == owners.c.key) & (cursors.c.step == step)))
        .where(owners.c.key == bindparam("owner"))
    )
