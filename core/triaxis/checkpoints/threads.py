"""Transactions on one thread, with a cache of its blobs that each transaction checks against the ledger."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock

from cachetools import LRUCache
from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, literal, select, update

from triaxis.checkpoints.blobs import Known, ThreadBlobs
from triaxis.checkpoints.removal import remove_checkpoints
from triaxis.checkpoints.statements import Query, upsert
from triaxis.errors import InvalidInputError
from triaxis.ledger.database import Database
from triaxis.ledger.schema.checkpoints import blobs, checkpoints, threads, transcripts, writes
from triaxis.model.checks import identifier

_CACHE_BYTES = 64 * 2**20
_CONTENTS = (blobs, checkpoints, writes, transcripts)
_BY_NAME = select(threads.c.key, threads.c.stamp).where(threads.c.name == bindparam("name"))
_FIND, _LOCK = Query(_BY_NAME), Query(_BY_NAME.with_for_update())


class Threads:
    """Opens threads by name."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: LRUCache[int, Known] = LRUCache(_CACHE_BYTES, lambda known: known.size)
        self._cache_lock = Lock()

    @contextmanager
    def read(self, name: str) -> Iterator[ThreadBlobs | None]:
        """Lend a thread as it is at one moment, or `None` if there is none."""
        with self._database.snapshot() as connection:
            row = _FIND.first(connection, _named(name))
            if row is None:
                yield None
                return
            known = self._recall(row.stamp)
            yield (thread := ThreadBlobs(connection, row.key, known))
        self._learn(row.stamp, known, thread)

    @contextmanager
    def write(self, name: str) -> Iterator[ThreadBlobs]:
        """Lend a thread to add to, creating it on first use."""
        with self._database.write() as connection:
            key, stamp = _ensure(connection, name)
            known = self._recall(stamp)
            yield (thread := ThreadBlobs(connection, key, known))
        self._learn(stamp, known, thread)

    def remove(self, connection: Connection, name: str, unwanted: ColumnElement[bool] | None = None) -> None:
        """Delete a thread's checkpoints that meet a condition, or else the whole thread, in a write transaction."""
        row = _LOCK.first(connection, _named(name))
        if row is None:
            return
        self.restamp(connection, name)
        if unwanted is not None:
            remove_checkpoints(ThreadBlobs(connection, row.key, Known()), unwanted)
            if _has_contents(connection, row.key):
                return
        for table in _CONTENTS:
            connection.execute(delete(table).where(table.c.thread == row.key))
        connection.execute(delete(threads).where(threads.c.key == row.key))

    def hold(self, connection: Connection, name: str) -> int | None:
        """Keep other writers from a thread until this write transaction ends, and return its key if it exists."""
        row = _LOCK.first(connection, _named(name))
        return int(row.key) if row else None

    def restamp(self, connection: Connection, name: str) -> None:
        """Make every cache read a thread afresh, in the write transaction that changes its blobs."""
        row = _LOCK.first(connection, _named(name))
        with self._cache_lock:
            self._known.pop(row.stamp, None)
        connection.execute(update(threads).where(threads.c.key == row.key).values(stamp=_new_stamp()))

    def copy(self, source: str, target: str) -> None:
        """Give a new thread its own copy of everything in another."""
        with self._database.write() as connection:
            row = _LOCK.first(connection, _named(source))
            if row is None:
                return
            key, _ = _ensure(connection, target)
            if _has_contents(connection, key):
                raise InvalidInputError("The target thread already has checkpoints. Delete it first.")
            for table in _CONTENTS:
                columns = [literal(key) if column.name == "thread" else column for column in table.columns]
                rows = select(*columns).where(table.c.thread == row.key)
                connection.execute(insert(table).from_select(table.columns.keys(), rows))

    def _recall(self, stamp: int) -> Known:
        with self._cache_lock:
            return self._known.get(stamp) or Known()

    def _learn(self, stamp: int, known: Known, thread: ThreadBlobs) -> None:
        if thread.found:
            with self._cache_lock, suppress(ValueError):  # A thread larger than the whole cache stays out of it.
                self._known.pop(stamp, None)
                known.learn(thread.found)
                self._known[stamp] = known


def _named(name: str) -> dict[str, str]:
    return {"name": identifier(name, "thread_id")}


def _new_stamp() -> int:
    return secrets.randbits(63)


def _ensure(connection: Connection, name: str) -> tuple[int, int]:
    while (row := _LOCK.first(connection, _named(name))) is None:
        create = upsert(connection.dialect.name, threads, replace=False)
        connection.execute(create, {"name": name, "stamp": _new_stamp()})
    return row.key, row.stamp


def _has_contents(connection: Connection, key: int) -> bool:
    return any(connection.scalar(select(select(t).where(t.c.thread == key).exists())) for t in (checkpoints, writes))
