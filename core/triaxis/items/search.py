"""Finding items under a prefix: by a query, by a filter, or simply in order."""

import logging
from collections.abc import Mapping
from typing import Any

from sqlalchemy import BigInteger, Connection, bindparam, select

from triaxis.embedding.profile import EmbedderProfile
from triaxis.embedding.service import stored_profile
from triaxis.errors import EmbedderError, describe
from triaxis.items.backlog import Backlog
from triaxis.items.cache import Indexes
from triaxis.items.filters import Filter
from triaxis.items.paths import UNDER_PREFIX, WITH_PATHS, bounds
from triaxis.items.ranking import Query, best, in_order
from triaxis.language.terms import language_of, terms
from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.items import items, namespaces
from triaxis.services import Services

logger = logging.getLogger("triaxis")

Found = list[tuple[Any, float | None]]
"""Rows of `ROWS`, each with its score."""

ROWS = select(
    namespaces.c.path, items.c.id, items.c.key, items.c.value, items.c.created_at, items.c.updated_at, items.c.ttl
).select_from(WITH_PATHS)
_BY_IDS = ROWS.where(items.c.id.in_(bindparam("ids")))
_PAGE_OF_IDS = (
    select(items.c.id)
    .select_from(WITH_PATHS)
    .where(UNDER_PREFIX)
    .order_by(namespaces.c.id, items.c.id)
    .limit(bindparam("limit", type_=BigInteger))
    .offset(bindparam("offset", type_=BigInteger))
)


class Searcher:
    """Searches, with the indexes that make the next search quick."""

    def __init__(self, services: Services, backlog: Backlog) -> None:
        self._database = services.database
        self._embeddings = services.embeddings
        self._backlog = backlog
        self.indexes = Indexes(services.database, services.settings.cache_bytes // 2)
        services.clear_on_erasure(self.indexes)

    def browse(self, prefix: bytes, where: Filter, limit: int, offset: int) -> Found:
        """Return a page of the items that pass a filter, by namespace and then by item, the oldest first."""
        if not where:
            with self._database.snapshot() as snapshot:
                ids = snapshot.scalars(_PAGE_OF_IDS, {**bounds(prefix), "limit": limit, "offset": offset})
                return _read(snapshot, dict.fromkeys(ids), 0)
        with self.indexes.open(prefix) as snapshot:
            evidence = self.indexes.evidence(snapshot, prefix, stored_profile(snapshot), Query(where))
            return _read(snapshot, in_order(evidence, offset + limit), offset)

    def rank(self, prefix: bytes, text: str, where: Filter, limit: int, offset: int) -> Found:
        """Return a page of the items that pass a filter, the best for a query first."""
        query, profile = self._understand(text, where)
        found, unembedded = self._rank_once(prefix, query, profile, limit, offset)
        if not (profile and unembedded):
            return found
        try:
            self._backlog.hurry(unembedded)
        except EmbedderError as error:
            logger.warning("New items were searched by keyword alone: %s", describe(error))
        return self._rank_once(prefix, query, profile, limit, offset)[0]

    def _understand(self, text: str, where: Filter) -> tuple[Query, EmbedderProfile | None]:
        embeddings = self._embeddings
        wait = embeddings.prepare(lambda: (embeddings.query(text), embeddings.profile()))
        words, language = list(dict.fromkeys(terms(text))), language_of(text)
        try:
            vector, profile = wait()
        except EmbedderError as error:
            logger.warning("Items were searched by keyword alone: %s", describe(error))
            return Query(where, words), None
        return Query(where, words, vector, profile.reading(language)), profile

    def _rank_once(
        self, prefix: bytes, query: Query, profile: EmbedderProfile | None, limit: int, offset: int
    ) -> tuple[Found, list[int]]:
        with self.indexes.open(prefix) as snapshot:
            stored = stored_profile(snapshot)
            if profile and stored and stored.generation != profile.generation:
                self._embeddings.confirm(snapshot)
            evidence = self.indexes.evidence(snapshot, prefix, stored, query)
            return _read(snapshot, best(evidence, query, offset + limit), offset), evidence.unembedded()


def _read(snapshot: Connection, scores: Mapping[int, float | None], offset: int) -> Found:
    ids = list(scores)[offset:]
    rows = {row.id: row for chunk in in_chunks(ids) for row in snapshot.execute(_BY_IDS, {"ids": chunk})}
    return [(rows[item], scores[item]) for item in ids]
