"""Opening the ledger at a place: a folder, or a PostgreSQL URL."""

import os
from importlib.util import find_spec
from pathlib import Path

from triaxis.errors import ConfigurationError, StorageError
from triaxis.ledger.database import FILE_NAME, Database
from triaxis.ledger.sqlite import SqliteDatabase
from triaxis.settings import Settings

_SCHEMES = ("postgresql://", "postgres://", "postgresql+psycopg://")


def is_server(place: object) -> bool:
    """Say whether a place is a PostgreSQL URL."""
    return isinstance(place, str) and place.startswith(_SCHEMES)


def open_database(place: object, settings: Settings, *, create: bool = True) -> Database:
    """Open a ledger, upgrading it if need be. Without `create`, one that is not there is an error."""
    if not is_server(place):
        folder = _folder(place)
        if not create and not (folder / FILE_NAME).is_file():
            raise StorageError(f"There is no store at {place}.")
        return SqliteDatabase(folder, lock_seconds=settings.lock_seconds)
    if not find_spec("psycopg"):
        raise ConfigurationError('A PostgreSQL store needs psycopg. Run: pip install "triaxis[postgres]"')
    from triaxis.ledger.postgres import PostgresDatabase

    return PostgresDatabase(
        str(place), lock_seconds=settings.lock_seconds, connections=settings.postgres_connections, create=create
    )


def _folder(place: object) -> Path:
    name = os.fspath(place) if isinstance(place, str | os.PathLike) else None
    # The place is not quoted: it may be a URL with a password, which `Path` leaves with one slash.
    if not isinstance(name, str) or not name.strip() or "\0" in name or name == ":memory:" or _is_url(name):
        raise ConfigurationError("A store's place must be the path of a folder, or a postgresql:// URL as a string.")
    return Path(name).expanduser().absolute()


def _is_url(name: str) -> bool:
    return "://" in name or name.startswith(tuple(scheme[:-1] for scheme in _SCHEMES))
