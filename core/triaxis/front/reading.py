"""`recall`, `warm`, `get` and `list`."""

from collections.abc import Iterable, Mapping
from typing import Any

from triaxis.errors import InvalidInputError
from triaxis.front.base import Front, async_twin
from triaxis.knowledge.spaces import for_spaces, space_heads, with_shared
from triaxis.ledger.listing import find_message, list_page, memory_records
from triaxis.ledger.memories import find_memory
from triaxis.model.axes import Layer
from triaxis.model.checks import count, identifier, optional_identifier, parse
from triaxis.model.records import Page, Record
from triaxis.model.times import When, moment, to_micros
from triaxis.model.where import Where
from triaxis.recall.recaller import Recaller, note_served
from triaxis.recall.request import MAX_LIMIT, Request
from triaxis.recall.rerank import rerank
from triaxis.recall.result import Recall
from triaxis.recall.sources import OVERLAYS
from triaxis.telemetry import OPERATION, QUERY_TEXT, RECORD_COUNT, RECORDS, span


class Reading(Front):
    """The ways out of long-term memory."""

    def recall(
        self,
        query: str,
        *,
        user_id: str,
        session_id: str | None = None,
        limit: int = 10,
        now: When | None = None,
        as_of: When | None = None,
        where: Where | Mapping[str, Any] | None = None,
        spaces: str | Iterable[str] | None = None,
    ) -> Recall:
        """Find a user's memories that bear on a query.

        Args:
            query: A question, or simply the user's latest message.
            user_id: Whose memory to search.
            session_id: The conversation that the query belongs to. It does not filter.
            limit: The most hits to return.
            now: The time that "last week" counts from. It does not filter.
            as_of: Read the memory as it stood at this time.
            where: A filter, applied before the limit. It covers the profile too.
            spaces: Shared knowledge to search as well, in place of the spaces that the store was opened with.

        Raises:
            EmbedderMismatchError: Another embedder made the store's vectors.
            NotFoundError: One of the spaces does not exist.
        """
        with span("recall", {OPERATION: "search_memory"}) as current:
            limit = count(limit, "limit", most=MAX_LIMIT)
            request = Request(
                text=self._query_text(query, user_id),
                limit=max(limit, self.settings.rerank_depth) if self._reranker else limit,
                now=self._now(now),
                present=to_micros(self._services.clock()),
                as_of=None if as_of is None else to_micros(moment(as_of, "as_of")),
                where=_recall_filter(where),
                session=optional_identifier(session_id, "session_id"),
            )
            head = self._head(user_id)
            found = Recaller(self._services, head, request).recall() if head else Recall()
            for name, space in space_heads(self._services, self._spaces if spaces is None else spaces).items():
                shared = Recaller(self._services, space, for_spaces(request)).recall()
                found = with_shared(found, name, shared, request.limit)
            if self._reranker:
                found = rerank(found, request.text, self._reranker, limit)
            if head:
                note_served(self._services, head, request, found)
            current.set_attributes({RECORD_COUNT: len(found.hits), "triaxis.degraded": [*found.degraded]})
            if self.settings.trace_text:
                current.set_attributes({QUERY_TEXT: request.text, RECORDS: [hit.text for hit in found.hits]})
            return found

    def warm(self, *, user_id: str) -> bool:
        """Load a user into the cache now, at sign-in for instance. Returns whether they have memories and fit."""
        with span("warm"):
            head = self._head(user_id)
            return head is not None and self._services.cache.resident(head, OVERLAYS, wait=True) is not None

    def get(self, id: str, *, user_id: str) -> Record | None:
        """Return the user's memory with this id, or else their whole archived message with it, or else `None`."""
        with span("get"):
            identifier(id, "id")
            if (head := self._head(user_id)) is None:
                return None
            present = to_micros(self._services.clock())
            with self._services.database.snapshot() as connection:
                row = find_memory(connection, head.owner, id)
                if row and (row.expires is None or row.expires > present):
                    return memory_records(connection, head.owner, [row])[0]
                return find_message(connection, head.owner, id, present)

    def list(
        self,
        *,
        user_id: str,
        where: Where | Mapping[str, Any] | None = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> Page:
        """Return a page of a user's memories, the last stored first.

        With `where={"layer": "archival"}` it returns whole messages instead. Writes made meanwhile never shift
        the later pages.
        """
        with span("list") as current:
            conditions = Where() if where is None else parse(Where, where, "where")
            limit = count(limit, "limit", most=MAX_LIMIT)
            if (head := self._head(user_id)) is None:
                return Page(items=[])
            present = to_micros(self._services.clock())
            with self._services.database.snapshot() as connection:
                page = list_page(connection, head.owner, conditions, present=present, limit=limit, cursor=cursor)
            current.set_attribute(RECORD_COUNT, len(page.items))
            return page

    arecall = async_twin(recall)
    awarm = async_twin(warm)
    aget = async_twin(get)
    alist = async_twin(list)


def _recall_filter(where: Where | Mapping[str, Any] | None) -> Where | None:
    if where is None:
        return None
    conditions = parse(Where, where, "where")
    if Layer.ARCHIVAL in (conditions.layer or ()):
        raise InvalidInputError("where.layer: the archive is read with `list`; its passages are in the episodic layer")
    return conditions
