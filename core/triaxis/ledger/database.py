"""Connections and transactions on the ledger's database."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TypeVar

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from triaxis.errors import StorageError
from triaxis.ledger.migrations import is_current, upgrade

T = TypeVar("T")

FILE_NAME = "ledger.sqlite3"
_PARAMETERS_PER_STATEMENT = 5000


class Database:
    """An SQLite ledger in a folder, created or upgraded when it is opened."""

    def __init__(self, folder: Path, *, lock_seconds: float) -> None:
        self.folder = folder
        self._lock_seconds = lock_seconds
        # SQLite makes waiting writers poll; a lock lets this process's threads queue instead.
        self._turn_to_write = Lock()
        self._closed = False
        self._engine = create_engine(
            URL.create("sqlite", database=str(self._create_file())),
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
    def write(self) -> Iterator[Connection]:
        """Run a transaction, which is on disk when the block ends. Transactions do not nest."""
        if not self._turn_to_write.acquire(timeout=self._lock_seconds):
            raise StorageError(f"The store at {self.folder} was busy for {self._lock_seconds:g} seconds.")
        try:
            with self._transaction("BEGIN IMMEDIATE") as connection:
                yield connection
        finally:
            self._turn_to_write.release()

    def close(self) -> None:
        """Release every connection."""
        self._closed = True
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        # The pool rolls back a connection that comes back without the commit.
        with self.read() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.exec_driver_sql("COMMIT")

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

    def _configure(self, connection: sqlite3.Connection, _record: object) -> None:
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
