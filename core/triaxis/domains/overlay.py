"""A user's domains as arrays over their working set."""

from collections.abc import Iterable, Sequence

import numpy as np
from sqlalchemy import Connection

from triaxis.arrays import Floats, Ints, Mask, with_room
from triaxis.domains.atlas import Atlas
from triaxis.domains.rules import HARD
from triaxis.embedding.service import stored_profile
from triaxis.ledger import domains as ledger
from triaxis.ledger.domains import NOWHERE, PLACES, DomainRow, Rule
from triaxis.ledger.rows import Change
from triaxis.recall.working_set import Overlay, WorkingSet


class DomainMap(Overlay):
    """The domains, in the order of `atlas`, and each row's place in them."""

    listens = frozenset({Change.PLACED})

    def __init__(self, memories: WorkingSet) -> None:
        super().__init__(memories)
        self.atlas = Atlas([], [], 0.0)
        self.rows: list[DomainRow] = []
        self.rules: dict[str, Rule] = {}
        """The terms that have hardened into rules."""
        self.dormant: Mask = np.zeros(0, bool)
        self._numbers: Ints = np.zeros((0, PLACES), np.intp)
        self._affinities: Floats = np.zeros((0, PLACES), np.float32)
        # Positions in the atlas. One past the last stands for no domain.
        self._positions: Ints = np.zeros((0, PLACES), np.int16)
        self._members: list[Ints] | None = None
        self._listed = 0

    @property
    def nbytes(self) -> int:
        return 2 * self._numbers.nbytes + self._affinities.nbytes + 2 * self.atlas.centroids.nbytes

    def update(self, connection: Connection, numbers: Sequence[int] | None) -> None:
        if numbers is None or 0 in numbers or not self.rows:
            self._read_domains(connection)
        self._grow()
        row_of = self.memories.row_of
        placed = ledger.read_placements(connection, self.memories.head.owner, numbers)
        self._numbers[[row_of[number] for number in numbers or () if number in row_of]] = NOWHERE
        rows = np.array([row_of.get(number, -1) for number in placed.numbers.tolist()], np.intp)
        held = rows >= 0
        self._numbers[rows[held]], self._affinities[rows[held]] = placed.domains[held], placed.affinities[held]
        # The ledger can be ahead, so a row may name a domain that is gone or not yet read. It then has none.
        known = np.append(self.atlas.numbers, -1)
        positions = np.searchsorted(self.atlas.numbers, self._numbers)
        self._positions = np.where(known[positions] == self._numbers, positions, len(self.atlas)).astype(np.int16)
        self._members = None

    def of_main(self, rows: Ints, values: Floats | Mask) -> Floats:
        """Given a value for each domain, return that of each row's main domain, or 0 if it has none."""
        self._grow()
        found: Floats = np.append(values, 0).astype(np.float32)[self._positions[rows, 0]]
        return found

    def membership(self, row: int) -> dict[str, float]:
        """Return `Record.domains` for a row."""
        self._grow()
        return ledger.membership(self._numbers[row].tolist(), self._affinities[row].tolist())

    def sizes(self) -> Ints:
        """Return how many rows belong to each domain, as their main one or not, and last how many to none."""
        return np.array([len(members) for members in self._member_lists()])

    def rows_in(self, positions: Iterable[int]) -> Mask:
        """Mark the rows that belong to any of these domains or to none at all."""
        members = self._member_lists()
        chosen = np.zeros(len(self.memories), bool)
        chosen[np.concatenate([members[position] for position in (*positions, -1)])] = True
        chosen[self._listed :] = True
        return chosen

    def _read_domains(self, connection: Connection) -> None:
        owner = self.memories.head.owner
        review, profile = ledger.read_review(connection, owner), stored_profile(connection)
        # Centroids from before a re-index mean nothing to the new embedder.
        is_current = review and profile and review.generation == profile.generation
        self.rows = ledger.read_domains(connection, owner) if is_current else []
        self.rules = ledger.read_rules(connection, owner, least=HARD) if self.rows else {}
        self.dormant = np.array([row.dormant for row in self.rows], bool)
        floor = review.floor if review else 0.0
        self.atlas = Atlas([row.number for row in self.rows], [row.centroid for row in self.rows], floor)

    def _grow(self) -> None:
        size, had = len(self.memories), len(self._positions)
        if had < size:
            self._numbers, self._affinities = with_room(self._numbers, size), with_room(self._affinities, size)
            self._positions = with_room(self._positions, size)
            self._positions[had:] = len(self.atlas)

    def _member_lists(self) -> list[Ints]:
        """Return each domain's rows, and last the rows that have no main domain."""
        if self._members is None:
            self._grow()
            self._listed = len(self.memories)
            positions = self._positions[: self._listed]
            rows = np.argsort(positions, axis=None, kind="stable") // PLACES
            ends = np.cumsum(np.bincount(positions.ravel(), minlength=len(self.atlas) + 1))
            self._members = [*np.split(rows, ends[:-1])[:-1], np.flatnonzero(positions[:, 0] == len(self.atlas))]
        return self._members
