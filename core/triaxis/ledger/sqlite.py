"""The ledger in a folder, where one writer works at a time."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import not_
from pathlib import Path
from threading import Lock, get_ident

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import ConnectionPoolEntry
from tenacity import Retrying, retry_if_exception, retry_if_result, stop_after_delay, wait_random

from triaxis.errors import StorageError
from triaxis.ledger.database import FILE_NAME, Database
from triaxis.ledger.info import write_info
from triaxis.ledger.pages import MOST_PAGES, Pages
from triaxis.ledger.rows import new_id

# A scrub holds up writers while it waits for readers, so it waits in short spells.
_SPELL_SECONDS = 0.25


class SqliteDatabase(Database):
    """An SQLite file in a folder."""

    _BEGIN_SNAPSHOT = "BEGIN"

    def __init__(self, folder: Path, *, lock_seconds: float) -> None:
        self.folder = folder
        # SQLite makes waiting writers poll; a lock lets this process's threads queue instead.
        self._turn_to_write = Lock()
        self._is_forking = False
        file = _create_file(folder)
        self._pages: Pages | None = Pages.of(file)
        engine = create_engine(
            URL.create("sqlite", database=str(file)),
            isolation_level="AUTOCOMMIT",
            connect_args={"timeout": lock_seconds},
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(engine, "connect", self._configure)
        super().__init__(str(folder), engine, lock_seconds=lock_seconds)

    @contextmanager
    def write(self, *, undo: bool = False) -> Iterator[Connection]:
        if not self._turn_to_write.acquire(timeout=self._lock_seconds):
            raise self._busy()
        try:
            with self._transaction("BEGIN IMMEDIATE", undo=undo) as connection:
                yield connection
        finally:
            self._turn_to_write.release()

    def scrub(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        for stage in (self._zero_gaps, partial(self._checkpoint, "TRUNCATE")):
            while not stage():
                if time.monotonic() > deadline:
                    return False
                time.sleep(_SPELL_SECONDS)
        return True

    @contextmanager
    def forking(self) -> Iterator[None]:
        """Close every connection first. A child's SQLite would count on file locks that it does not inherit."""
        with self._lending:
            self._is_forking = True
            try:
                self._lending.wait_for(lambda: self._loans.keys() <= {get_ident()}, self._lock_seconds)
                self._engine.dispose()
                yield
            finally:
                self._is_forking = False
                self._lending.notify_all()

    def after_fork(self) -> None:
        if self._loans:
            self._refusal = "was in the middle of a call when this process was forked, so only the parent may use it"
        self._turn_to_write = Lock()
        super().after_fork()

    def close(self) -> None:
        super().close()
        self._pages = None

    def _wait_to_lend(self) -> None:
        # Only for a spell, since a thread that the fork waits for may itself be waiting for this one.
        if self._is_forking:
            self._lending.wait_for(lambda: not self._is_forking, _SPELL_SECONDS)

    def _explain(self, error: DBAPIError) -> StorageError:
        return StorageError(f"The store at {self.name} cannot be used: {error.orig}")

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
                raise StorageError(f"The store at {self.name} is too large to clear in place; run VACUUM on it.")
            try:
                pages.zero_gaps(size)
            except OSError as error:
                raise StorageError(f"The store at {self.name} cannot be cleared: {error.strerror}.") from error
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


def _create_file(folder: Path) -> Path:
    file = folder / FILE_NAME
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of a live database drops this process's locks on it, so never reopen it.
        if not file.exists():
            file.touch(mode=0o600)
    except OSError as error:
        raise StorageError(f"Cannot keep a store in the folder {folder}: {error.strerror}.") from error
    return file
