"""Erasing a user's items from the key-value store."""

from sqlalchemy import Connection, select

from triaxis.items.paths import WITH_PATHS, to_namespace
from triaxis.items.writing import remove
from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.items import items, namespaces


def erase_items(connection: Connection, user_id: str, session: str | None) -> int:
    """Delete a user's items, or those in namespaces with a session's id as a label, and return how many."""
    owned = items.c.user_id == user_id
    if session is None:
        return remove(connection, owned)
    used = connection.execute(
        select(namespaces.c.id, namespaces.c.path).select_from(WITH_PATHS).where(owned).distinct()
    )
    chosen = [key for key, path in used if session in to_namespace(path)]
    return sum(remove(connection, owned & items.c.namespace.in_(chunk)) for chunk in in_chunks(chosen))
