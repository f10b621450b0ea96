"""The ledger in a schema of a PostgreSQL database, where different owners' writers work side by side."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from sqlalchemy import URL, Column, Connection, String, create_engine, event, make_url, text
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler
from sqlalchemy.exc import ArgumentError, DBAPIError

from triaxis.errors import ConfigurationError, InvalidInputError, LimitError, StorageError, TriaxisError
from triaxis.ledger.database import Database
from triaxis.ledger.locks import locking

_SCHEMA = re.compile(r"(?!pg_)[a-z_][a-z0-9_]{0,62}")
# A thread that has a connection never waits for another, or all might wait for each other. It needs at most this many.
_MOST_PER_THREAD = 3
# The URL may override these. With them, a server that has vanished is given up on within a minute.
_CONNECTION = {
    "application_name": "triaxis",
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "50000",
}
_SESSION = """
SELECT set_config('search_path', %s, false), set_config('lock_timeout', %s, false), set_config('jit', 'off', false),
    -- A host that vanishes in a transaction must not keep its locks for hours.
    set_config('tcp_keepalives_idle', '20', false), set_config('tcp_keepalives_interval', '10', false),
    set_config('tcp_keepalives_count', '3', false),
    -- A write that returned is durable, whatever the server's default.
    set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)
"""


class PostgresDatabase(Database):
    """The schema that a URL names with `?schema=`, by default `triaxis`."""

    residue = (
        "PostgreSQL no longer serves the rows, but keeps their bytes in its files and statistics until "
        "`VACUUM (FULL, ANALYZE)`, and in its log, replicas and backups until those expire."
    )
    _BEGIN_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, place: str, *, lock_seconds: float, connections: int, create: bool) -> None:
        url, self._schema = _read_url(place)
        self._passwords = [word for word in (url.password, *url.normalized_query.get("password", ())) if word]
        self._most_threads = connections
        self._may_create = create
        self._opened: WeakSet[psycopg.Connection[Any]] = WeakSet()
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**_CONNECTION, **url.query, "client_encoding": "utf8"}),
            isolation_level="AUTOCOMMIT",
            pool_size=connections,
            max_overflow=connections * (_MOST_PER_THREAD - 1),
            pool_pre_ping=True,
            pool_use_lifo=True,
            hide_parameters=True,
            use_native_hstore=False,
        )
        engine.dialect.ddl_compiler = _ByteOrder
        event.listen(engine, "connect", self._configure)
        shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database, {"schema": self._schema})
        super().__init__(str(shown), engine, lock_seconds=lock_seconds)

    @contextmanager
    def write(self, *, undo: bool = False) -> Iterator[Connection]:
        # At this level a statement that follows a lock sees all that the lock's last holder wrote.
        with (
            self._transaction("BEGIN ISOLATION LEVEL READ COMMITTED", undo=undo) as connection,
            locking(connection, self._schema),
        ):
            yield connection

    def scrub(self, seconds: float) -> bool:
        """Do nothing: the files are the server's, as `residue` says."""
        return True

    def after_fork(self) -> None:
        # Without a goodbye, which would end the parent's sessions. Left open, they would outlive the parent.
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            for connection in self._opened:
                with suppress(psycopg.Error):
                    os.dup2(nothing.fileno(), connection.fileno(), inheritable=False)
        self._opened = WeakSet()
        super().after_fork()

    def _wait_to_lend(self) -> None:
        if not self._lending.wait_for(lambda: len(self._loans) < self._most_threads, self._lock_seconds):
            raise self._busy()

    def _explain(self, error: DBAPIError) -> TriaxisError:
        cause = error.orig
        if isinstance(cause, psycopg.errors.LockNotAvailable):
            return self._busy()
        if isinstance(cause, psycopg.errors.ProgramLimitExceeded):
            return LimitError("A key, namespace or id is too long for PostgreSQL, which indexes up to 2,600 bytes.")
        # The lines after the first may quote a row.
        problem = str(cause).partition("\n")[0]
        if isinstance(cause, psycopg.DataError) and cause.sqlstate is None:
            return InvalidInputError(problem)
        for password in self._passwords:
            problem = problem.replace(password, "***")
        return StorageError(f"The store at {self.name} cannot be used: {problem}")

    def _configure(self, connection: psycopg.Connection[Any], _: object) -> None:
        self._opened.add(connection)
        connection.adapters.register_loader("numeric", _PlainNumber)
        connection.execute(_SESSION, [f'"{self._schema}"', f"{max(self._lock_seconds * 1000, 1):.0f}"])

    def _upgrade(self, connection: Connection) -> None:
        if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise ConfigurationError(f"The database of {self.name} has the encoding {encoding}, and needs UTF8.")
        # Asked first, since a role that was given a schema need not have the right to create one.
        if not connection.scalar(text("SELECT 1 FROM pg_namespace WHERE nspname = :name"), {"name": self._schema}):
            if not self._may_create:
                raise StorageError(f"There is no store at {self.name}.")
            connection.exec_driver_sql(f'CREATE SCHEMA "{self._schema}"')
        super()._upgrade(connection)


class _ByteOrder(PGDDLCompiler):
    """Makes text sort as it does in SQLite and Python, whatever the server's locale."""

    def get_column_specification(self, column: Column[Any], **options: Any) -> str:
        plain: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        return f'{plain} COLLATE "C"' if isinstance(column.type, String) else plain


class _PlainNumber(Loader):
    """Reads sums and averages as SQLite gives them, not as `Decimal`s."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return float(digits) if b"." in digits else int(digits)


def _read_url(place: str) -> tuple[URL, str]:
    url = None
    # After a stray @, part of the password would be read as the host, and shown in errors.
    if place.count("@") <= 1:
        with suppress(ArgumentError, ValueError):
            url = make_url(place)
    if url is None:
        raise ConfigurationError("The PostgreSQL URL cannot be read. Percent-encode its password: %40 for @.")
    schema = url.query.get("schema", "triaxis")
    if not isinstance(schema, str) or not _SCHEMA.fullmatch(schema):
        raise ConfigurationError("The URL's schema must be up to 63 lower-case letters, digits and underscores.")
    return url.difference_update_query(["schema"]), schema
