"""Learning from recalls, off the hot path: which domains are in use, and which routes prove right."""

from collections import defaultdict, deque
from contextlib import suppress
from typing import NamedTuple

from triaxis.domains import rules
from triaxis.domains.dormancy import record_uses
from triaxis.errors import StorageError
from triaxis.language.terms import terms
from triaxis.ledger import domains as ledger
from triaxis.ledger.memories import find_memory
from triaxis.ledger.owners import Head, head_of
from triaxis.ledger.rows import Change
from triaxis.ledger.writer import Writer
from triaxis.model.times import to_micros
from triaxis.recall.request import Request
from triaxis.recall.result import Recall
from triaxis.services import Part, Services

_MOST_WAITING = 2000
_QUERY_CHARS = 300


class _Served(NamedTuple):
    epoch: int
    query: str
    best_hit: str
    at: int


class RoutingLog(Part):
    """Recent recalls, kept until background work next runs. They are statistics, so a crash may lose some."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._waiting: deque[tuple[int, _Served]] = deque(maxlen=_MOST_WAITING)

    def served(self, head: Head, request: Request, found: Recall) -> None:
        """Note a recall that was routed and found something."""
        if found.activation.domains and found.hits and found.hits[0].relevant and request.as_of is None:
            at = min(to_micros(request.now), request.present)
            self._waiting.append((head.owner, _Served(head.epoch, request.text[-_QUERY_CHARS:], found.hits[0].id, at)))

    def flush(self) -> None:
        by_owner = defaultdict(list)
        with suppress(IndexError):
            for _ in range(len(self._waiting)):
                owner, served = self._waiting.popleft()
                by_owner[owner].append(served)
        if not by_owner:
            return
        with self.services.database.write() as connection:
            for owner, recalls in sorted(by_owner.items()):
                head = head_of(connection, owner)
                with Writer(connection, head) as writer:
                    self._learn(writer, [served for served in recalls if served.epoch == head.epoch])

    def close(self) -> None:
        with suppress(StorageError):
            self.flush()

    def _learn(self, writer: Writer, recalls: list[_Served]) -> None:
        connection, owner = writer.connection, writer.owner
        before = ledger.read_rules(connection, owner)
        after, uses = dict(before), []
        for served in recalls:
            if hit := find_memory(connection, owner, served.best_hit):
                places = ledger.read_placements(connection, owner, [hit.number]).domains.ravel().tolist()
                if domains := [number for number in places if number != ledger.NOWHERE]:
                    # The word of a memory that will expire must not outlive it in a rule.
                    words = hit.terms.split() if hit.expires is None else []
                    rules.learn(after, dict.fromkeys(terms(served.query)), words, domains)
                    uses.append((domains[0], served.at))
        after = rules.strongest(after)
        ledger.write_rules(connection, owner, before, after)
        events = record_uses(connection, owner, uses, days=self.services.settings.dormant_days)
        if events or rules.hardened(before) != rules.hardened(after):
            writer.log(Change.PLACED, [0])
