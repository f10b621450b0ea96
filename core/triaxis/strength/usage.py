"""The log of recalls and the counts of use, buffered so that `recall` never writes."""

import logging
from collections import defaultdict, deque
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple
from zlib import crc32

from triaxis.errors import StorageError, describe
from triaxis.ledger import strength as ledger
from triaxis.ledger.owners import Head
from triaxis.ledger.rows import Change
from triaxis.ledger.strength import LoggedRecall, Usage
from triaxis.ledger.writer import Writer
from triaxis.model.times import DAY, HOUR, to_micros
from triaxis.recall.request import Request
from triaxis.recall.result import Recall
from triaxis.services import Part, Services

logger = logging.getLogger("triaxis")

MOST_COUNTED = 1000
_QUERY_LIFE = DAY
_QUERY_CHARS = 200
_MARKED_CHARS = 40
_BUFFERED = 4096
# The tail of the hits is returned whether or not anyone reads it.
_HITS_IN_USE = 3
# Cramming is not practice: a memory served on every turn of a conversation is used once.
_SPACING = 12 * HOUR


def query_to_keep(services: Services, query: str) -> str | None:
    """Return what may be stored of a query. No query text reaches the ledger by any other way."""
    if not (services.enabled("feedback") and services.enabled("reflection") and services.settings.reflections_per_day):
        return None
    return " ".join(query[:_QUERY_CHARS].split()) + "…" * (len(query) > _QUERY_CHARS)


def mark_of(text: str) -> int:
    """Return 16 bits that tell a text from its neighbours in a conversation, and are too few to give it away."""
    return crc32(text.strip()[:_MARKED_CHARS].encode()) & 0xFFFF


def leading_hits(entry: LoggedRecall) -> list[str]:
    """Return the ids of the hits that a recall can be taken to have used."""
    return [hit_id for hit_id, relevant in entry.hits.items() if relevant][:_HITS_IN_USE]


def practised(usage: Usage, at: int) -> Usage:
    """Count a use, unless it follows the last too closely."""
    if usage.uses and at - usage.last_used < _SPACING:
        return usage
    return usage._replace(uses=min(usage.uses + 1, MOST_COUNTED), last_used=at)


class _Served(NamedTuple):
    head: Head
    entry: LoggedRecall
    now: int


class UsageLog(Part):
    """Buffers what was served. If nothing flushes it, the oldest entries give way."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._buffer: deque[_Served] = deque(maxlen=_BUFFERED)
        self._flushing = Lock()
        self._swept_at = 0

    def served(self, head: Head, request: Request, found: Recall) -> None:
        """Note a recall."""
        entry = LoggedRecall(
            id=found.id,
            sequence=head.sequence,
            session=request.session or "",
            at=request.present,
            query=query_to_keep(self.services, request.text) if found.hits else None,
            query_mark=mark_of(request.text),
            hits={hit.id: hit.relevant for hit in found.hits},
            verdicts={},
        )
        self._buffer.append(_Served(head, entry, to_micros(request.now)))

    def flush(self) -> None:
        """Write the buffer in one transaction. On return, every recall made before the call is in the ledger."""
        with self._flushing:
            self._sweep()
            if not self._buffer:
                return
            with self.services.database.write() as connection:
                # Taken only now, so that a busy store costs no entries.
                by_owner = defaultdict(list)
                for _ in range(len(self._buffer)):
                    served = self._buffer.popleft()
                    by_owner[served.head.owner].append(served)
                # In order of owner, so that two processes never wait for each other's locks.
                for owner, entries in sorted(by_owner.items()):
                    head = ledger.present_head(connection, owner)
                    # What was served before an erasure may speak of what was erased.
                    if head and (current := [served for served in entries if served.head.epoch == head.epoch]):
                        with Writer(connection, head) as writer:
                            self._write(writer, current)

    def close(self) -> None:
        try:
            self.flush()
        except StorageError as error:
            logger.warning("The latest recalls were not logged: %s", describe(error))

    def _sweep(self) -> None:
        now, database = to_micros(self.services.clock()), self.services.database
        if abs(now - self._swept_at) >= HOUR:
            # So that a query goes before it is a day old, though this runs only hourly.
            before = now + HOUR - _QUERY_LIFE
            with database.read() as connection:
                is_due = ledger.holds_queries(connection, before=before)
            if is_due:
                with database.write() as connection:
                    ledger.drop_queries(connection, before=before)
            self._swept_at = now

    def _write(self, writer: Writer, entries: Sequence[_Served]) -> None:
        connection, owner, keep = writer.connection, writer.owner, self.services.settings.recall_log_size
        ledger.append_recalls(connection, owner, [served.entry for served in entries[-keep:]], keep=keep)

        servings = [(hit_id, served.now) for served in entries for hit_id in leading_hits(served.entry)]
        rows = ledger.memories_by_id(connection, owner, {hit_id for hit_id, _ in servings})
        numbers = [row.number for row in rows.values()]
        before = {number: Usage(number) for number in numbers} | ledger.read_usage(connection, owner, numbers)
        after = dict(before)
        for hit_id, now in servings:
            if row := rows.get(hit_id):
                usage = after[row.number]
                after[row.number] = practised(usage, now)._replace(served=min(usage.served + 1, MOST_COUNTED))
        ledger.write_usage(connection, owner, after.values())
        writer.log(Change.USED, [number for number in numbers if _is_news(before[number], after[number])])


def _is_news(before: Usage, after: Usage) -> bool:
    """Caches and steps hear of a new use or a doubled count, so the change log does not grow with every recall."""
    return after.last_used != before.last_used or after.served.bit_length() != before.served.bit_length()
