"""Namespaces as bytes that sort as the tuples do, so that a prefix is one range of an index."""

from sqlalchemy import and_, bindparam

from triaxis.errors import InvalidInputError
from triaxis.items.records import Namespace
from triaxis.items.values import to_bytes, to_text
from triaxis.ledger.schema.items import items, namespaces

WITH_PATHS = namespaces.join(items, items.c.namespace == namespaces.c.id)
UNDER_PREFIX = and_(namespaces.c.path >= bindparam("low"), namespaces.c.path < bindparam("high"))


def to_path(namespace: Namespace) -> bytes:
    """Check and encode a namespace, or a prefix of one."""
    if isinstance(namespace, str) or not all(isinstance(label, str) and "\0" not in label for label in namespace):
        raise InvalidInputError("A namespace must be a tuple of strings without NUL.")
    return b"".join(to_bytes(label) + b"\0" for label in namespace)


def to_namespace(path: bytes) -> Namespace:
    """Undo `to_path`."""
    return tuple(to_text(path).split("\0")[:-1])


def bounds(prefix: bytes) -> dict[str, bytes]:
    """Return the parameters of `UNDER_PREFIX`."""
    return {"low": prefix, "high": prefix + b"\xff"}  # a byte that UTF-8 never uses
