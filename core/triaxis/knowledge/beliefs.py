"""An owner's claims and pinned memories, kept beside the working set so that recall needs no SQL."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Connection

from triaxis.arrays import with_room
from triaxis.facts.statements import SLOTS, Slot
from triaxis.ledger.claims import BLOCK, FACT, INFERENCE, Claim
from triaxis.ledger.facts import read_claims
from triaxis.ledger.rows import Change, Source
from triaxis.recall.channels.base import Search
from triaxis.recall.visibility import visible_rows
from triaxis.recall.working_set import NO_ROW, Overlay, WorkingSet

STANDING_SLOTS = frozenset(slot for slot, traits in SLOTS.items() if traits.profile or traits.fixed)
"""The slots that the profile and the conflicts are made from."""
LONGEST_CHAIN = 16

_CLAIM_BYTES = 900


class Beliefs(Overlay):
    """Claims by number, by slot and by passage."""

    listens = frozenset({Change.ADDED, Change.UPDATED})

    def __init__(self, memories: WorkingSet) -> None:
        super().__init__(memories)
        self.claims: dict[int, Claim] = {}
        self.by_slot: defaultdict[Slot, list[int]] = defaultdict(list)
        self.by_passage: dict[int, list[int]] = {}
        self.pinned: set[int] = set()
        self.passage_row = np.zeros(0, np.intp)
        """For the row of a stated claim, its passage's row. `NO_ROW` for any other."""
        self.contested = np.zeros(0, bool)
        """The stated claims that were ever superseded, and their passages."""
        self.profiles: dict[object, Any] = {}
        """What was made from the standing slots and the pinned memories, until one of them changes."""
        self._size = 0

    @property
    def nbytes(self) -> int:
        return _CLAIM_BYTES * len(self.claims) + self.passage_row.nbytes + self.contested.nbytes

    def update(self, connection: Connection, numbers: Sequence[int] | None) -> None:
        memories, size = self.memories, len(self.memories)
        self.passage_row, self.contested = with_room(self.passage_row, size), with_room(self.contested, size)
        self.passage_row[self._size : size], self._size = NO_ROW, size
        rows = range(size) if numbers is None else [memories.row_of[n] for n in numbers if n in memories.row_of]
        changed = []
        for memory in (memories.memories[row] for row in rows):
            is_pinned = memory.pinned or memory.kind == BLOCK
            if is_pinned or memory.number in self.pinned:
                (self.pinned.add if is_pinned else self.pinned.discard)(memory.number)
                self.profiles.clear()
            if memory.kind in (FACT, INFERENCE):
                changed.append(memory.number)
        for claim in read_claims(connection, memories.head.owner, changed):
            self._put(claim)

    def sources(self, number: int) -> Sequence[Source]:
        """Return a memory's source messages."""
        return self.memories.sources[self.memories.row_of[number]]

    def _put(self, claim: Claim) -> None:
        row, passage_row = self.memories.row_of[claim.number], self.memories.row_of.get(claim.passage, NO_ROW)
        is_new = claim.number not in self.claims
        self.claims[claim.number] = claim._replace(memory=self.memories.memories[row])
        if not claim.stated:
            return
        if is_new:
            self.by_slot[claim.statement.slot].append(claim.number)
            self.by_passage.setdefault(claim.passage, []).append(claim.number)
        self.passage_row[row] = passage_row
        if claim.verdict.ended_by is not None or claim.dismissed:
            self.contested[[row] if passage_row == NO_ROW else [row, passage_row]] = True
        if claim.statement.slot in STANDING_SLOTS or claim.passage in self.pinned:
            self.profiles.clear()


class View:
    """An owner's beliefs as one search may see them."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.beliefs = search.overlay(Beliefs)
        self.present, self.as_of = search.request.present, search.request.as_of

    def current(self, slots: Iterable[Slot]) -> list[Claim]:
        """Return the stated claims in some slots that hold and may be seen."""
        return [claim for claim in self.seen(slots) if claim.holds(self.present, self.as_of)]

    def seen(self, slots: Iterable[Slot]) -> list[Claim]:
        """Return the stated claims in some slots that may be seen."""
        claims = (self.beliefs.claims[number] for slot in slots for number in self.beliefs.by_slot.get(slot, ()))
        return [claim for claim in claims if self.shows(claim)]

    def shows(self, claim: Claim) -> bool:
        """Say whether a claim passes the filter. For `as_of`, it counts from when it became true."""
        in_scope = self._in_scope is None or self._in_scope[self.search.memories.row_of[claim.number]]
        return bool(in_scope) and (self.as_of is None or claim.since <= self.as_of)

    def shows_row(self, row: int) -> bool:
        """Say whether any other memory passes it."""
        return row != NO_ROW and (self.search.visible is None or bool(self.search.visible[row]))

    def is_superseded(self, claim: Claim) -> bool:
        """Say whether another claim had replaced this one by the time that the search asks about."""
        end = claim.superseded_at(self.present)
        return end is not None and (self.as_of is None or end <= self.as_of)

    def claims_at(self, row: int) -> list[Claim]:
        """Return the claim that a row is, or those that were read from it."""
        number, claims = self.search.memories.memories[row].number, self.beliefs.claims
        return [claims[number]] if number in claims else [claims[n] for n in self.beliefs.by_passage.get(number, ())]

    def is_outdated(self, row: int) -> bool:
        """Say whether a row states something that was superseded."""
        return bool(self.outdated_clauses(row))

    def outdated_clauses(self, row: int) -> list[str]:
        """Return the words of a row that state something which was superseded."""
        claims = self.claims_at(row) if self.beliefs.contested[row] else ()
        return [claim.memory.text for claim in claims if self.is_superseded(claim)]

    def successor(self, claim: Claim) -> Claim | None:
        """Return the claim that holds in place of a superseded one, if it may be seen."""
        for _ in range(LONGEST_CHAIN):
            if (following := self.beliefs.claims.get(claim.verdict.ended_by or 0)) is None:
                break
            if following.holds(self.present, self.as_of) and self.shows(following):
                return following
            claim = following
        return None

    @cached_property
    def _in_scope(self) -> Any:
        search = self.search
        if self.as_of is None:
            return search.visible
        return visible_rows(search.memories, replace(search.request, as_of=None))
