"""Connections and transactions on the ledger's database."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import not_
from pathlib import Path
from threading import Lock
from typing import TypeVar

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import ConnectionPoolEntry
from tenacity import Retrying, retry_if_exception, retry_if_result, stop_after_delay, wait_random

from triaxis.errors import StorageError
from triaxis.ledger.info import write_info
from triaxis.ledger.migrations import is_current, upgrade
from triaxis.ledger.pages import MOST_PAGES, Pages
from triaxis.ledger.rows import new_id

T = TypeVar("T")

FILE_NAME = "ledger.sqlite3"
_PARAMETERS_PER_STATEMENT = 5000
# A scrub holds up writers while it waits for readers, so it waits in short spells.
_SPELL_SECONDS = 0.25


class Database:
    """An SQLite ledger in a folder, created or upgraded when it is opened."""

    def __init__(self, folder: Path, *, lock_seconds: float) -> None:
        self.folder = folder
        self._lock_seconds = lock_seconds
        # SQLite makes waiting writers poll; a lock lets this process's threads queue instead.
        self._turn_to_write = Lock()
        self._closed = False
        file = self._create_file()
        self._pages: Pages | None = Pages.of(file)
        self._engine = create_engine(
            URL.create("sqlite", database=str(file)),
            isolation_level="AUTOCOMMIT",
            connect_args={"timeout": lock_seconds},
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", self._configure)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Lend a connection on which each statement sees all that was committed before it."""
        if self._closed:
            raise StorageError(f"The store at {self.folder} is closed.")
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise StorageError(f"The store at {self.folder} cannot be used: {error.orig}") from error

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Lend a connection on which all statements see the same moment."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self, *, undo: bool = False) -> Iterator[Connection]:
        """Run a transaction, which is on disk when the block ends, or with `undo` is dropped. They do not nest."""
        if not self._turn_to_write.acquire(timeout=self._lock_seconds):
            raise StorageError(f"The store at {self.folder} was busy for {self._lock_seconds:g} seconds.")
        try:
            with self._transaction("BEGIN IMMEDIATE", "ROLLBACK" if undo else "COMMIT") as connection:
                yield connection
        finally:
            self._turn_to_write.release()

    def scrub(self, seconds: float) -> bool:
        """Clear all that was deleted from the files, and say whether readers of older data let go in time."""
        deadline = time.monotonic() + seconds
        for stage in (self._zero_gaps, partial(self._checkpoint, "TRUNCATE")):
            while not stage():
                if time.monotonic() > deadline:
                    return False
                time.sleep(_SPELL_SECONDS)
        return True

    def close(self) -> None:
        """Release every connection."""
        self._closed = True
        self._engine.dispose()
        self._pages = None

    def _zero_gaps(self) -> bool:
        with self.write() as connection:
            spell = Retrying(
                retry=retry_if_result(not_),
                stop=stop_after_delay(_SPELL_SECONDS),
                wait=wait_random(0, 0.005),
                retry_error_callback=lambda _: False,
            )
            if not (pages := self._pages) or not spell(self._checkpoint, "PASSIVE"):
                return False
            size, count = (connection.exec_driver_sql(f"PRAGMA page_{name}").scalar_one() for name in ("size", "count"))
            if count >= MOST_PAGES:
                raise StorageError(f"The store at {self.folder} is too large to clear in place; run VACUUM on it.")
            try:
                pages.zero_gaps(size)
            except OSError as error:
                raise StorageError(f"The store at {self.folder} cannot be cleared: {error.strerror}.") from error
            # A cached page would bring its gap back. This empties our cache, and a commit empties all others.
            connection.exec_driver_sql("PRAGMA shrink_memory")
            write_info(connection, "page_caches", new_id())
        return True

    def _checkpoint(self, mode: str) -> bool:
        """Copy the write-ahead log to the file, and say whether all of it was."""
        with self.read() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={_SPELL_SECONDS * 1000:.0f}")
            try:
                busy, frames, copied = connection.exec_driver_sql(f"PRAGMA wal_checkpoint({mode})").one()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={self._lock_seconds * 1000:.0f}")
        return bool(not busy and frames == copied)

    @contextmanager
    def _transaction(self, begin: str, end: str = "COMMIT") -> Iterator[Connection]:
        # The pool rolls back a connection that comes back without the commit.
        with self.read() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.exec_driver_sql(end)

    def _create_file(self) -> Path:
        file = self.folder / FILE_NAME
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing any descriptor of a live database drops this process's locks on it, so never reopen it.
            if not file.exists():
                file.touch(mode=0o600)
        except OSError as error:
            raise StorageError(f"Cannot keep a store in the folder {self.folder}: {error.strerror}.") from error
        return file

    def _configure(self, connection: sqlite3.Connection, record: ConnectionPoolEntry) -> None:
        record.info["pages"] = self._pages  # so that its descriptor outlives every connection
        # SQLite does not wait for its turn to switch a new file to WAL.
        Retrying(
            retry=retry_if_exception(lambda error: getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY),
            stop=stop_after_delay(self._lock_seconds),
            wait=wait_random(0, 0.05),
            reraise=True,
        )(connection.execute, "PRAGMA journal_mode=WAL")
        connection.executescript("PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY;")

    def _migrate(self) -> None:
        with self.read() as connection:
            if is_current(connection):
                return
        with self.write() as connection:
            upgrade(connection)


def in_chunks(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split values for `IN (...)`, since databases limit a statement's parameters."""
    for start in range(0, len(values), _PARAMETERS_PER_STATEMENT):
        yield values[start : start + _PARAMETERS_PER_STATEMENT]
