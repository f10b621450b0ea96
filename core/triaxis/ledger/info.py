"""Facts about the store as a whole, such as which embedder made its vectors."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, insert, select

from triaxis.ledger.locks import lock_names
from triaxis.ledger.schema.base import store_info


def read_info(connection: Connection, name: str) -> str | None:
    """Return a value, or `None` if it was never set. Within a write, nobody else can then set it first."""
    query = select(store_info.c.value).where(store_info.c.name == name)
    value: str | None = connection.scalar(query)
    return connection.scalar(query) if value is None and _lock(connection, name) else value


def info_under(connection: Connection, prefix: str) -> dict[str, str]:
    """Return the values whose names begin with a prefix."""
    under = store_info.c.name.between(prefix, f"{prefix}~")
    return {row.name: row.value for row in connection.execute(select(store_info).where(under))}


def write_info(connection: Connection, name: str, value: str) -> None:
    """Set a value within a write transaction."""
    _lock(connection, name)
    delete_info(connection, [name])
    connection.execute(insert(store_info).values(name=name, value=value))


def delete_info(connection: Connection, names: Collection[str]) -> None:
    """Unset values within a write transaction."""
    connection.execute(delete(store_info).where(store_info.c.name.in_(names)))


def _lock(connection: Connection, name: str) -> bool:
    return lock_names(connection, [f"info {name}"])
