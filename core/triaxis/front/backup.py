"""`backup` and `move`."""

import os
from contextlib import closing, suppress

from pydantic import BaseModel
from sqlalchemy import Connection

from triaxis.errors import InvalidInputError, StorageError
from triaxis.front.base import Front, async_twin
from triaxis.indexing import disown_index
from triaxis.ledger import copying
from triaxis.ledger.places import is_server, open_database
from triaxis.telemetry import span


class Copy(BaseModel, frozen=True):
    """A copy of a store, which was read back and found equal to the original."""

    place: str
    """Where it is, with no password."""
    rows: dict[str, int]
    """How many each table has."""


class Backups(Front):
    """Copies of the whole store."""

    def backup(self, place: str | os.PathLike[str]) -> Copy:
        """Copy the store as it is at one moment, while others go on reading and writing.

        The copy is a store: open it, or restore it by backing it up in turn. Its indexes are rebuilt when it is
        used. Later erasures do not reach it.

        Args:
            place: A folder or a PostgreSQL URL that holds no store, or an empty one.

        Raises:
            InvalidInputError: The place is not empty.
            StorageError: The copy failed, and the place holds no data.
        """
        with span("backup"):
            with suppress(StorageError):  # A store that is full, or was moved, can still be read.
                self._services.flush()
            with self._services.database.snapshot() as source:
                return self._copy(source, place)

    def move(self, url: str) -> Copy:
        """Copy a folder's store to PostgreSQL, and make the folder refuse writes, so that none can be left behind.

        Writers wait meanwhile. If this fails, the folder works as before.

        Raises:
            InvalidInputError: This store is not in a folder, or the URL is not that of an empty PostgreSQL store.
        """
        with span("move"):
            if self._services.database.folder is None or not is_server(url):
                raise InvalidInputError("A move goes from a folder to a postgresql:// URL. Use `backup` for others.")
            self._services.flush()
            with self._services.database.write() as source:
                copying.seal(source)
                return self._copy(source, url)

    abackup = async_twin(backup)
    amove = async_twin(move)

    def _copy(self, source: Connection, place: object) -> Copy:
        with closing(open_database(place, self.settings)) as target:
            with target.read() as connection:
                copying.require_empty(connection)  # before a live store's writers are held up
            with target.write() as connection:
                rows = copying.copy_tables(source, connection)
                disown_index(connection)
            return Copy(place=target.name, rows=rows)
