"""Every change to the item tables. Each keeps its namespaces' sizes and versions true, since caches rely on them.

A namespace is locked before its version is drawn, so its versions commit in order.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

import orjson
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    any_,
    bindparam,
    delete,
    insert,
    literal,
    select,
    update,
)

from triaxis.errors import InvalidInputError
from triaxis.items.paths import WITH_PATHS, to_path
from triaxis.items.records import Put
from triaxis.items.values import encode, to_bytes
from triaxis.language.passages import passages
from triaxis.language.terms import terms
from triaxis.ledger.database import in_chunks
from triaxis.ledger.item_numbers import draw
from triaxis.ledger.locks import lock_names, needs_locks
from triaxis.ledger.schema.items import items, namespaces
from triaxis.model.checks import clean_text

# A server has room for only some thousands of locks, so namespaces share this many.
_LOCKS = 1024
# Past this, a value's text is found by keyword alone, so that no one item holds up the embedder for minutes.
_EMBEDDED_PASSAGES = 256
_LONGEST_LIFE = timedelta(days=365_000)

_NAMESPACE = select(namespaces.c.id).where(namespaces.c.path == bindparam("path"))
_THE_NAMESPACE = namespaces.c.id == bindparam("space")
_RESIZE = update(namespaces).where(_THE_NAMESPACE).values(size=namespaces.c.size + bindparam("growth"))
_DROP_IF_EMPTY = delete(namespaces).where(_THE_NAMESPACE, namespaces.c.size == 0)
_THE_ITEM = (items.c.namespace == bindparam("space")) & (items.c.key == bindparam("name"))
_REPLACE, _DELETE = update(items).where(_THE_ITEM), delete(items).where(_THE_ITEM)
_UNCHANGED = update(items).where(items.c.id == bindparam("item"), items.c.version == bindparam("seen"))


class Draft(NamedTuple):
    """A checked `Put`."""

    path: bytes
    key: bytes
    columns: dict[str, Any] | None


def draft(put: Put, now: int) -> Draft:
    """Do all that can fail or take time, ahead of the write lock."""
    if not put.namespace:
        raise InvalidInputError("An item's namespace needs at least one label.")
    path, key = to_path(put.namespace), to_key(put.key)
    if put.value is None:
        return Draft(path, key, None)
    if not isinstance(put.value, Mapping):
        raise InvalidInputError(f"An item's value must be a dict, not {type(put.value).__name__}.")
    if put.ttl is not None and put.ttl < timedelta():
        raise InvalidInputError("ttl must not be negative.")
    value = encode(put.value)
    texts = [clean_text(text, "a searchable text") for text in put.texts(put.value)]
    pieces = list(islice((piece for text in texts for piece in passages(text)), _EMBEDDED_PASSAGES))
    ttl = None if put.ttl is None else min(put.ttl, _LONGEST_LIFE) // timedelta(microseconds=1)
    columns = {
        "user_id": None if put.user_id is None else clean_text(put.user_id, "user_id"),
        "updated_at": now,
        "ttl": ttl,
        "expires": None if ttl is None else now + ttl,
        "generation": "" if pieces else None,
        "value": value,
        "terms": " ".join(term for text in texts for term in terms(text)),
        "vectors": None,
        "passages": orjson.dumps(pieces),
    }
    return Draft(path, key, columns)


def to_key(key: object) -> bytes:
    """Check and encode a key."""
    if not isinstance(key, str):
        raise InvalidInputError(f"An item's key must be a string, not {type(key).__name__}.")
    return to_bytes(key)


def write_drafts(connection: Connection, drafts: Sequence[Draft]) -> None:
    """Store and delete items. Of several drafts for one item, the last counts."""
    latest = {(path, key): columns for path, key, columns in drafts}
    _lock(connection, {path for path, _ in latest})
    numbers = draw(connection, len(latest))
    spaces: dict[bytes, int] = {}
    growth: Counter[int] = Counter()
    for number, ((path, key), columns) in zip(numbers, latest.items(), strict=True):
        if path not in spaces:
            spaces[path] = _ensure_namespace(connection, path, number)
        growth[spaces[path]] += _write_one(connection, spaces[path], key, number, columns)
    _settle(connection, growth, numbers[-1])


def write_vectors(connection: Connection, generation: str, embedded: Sequence[tuple[Any, bytes]]) -> None:
    """Give rows their vectors, unless they were changed or deleted since they were read."""
    _hold(connection, items.c.id.in_([row.id for row, _ in embedded]))
    [version] = draw(connection, 1)
    growth = {}
    for row, vectors in embedded:
        values = {"vectors": vectors, "generation": generation, "version": version}
        if connection.execute(_UNCHANGED, {"item": row.id, "seen": row.version, **values}).rowcount:
            growth[row.namespace] = 0
    if growth:
        _settle(connection, growth, version)


def renew(connection: Connection, ids: Sequence[int], now: int) -> None:
    """Start items' times to live again."""
    for chunk in in_chunks(ids):
        held = _hold(connection, items.c.id.in_(chunk))
        connection.execute(update(items).where(held).values(expires=items.c.ttl + now))


def remove(connection: Connection, unwanted: ColumnElement[bool]) -> int:
    """Delete the items that meet a condition, and return how many there were."""
    spaces = Counter(connection.scalars(delete(items).where(_hold(connection, unwanted)).returning(items.c.namespace)))
    if spaces:
        _settle(connection, {space: -count for space, count in spaces.items()}, draw(connection, 1)[0])
    return spaces.total()


def _write_one(connection: Connection, space: int, key: bytes, number: int, columns: dict[str, Any] | None) -> int:
    """Return by how many items the namespace grew."""
    address = {"space": space, "name": key}
    if columns is None:
        return -connection.execute(_DELETE, address).rowcount
    if connection.execute(_REPLACE, {**address, **columns, "version": number}).rowcount:
        return 0
    new = {"id": number, "namespace": space, "key": key, "version": number, "created_at": columns["updated_at"]}
    connection.execute(insert(items), new | columns)
    return 1


def _ensure_namespace(connection: Connection, path: bytes, number: int) -> int:
    if (known := connection.scalar(_NAMESPACE, {"path": path})) is not None:
        return int(known)
    connection.execute(insert(namespaces), {"id": number, "path": path, "size": 0, "version": number})
    return number


def _settle(connection: Connection, growth: Mapping[int, int], version: int) -> None:
    connection.execute(_RESIZE, [{"space": space, "growth": by, "version": version} for space, by in growth.items()])
    if shrunk := [{"space": space} for space, by in growth.items() if by <= 0]:
        connection.execute(_DROP_IF_EMPTY, shrunk)


def _hold(connection: Connection, chosen: ColumnElement[bool]) -> ColumnElement[bool]:
    """Lock the namespaces of the items that meet a condition, and return the condition narrowed to those."""
    if not needs_locks(connection):
        return chosen
    used = select(namespaces.c.id, namespaces.c.path).select_from(WITH_PATHS).where(chosen).distinct()
    paths = {row.id: row.path for row in connection.execute(used)}
    _lock(connection, paths.values())
    return chosen & (items.c.namespace == any_(literal(list(paths), ARRAY(BigInteger))))


def _lock(connection: Connection, paths: Iterable[bytes]) -> None:
    lock_names(connection, (f"namespace {crc32(path) % _LOCKS}" for path in paths))
