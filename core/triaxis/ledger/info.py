"""Facts about the store as a whole, such as which embedder made its vectors."""

from sqlalchemy import Connection, delete, insert, select

from triaxis.ledger.schema.base import store_info


def read_info(connection: Connection, name: str) -> str | None:
    """Return a value, or `None` if it was never set."""
    value: str | None = connection.scalar(select(store_info.c.value).where(store_info.c.name == name))
    return value


def write_info(connection: Connection, name: str, value: str) -> None:
    """Set a value within a write transaction."""
    connection.execute(delete(store_info).where(store_info.c.name == name))
    connection.execute(insert(store_info).values(name=name, value=value))
