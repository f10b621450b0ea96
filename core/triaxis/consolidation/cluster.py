"""Place new memories in domains, and review the domains as the store grows."""

from collections import Counter
from functools import partial

import numpy as np

from triaxis.arrays import Floats
from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.domains.atlas import Atlas
from triaxis.domains.dormancy import record_uses
from triaxis.domains.review import Outcome, OvertakenError, Reviewer
from triaxis.embedding.service import stored_profile
from triaxis.ledger import domains as ledger
from triaxis.ledger.domains import NOWHERE, Placements, Review
from triaxis.ledger.rows import Change
from triaxis.ledger.vectors import read_vectors
from triaxis.ledger.writer import Writer
from triaxis.model.times import to_micros
from triaxis.services import Services

_LARGE_STORE = 5000


class Cluster(Step):
    """Keeps each user's domains. A review reads all their vectors, so it waits until they have grown by a share."""

    order = 50
    listens = frozenset({Change.EMBEDDED})
    batch_size = 4096
    patience = 100

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._anchors: dict[str, dict[str, Floats]] = {}

    def run(self, batch: Batch) -> Commit | None:
        owner = batch.head.owner
        with self.services.database.snapshot() as connection:
            profile, last = stored_profile(connection), ledger.read_review(connection, owner)
            domains = ledger.read_domains(connection, owner)
            times = ledger.read_placeable(connection, owner, batch.numbers)
            if not profile or not times:
                return None
            if last and last.generation != profile.generation:
                last = None
            placed = ledger.read_placements(connection, owner, list(times)).numbers.tolist() if last else []
            numbers, vectors = read_vectors(connection, owner, sorted(times.keys() - placed))

        names = {row.name for row in domains if row.name}
        if not last or _is_due(last, len(numbers)) or names != self.services.settings.declared_domains.keys():
            floor = min(reading.floor for reading in profile.readings.values())
            return self._review(batch, Review(profile.generation, floor, 0, 0), same_embedder=last is not None)
        if not len(numbers):
            return None
        atlas = Atlas([row.number for row in domains], [row.centroid for row in domains], last.floor)
        new = atlas.place(numbers, vectors, np.full(len(numbers), NOWHERE))
        arrivals = list(zip(new.domains[:, 0].tolist(), map(times.__getitem__, numbers.tolist()), strict=True))
        return partial(self._store, batch, last._replace(since=last.since + len(numbers)), new, arrivals)

    def _review(self, batch: Batch, review: Review, *, same_embedder: bool) -> Commit | None:
        declared = self._declared(review.generation)
        try:
            reviewer = Reviewer(self.services.database, batch.head.owner, review.floor)
            outcome = reviewer.review(declared, same_embedder=same_embedder)
        except OvertakenError:
            return None

        def commit(writer: Writer) -> None:
            given = _store_domains(writer, outcome)
            placed = outcome.changed._replace(domains=outcome.changed.domains.copy())
            for provisional, number in given.items():
                placed.domains[placed.domains == provisional] = number
            arrivals = [(given.get(domain, domain), at) for domain, at in outcome.arrivals]
            ledger.remove_placements(writer.connection, writer.owner, outcome.unplaced)
            writer.log(Change.PLACED, [0, *outcome.unplaced])
            self._store(batch, review._replace(reviewed=outcome.reviewed), placed, arrivals, writer)
            batch.counts.update(outcome.events + Counter(reviews=1))

        return commit

    def _store(
        self, batch: Batch, review: Review, placed: Placements, arrivals: list[tuple[int, int]], writer: Writer
    ) -> None:
        ledger.write_placements(writer.connection, writer.owner, placed)
        ledger.write_review(writer.connection, writer.owner, review)
        # A memory dated in the future must not send every other domain to sleep.
        now = to_micros(batch.now)
        uses = ((domain, min(at, now)) for domain, at in arrivals)
        events = record_uses(writer.connection, writer.owner, uses, days=self.services.settings.dormant_days)
        writer.log(Change.PLACED, [0] * bool(events) + placed.numbers.tolist())
        batch.counts.update(events)

    def _declared(self, generation: str) -> dict[str, Floats]:
        declared = self.services.settings.declared_domains
        if declared and generation not in self._anchors:
            vectors = self.services.embeddings.documents([f"{name}: {about}" for name, about in declared.items()])
            self._anchors = {generation: dict(zip(declared, vectors, strict=True))}
        return self._anchors.get(generation, {})


def _is_due(last: Review, new: int) -> bool:
    """A small store is reviewed when it has grown by a tenth, and a large one by a quarter."""
    return last.since + new >= max(1, last.reviewed // (10 if last.reviewed < _LARGE_STORE else 4))


def _store_domains(writer: Writer, outcome: Outcome) -> dict[int, int]:
    """Replace the domains but keep their use, which recalls may have changed. Returns the new ones' numbers."""
    stored = {row.number: row for row in ledger.read_domains(writer.connection, writer.owner)}
    given = {row.number: writer.next_number() for row in outcome.domains if row.number < 0}
    rows = [
        stored.get(row.number, row)._replace(
            number=given.get(row.number, row.number), name=row.name, centroid=row.centroid
        )
        for row in outcome.domains
    ]
    ledger.remove_domains(writer.connection, writer.owner, stored.keys() - {row.number for row in rows})
    ledger.write_domains(writer.connection, writer.owner, rows)
    return given
