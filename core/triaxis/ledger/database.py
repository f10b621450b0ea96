"""Connections and transactions on the ledger's database, whichever it is."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from threading import Condition, get_ident
from typing import Any, ClassVar, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from triaxis.errors import StorageError, TriaxisError
from triaxis.ledger.locks import lock_store
from triaxis.ledger.migrations import is_current, upgrade

T = TypeVar("T")

FILE_NAME = "ledger.sqlite3"
_PARAMETERS_PER_STATEMENT = 5000


class Database(ABC):
    """A ledger, created or upgraded when it is opened."""

    folder: Path | None = None
    """Where its files are, unless it is on a server."""
    residue: ClassVar[str | None] = None
    """Where deleted data stays after `scrub`, if it does."""
    _BEGIN_SNAPSHOT: ClassVar[str]

    def __init__(self, name: str, engine: Engine, *, lock_seconds: float) -> None:
        self.name = name
        """Its place, as messages give it: with no password."""
        self._engine = engine
        self._lock_seconds = lock_seconds
        self._refusal: str | None = None
        self._lending = Condition()
        self._loans: Counter[int] = Counter()  # by thread
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Lend a connection on which each statement sees all that was committed before it."""
        if self._refusal:
            raise StorageError(f"The store at {self.name} {self._refusal}.")
        thread = get_ident()
        with self._lending:
            if thread not in self._loans:
                self._wait_to_lend()
            self._loans[thread] += 1
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            # Not chained, since a server's own message may quote the row.
            raise self._explain(error) from None
        finally:
            self._take_back(thread)

    def snapshot(self) -> AbstractContextManager[Connection]:
        """Lend a connection on which all statements see the same moment."""
        return self._transaction(self._BEGIN_SNAPSHOT)

    @abstractmethod
    def write(self, *, undo: bool = False) -> AbstractContextManager[Connection]:
        """Run a transaction, which is on disk when the block ends, or with `undo` is dropped. They do not nest.

        From the moment that it reads an owner's head, no other writes for that owner. See `triaxis.ledger.locks`.
        """

    @abstractmethod
    def scrub(self, seconds: float) -> bool:
        """Clear all that was deleted from the files, and say whether readers of older data let go in time."""

    @contextmanager
    def forking(self) -> Iterator[None]:
        """Keep the database fit to be inherited while the process forks."""
        yield

    def after_fork(self) -> None:
        """In a child, let go of the parent's connections and locks without disturbing the parent."""
        self._lending, self._loans = Condition(), Counter()
        self._engine.dispose(close=False)

    def close(self) -> None:
        """Release every connection."""
        self._refusal = "is closed"
        self._engine.dispose()

    @abstractmethod
    def _wait_to_lend(self) -> None:
        """Wait on `_lending` until a thread that has no connection may have one."""

    @abstractmethod
    def _explain(self, error: DBAPIError) -> TriaxisError:
        """Return a driver's error as one of ours."""

    def _take_back(self, thread: int) -> None:
        with self._lending:
            self._loans[thread] -= 1
            if self._loans[thread] <= 0:
                del self._loans[thread]
                self._lending.notify_all()

    def _busy(self) -> StorageError:
        return StorageError(f"The store at {self.name} was busy for {self._lock_seconds:g} seconds.")

    @contextmanager
    def _transaction(self, begin: str, *, undo: bool = False) -> Iterator[Connection]:
        # The pool rolls back a connection that comes back without the commit.
        with self.read() as connection:
            _tell_driver(connection, begin)
            yield connection
            _tell_driver(connection, "ROLLBACK" if undo else "COMMIT")

    def _migrate(self) -> None:
        with self.read() as connection:
            if is_current(connection):
                return
        with self.write() as connection:
            lock_store(connection)
            if not is_current(connection):
                self._upgrade(connection)

    def _upgrade(self, connection: Connection) -> None:
        upgrade(connection)


def _tell_driver(connection: Connection, statement: str) -> None:
    """Run a statement that has no parameters and no rows, for which SQLAlchemy would be most of the cost."""
    driver: Any = connection.connection.driver_connection
    try:
        driver.execute(statement)
    except connection.dialect.loaded_dbapi.Error as error:
        raise DBAPIError(statement, None, error) from None


def in_chunks(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split values for `IN (...)`, since databases limit a statement's parameters."""
    for start in range(0, len(values), _PARAMETERS_PER_STATEMENT):
        yield values[start : start + _PARAMETERS_PER_STATEMENT]
