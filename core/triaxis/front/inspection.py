"""`Inspector`: what a person needs to look through a memory, in parts of a bounded size."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

from sqlalchemy import Connection

from triaxis.consolidation.pipeline import Pipeline
from triaxis.errors import InvalidInputError
from triaxis.inspection.facts import FactBrowser
from triaxis.inspection.plane import on_plane
from triaxis.inspection.predictions import AllPredictions
from triaxis.ledger import inspection as ledger
from triaxis.ledger.domains import read_domains
from triaxis.ledger.facts import claims_of, read_claims
from triaxis.ledger.listing import memory_records
from triaxis.ledger.memories import find_memory, read_memories
from triaxis.ledger.owners import Head, find_head
from triaxis.ledger.queue import read_cursors
from triaxis.ledger.rows import archive_record
from triaxis.model.checks import clean_text, count, identifier
from triaxis.model.domains import domain_id
from triaxis.model.facts import Conflict
from triaxis.model.inspection import FactPage, MappedDomain, Mentioned, Queue
from triaxis.model.predictions import Prediction
from triaxis.model.records import Record
from triaxis.model.times import NEVER, to_micros
from triaxis.privacy.guard import Guard
from triaxis.privacy.reader import Clearance, ClearanceError, anonymised
from triaxis.recall.request import Request
from triaxis.recall.visibility import visible_rows

if TYPE_CHECKING:
    from triaxis.memory import Memory

ResultT = TypeVar("ResultT")

_MOST_RESULTS = 500


class Inspector:
    """Read-only views of one user's memory. With restricted clearance, they hold stand-ins for personal data."""

    def __init__(self, memory: "Memory", *, user_id: str, clearance: Clearance | str = Clearance.FULL) -> None:
        self._is_restricted = memory.reader(clearance).clearance is Clearance.RESTRICTED
        self._memory = memory
        self._services = memory.services
        self._user_id = identifier(user_id, "user_id")

    def facts(self, *, search: str = "", history: bool = False, limit: int = 50, cursor: str | None = None) -> FactPage:
        """Return a page of facts and inferences, the last stored first.

        Args:
            search: Words that must all occur in one of a fact's wordings, its subject, its slot or its value.
            history: Include those that no longer hold.
            limit: The most facts.
            cursor: The previous page's.

        Raises:
            ClearanceError: The clearance is restricted, and there is a search.
        """
        search, limit = clean_text(search, "search"), count(limit, "limit", most=_MOST_RESULTS)
        if search.strip() and self._is_restricted:
            raise ClearanceError("A restricted reader cannot search facts, which would spell out values.")
        if cursor is not None and not (isinstance(cursor, str) and cursor.isdecimal() and len(cursor) < 19):
            raise InvalidInputError("cursor must be the `cursor` of the previous page")

        def read(connection: Connection, head: Head, present: int) -> FactPage:
            browser = FactBrowser(connection, head.owner, present)
            return browser.page(search=search, history=history, limit=limit, before=int(cursor or NEVER))

        return self._read(read, FactPage())

    def conflicts(self) -> list[Conflict]:
        """Return every open conflict, the latest first."""
        return self._read(lambda connection, head, now: FactBrowser(connection, head.owner, now).conflicts(), [])

    def sources(self, memory_id: str, *, limit: int = 20) -> list[Record]:
        """Return the latest whole messages behind a memory, a fact or a prediction, oldest first.

        It follows lineage, so it is right even where several sessions use the same message id.
        """
        memory_id, limit = identifier(memory_id, "memory_id"), count(limit, "limit", most=_MOST_RESULTS)

        def read(connection: Connection, head: Head, present: int) -> list[Record]:
            if (memory := find_memory(connection, head.owner, memory_id)) is None:
                return []
            facts = [claim.verdict.fact for claim in read_claims(connection, head.owner, [memory.number])]
            wordings = sorted(claim.number for claim in claims_of(connection, head.owner, facts))[-limit:]
            rows = ledger.source_messages(
                connection, head.owner, wordings or [memory.number], present=present, limit=limit
            )
            return [archive_record(row, superseded=False) for row in rows]

        return self._read(read, [])

    def domain_map(self) -> list[MappedDomain]:
        """Return the domains with their places on a plane, the largest first."""
        domains = {domain.id: domain for domain in self._memory.domains(user_id=self._user_id)}

        def read(connection: Connection, head: Head, _: int) -> list[MappedDomain]:
            centroids = {domain_id(row.number): row.centroid for row in read_domains(connection, head.owner)}
            shown = [domain for id, domain in domains.items() if id in centroids]
            places = on_plane([centroids[domain.id] for domain in shown])
            return [MappedDomain(**dict(domain), x=x, y=y) for domain, (x, y) in zip(shown, places, strict=True)]

        return self._read(read, [])

    def members(self, domain: str, *, limit: int = 10) -> list[Record]:
        """Return the most typical memories of the domain with this id."""
        limit = count(limit, "limit", most=_MOST_RESULTS)

        def read(connection: Connection, head: Head, present: int) -> list[Record]:
            known = {domain_id(row.number): row.number for row in read_domains(connection, head.owner)}
            if domain not in known:
                return []
            numbers = ledger.typical_members(connection, head.owner, known[domain], present=present, limit=limit)
            rows = sorted(read_memories(connection, head.owner, numbers), key=lambda row: numbers.index(row.number))
            return memory_records(connection, head.owner, rows)

        return self._read(read, [])

    def mentioned(self, *, limit: int = 30) -> list[Mentioned]:
        """Return the entities that the latest memories mention most. Unlike `entities`, its cost is bounded."""
        limit = count(limit, "limit", most=_MOST_RESULTS)
        return self._read(
            lambda connection, head, now: ledger.most_mentioned(connection, head.owner, present=now, limit=limit), []
        )

    def predictions(self) -> list[Prediction]:
        """Return every prediction in force, the surest first."""

        def read(connection: Connection, head: Head, present: int) -> list[Prediction]:
            index = cast(AllPredictions, AllPredictions.alone(connection, head))
            request = Request("", limit=1, now=self._services.clock(), present=present)
            return index.in_force(present, visible_rows(index.memories, request))

        return self._read(read, [])

    def queue(self) -> Queue:
        """Return what background work is left, step by step."""
        steps = {name: step for name, step in Pipeline(self._services).steps.items() if step.wanted()}

        def read(connection: Connection, head: Head, _: int) -> Queue:
            cursors = read_cursors(connection, head.owner)
            unread = {
                name: ledger.count_changes(connection, head.owner, step.listens, after=cursors.get(name, 0))
                for name, step in steps.items()
            }
            attempts, error = ledger.last_failure(connection, head.owner)
            return Queue(steps=unread, attempts=attempts, error=error)

        return self._read(read, Queue())

    def _read(self, read: Callable[[Connection, Head, int], ResultT], empty: ResultT) -> ResultT:
        def result() -> ResultT:
            with self._services.database.snapshot() as connection:
                head = find_head(connection, self._user_id)
                return read(connection, head, to_micros(self._services.clock())) if head else empty

        if not self._is_restricted:
            return result()
        return cast(ResultT, anonymised(result, self._services.part(Guard), self._user_id))
