"""What is left to do after an erasure, in the process that made it and in every other."""

from sqlalchemy import Connection

from triaxis.ledger.info import read_info, write_info
from triaxis.ledger.rows import new_id
from triaxis.services import Part

_LAST_ERASURE, _LAST_SCRUBBED = "last_erasure", "last_scrubbed"
_BACKGROUND_SECONDS = 1.0


def note_erasure(connection: Connection) -> None:
    """Tell every process's janitor, in the erasure's own transaction, so that a crash cannot lose the work."""
    write_info(connection, _LAST_ERASURE, new_id())


class Janitor(Part):
    """Clears erased data from this process's caches, the ledger's files and the vector index's."""

    _seen: str | None = None

    def flush(self) -> None:
        self.sweep(_BACKGROUND_SECONDS)
        if self._seen:
            self.services.indexing.compact(at_once=False)

    def sweep(self, seconds: float) -> bool:
        """Clear the caches and the ledger's files, and say whether readers let that finish in time."""
        database = self.services.database
        with database.read() as connection:
            latest = read_info(connection, _LAST_ERASURE)
            if latest is None:
                return True
            is_scrubbed = read_info(connection, _LAST_SCRUBBED) == latest
        if latest != self._seen:
            self.services.drop_erased()
            self._seen = latest
        if not is_scrubbed:
            if not database.scrub(seconds):
                return False
            with database.write() as connection:
                write_info(connection, _LAST_SCRUBBED, latest)
        return True
