"""What a session is about, which tells routing and ranking the sense in which a query is meant."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from triaxis.domains.route import Focus
from triaxis.ledger.strength import session_tail
from triaxis.ledger.vectors import read_vectors
from triaxis.recall.channels.base import Search
from triaxis.recall.working_set import NO_ROW, Overlay, WorkingSet

_PASSAGES = 6


class _SessionEnds(Overlay):
    """The row of each session's latest passage."""

    listens = frozenset()

    def __init__(self, memories: WorkingSet) -> None:
        super().__init__(memories)
        self._last: dict[str, int] = {}
        self._seen = 0

    def update(self, connection: Connection, numbers: Sequence[int] | None) -> None:
        """The working set holds all that this needs."""

    def tail(self, session: str) -> list[int]:
        """Return the rows of a session's latest passages, back to its last long pause."""
        for row, memory in enumerate(self.memories.memories[self._seen :], self._seen):
            if memory.position is not None:
                self._last[memory.session] = row
        self._seen = len(self.memories)
        rows, row = list[int](), self._last.get(session, NO_ROW)
        while row != NO_ROW and len(rows) < _PASSAGES:
            rows.append(row)
            row = int(self.memories["before"][row])
        return rows


def session_focus(search: Search) -> Focus | None:
    """Return the focus of the request's session, if it has one."""
    session, memories = search.request.session, search.memories
    if session is None or not search.services.enabled("domain_focus"):
        return None
    if not memories.is_whole:
        return _stored_focus(search, session)
    tail = search.overlay(_SessionEnds).tail(session)
    rows = [row for row in tail if memories["embedded"][row] and memories["expires"][row] > search.request.present]
    numbers = [memories.memories[row].number for row in rows]
    return Focus(numbers, memories.vectors[rows].mean(axis=0)) if rows else None


def _stored_focus(search: Search, session: str) -> Focus | None:
    memories = search.memories
    with search.services.database.read() as connection:
        owner, present = memories.head.owner, search.request.present
        numbers = [
            row.number for row in session_tail(connection, owner, session, where=None, present=present, limit=_PASSAGES)
        ]
        stored = dict(zip(*read_vectors(connection, owner, numbers), strict=True))
    # The newest passages may have been embedded by this recall alone.
    rows = {number: memories.row_of[number] for number in numbers if number in memories.row_of}
    vectors = stored | {number: memories.vectors[row] for number, row in rows.items() if memories["embedded"][row]}
    return Focus(numbers, np.mean(list(vectors.values()), axis=0)) if vectors else None
