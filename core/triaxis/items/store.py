"""The item store's public face."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy import bindparam, select

from triaxis.errors import InvalidInputError
from triaxis.items.backlog import Backlog
from triaxis.items.filters import compile_filter
from triaxis.items.paths import UNDER_PREFIX, WITH_PATHS, bounds, to_namespace, to_path
from triaxis.items.records import Item, Namespace, Put
from triaxis.items.search import ROWS, Found, Searcher
from triaxis.items.values import decode, to_text
from triaxis.items.writing import draft, remove, renew, to_key, write_drafts
from triaxis.ledger.schema.items import items, namespaces
from triaxis.model.checks import clean_text, identifier
from triaxis.model.times import from_micros, to_micros
from triaxis.services import Services
from triaxis.telemetry import RECORD_COUNT, span

_PAGE = 1000
_MOST = 2**61  # a limit and an offset must add up to a database integer
_BY_ADDRESS = ROWS.where(namespaces.c.path == bindparam("path"), items.c.key == bindparam("key"))
_PATHS = select(namespaces.c.path).where(UNDER_PREFIX).order_by(namespaces.c.path).limit(_PAGE)
_ANY_EXPIRED = select(items.c.id).where(items.c.expires <= bindparam("now")).limit(1)


class Items:
    """Dicts by namespace and key. Safe to share between threads and processes.

    Each call first deletes whatever has expired, so an expired item is never seen.
    """

    def __init__(self, services: Services) -> None:
        self._database = services.database
        self._clock = services.clock
        self._services = services
        self._start()

    @property
    def cached_bytes(self) -> int:
        """The memory that search indexes hold: at most half of `Settings.cache_bytes`."""
        return self._searcher.indexes.nbytes

    def write(self, puts: Iterable[Put]) -> None:
        """Store and delete items durably: all of them, or none if this raises. It never calls the embedder."""
        now = self._now()
        if not (drafts := [draft(put, now) for put in puts]):
            return
        with span("items.write", {RECORD_COUNT: len(drafts)}):
            self.sweep()
            with self._database.write() as connection:
                write_drafts(connection, drafts)
        if any(columns and columns["generation"] is not None for _, _, columns in drafts):
            self._backlog.wake()

    def get(self, namespace: Namespace, key: str, *, refresh: bool = False) -> Item | None:
        """Return an item. With `refresh`, its time to live starts again."""
        address = {"path": to_path(namespace), "key": to_key(key)}
        self.sweep()
        with self._database.read() as connection:
            row = connection.execute(_BY_ADDRESS, address).first()
        return self._hand_out([(row, None)], refresh)[0] if row else None

    def search(
        self,
        prefix: Namespace,
        *,
        query: str | None = None,
        where: Mapping[str, Any] | None = None,
        limit: int = 10,
        offset: int = 0,
        refresh: bool = False,
    ) -> list[Item]:
        """Return a page of the items in the namespaces that begin with a prefix.

        Args:
            prefix: Whole labels. An empty prefix spans every owner.
            query: Puts the best items first, by meaning and keywords, or by keywords alone if the embedder fails.
                Without one, items come by namespace and then by item, the oldest first.
            where: Wanted values by field, applied before the limit.
            limit: The most items to return.
            offset: How many to skip.
            refresh: Start the returned items' times to live again.

        Raises:
            EmbedderMismatchError: Another embedder made the store's vectors.
        """
        with span("items.search") as current:
            path, tests = to_path(prefix), compile_filter(where or {})
            limit, offset = _amount(limit, "limit"), _amount(offset, "offset")
            self.sweep()
            if limit and query and (text := clean_text(query, "query").strip()):
                found = self._searcher.rank(path, text, tests, limit, offset)
            else:
                found = self._searcher.browse(path, tests, limit, offset)
            current.set_attribute(RECORD_COUNT, len(found))
            return self._hand_out(found, refresh)

    def namespaces(self, prefix: Namespace = ()) -> Iterator[Namespace]:
        """Yield the namespaces that begin with a prefix and hold an item, sorted. No connection is held between."""
        under = bounds(to_path(prefix))
        self.sweep()
        while True:
            with self._database.read() as connection:
                paths = connection.scalars(_PATHS, under).all()
            yield from map(to_namespace, paths)
            if len(paths) < _PAGE:
                return
            under["low"] = paths[-1] + b"\0"

    def owned_by(self, user_id: str) -> list[tuple[Namespace, str]]:
        """Return the namespace and key of each of a user's items."""
        query = select(namespaces.c.path, items.c.key).select_from(WITH_PATHS).order_by(items.c.id)
        self.sweep()
        with self._database.read() as connection:
            rows = connection.execute(query.where(items.c.user_id == identifier(user_id, "user_id")))
            return [(to_namespace(path), to_text(key)) for path, key in rows]

    def delete_owned(self, user_id: str) -> int:
        """Delete a user's items, and return how many there were."""
        with self._database.write() as connection:
            count = remove(connection, items.c.user_id == identifier(user_id, "user_id"))
        self._searcher.indexes.clear()
        return count

    def sweep(self) -> int:
        """Delete the expired items, and return how many there were."""
        now = self._now()
        with self._database.read() as connection:
            if connection.scalar(_ANY_EXPIRED, {"now": now}) is None:
                return 0
        with self._database.write() as connection:
            return remove(connection, items.c.expires <= now)

    def embed_backlog(self) -> int:
        """Embed every item that has no vectors yet, and return how many. A thread and searches do the same unasked.

        Raises:
            EmbedderError: The embedder is down. What was done is kept.
        """
        return self._backlog.finish()

    def after_fork(self) -> None:
        """In a child, replace the caches and the thread, which are the parent's."""
        self._start()

    def _start(self) -> None:
        self._backlog = Backlog(self._services)
        self._searcher = Searcher(self._services, self._backlog)

    def _hand_out(self, found: Found, refresh: bool) -> list[Item]:
        if refresh and (mortal := [row.id for row, _ in found if row.ttl is not None]):
            with self._database.write() as connection:
                renew(connection, mortal, self._now())
        return [_item(row, score) for row, score in found]

    def _now(self) -> int:
        return to_micros(self._clock())


def _item(row: Any, score: float | None) -> Item:
    created, updated = from_micros(row.created_at), from_micros(row.updated_at)
    return Item(to_namespace(row.path), to_text(row.key), decode(row.value), created, updated, score)


def _amount(value: object, name: str) -> int:
    if not isinstance(value, int) or value < 0:
        raise InvalidInputError(f"{name} must be a whole number of at least 0, not {value!r}")
    return min(value, _MOST)
