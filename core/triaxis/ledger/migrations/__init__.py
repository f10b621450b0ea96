"""The store's format version, and the Alembic migrations that lead to it."""

from pathlib import Path
from threading import Lock

from sqlalchemy import Connection, inspect, text

from triaxis.errors import StoreVersionError
from triaxis.ledger.planner import describe_indexes

FORMAT_VERSION = 1
"""The newest migration's revision. Comparing with it spares an up-to-date store the import of Alembic."""

# Alembic keeps the running migration in module globals.
_one_at_a_time = Lock()


def is_current(connection: Connection) -> bool:
    """Say whether the store has this release's format, and refuse one from a later release."""
    if not inspect(connection).has_table("format_version"):
        return False
    found = str(connection.scalar(text("SELECT version_num FROM format_version")))
    if not found.isdecimal() or int(found) > FORMAT_VERSION:
        raise StoreVersionError(
            f"This store has format version {found}, written by a newer Triaxis; "
            f"this one reads up to version {FORMAT_VERSION}. Upgrade Triaxis to open it."
        )
    return int(found) == FORMAT_VERSION


def upgrade(connection: Connection) -> None:
    """Apply the missing migrations within the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _one_at_a_time:
        command.upgrade(config, "head")
    if connection.dialect.name == "sqlite":
        describe_indexes(connection)
