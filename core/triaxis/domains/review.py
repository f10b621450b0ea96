"""The offline review: reshape a user's domains on a sample, then rescan every memory against them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from triaxis.arrays import Floats, Ints
from triaxis.domains.atlas import Atlas
from triaxis.domains.life_cycle import LifeCycle
from triaxis.ledger import domains as ledger
from triaxis.ledger.database import Database, in_chunks
from triaxis.ledger.domains import NOWHERE, PLACES, DomainRow, Placements
from triaxis.ledger.vectors import read_vectors

_SAMPLE = 16_000
_WORTH_WRITING = 0.1


@dataclass
class Outcome:
    """What a review found. New domains have negative numbers."""

    domains: list[DomainRow]
    changed: Placements
    arrivals: list[tuple[int, int]]
    """The domain and time of each memory that has a new main domain."""
    unplaced: list[int]
    """The memories that have lost their vectors."""
    reviewed: int
    events: Counter[str] = field(default_factory=Counter)


class Reviewer:
    """Reviews one owner's domains, holding only a sample of their vectors in memory at once."""

    def __init__(self, database: Database, owner: int, floor: float) -> None:
        self._database = database
        self._owner = owner
        self._floor = floor
        with database.snapshot() as connection:
            self._times = ledger.read_placeable(connection, owner)
            self._domains = ledger.read_domains(connection, owner)
            stored = ledger.read_placements(connection, owner)
        numbers = np.array(sorted(self._times), np.intp)
        kept = np.isin(stored.numbers, numbers)
        rows = np.searchsorted(numbers, stored.numbers[kept])
        self._unplaced: list[int] = stored.numbers[~kept].tolist()
        self._before = Placements(
            numbers, np.zeros((len(numbers), PLACES), np.intp), np.full((len(numbers), PLACES), -1.0)
        )
        self._before.domains[rows], self._before.affinities[rows] = stored.domains[kept], stored.affinities[kept]

    def review(self, declared: Mapping[str, Floats], *, same_embedder: bool) -> Outcome:
        """Review the domains. After a change of embedder they are found again from their members."""
        numbers, homes = self._before.numbers, self._before.domains[:, 0].copy()
        # Scrambling by number keeps nearly the same sample from one review to the next.
        sample = np.sort(np.argsort(numbers * 2654435761 % 2**32)[:_SAMPLE])
        cycle = LifeCycle(self._vectors(numbers[sample]), homes[sample], total=len(numbers), floor=self._floor)
        known = {row.name: row.number for row in self._domains}
        names = {cycle.declare(known.get(name), anchor): name for name, anchor in declared.items()}
        atlas = cycle.run({row.number: row.centroid for row in self._domains if same_embedder})
        homes[sample] = cycle.homes
        after = self._rescan(atlas, homes)

        # A domain that is nobody's main one dissolves.
        alive = {*after.domains[:, 0].tolist(), *names}
        after.domains[~np.isin(after.domains, list(alive))] = NOWHERE
        domains = [DomainRow(n, names.get(n), centroid) for n, centroid in cycle.centroids.items() if n in alive]
        return self._outcome(domains, after, cycle.events)

    def _vectors(self, numbers: Ints) -> Floats:
        with self._database.read() as connection:
            found, vectors = read_vectors(connection, self._owner, numbers.tolist())
        if len(found) < max(len(numbers), 1):
            raise OvertakenError
        return vectors[np.argsort(found)]

    def _rescan(self, atlas: Atlas, homes: Ints) -> Placements:
        numbers = self._before.numbers
        chunks = [
            atlas.place(numbers[rows], self._vectors(numbers[rows]), homes[rows])
            for rows in in_chunks(range(len(numbers)))
        ]
        return Placements(*map(np.concatenate, zip(*chunks, strict=True)))

    def _outcome(self, domains: list[DomainRow], after: Placements, events: Counter[str]) -> Outcome:
        before = self._before
        differs = (after.domains != before.domains) | (abs(after.affinities - before.affinities) > _WORTH_WRITING)
        changed = Placements(*(column[differs.any(axis=1)] for column in after))
        arrived = after.domains[:, 0] != before.domains[:, 0]
        events["moved"] = int(np.sum(arrived & (before.domains[:, 0] != NOWHERE)))
        times = [self._times[number] for number in after.numbers[arrived].tolist()]
        arrivals = list(zip(after.domains[arrived, 0].tolist(), times, strict=True))
        return Outcome(domains, changed, arrivals, self._unplaced, len(after.numbers), events)


class OvertakenError(Exception):
    """Memories were erased or re-indexed during a review, so nothing that it found would be committed."""
