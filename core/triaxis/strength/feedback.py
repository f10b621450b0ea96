"""Acting on what a caller says of a recall."""

import time
from collections.abc import Sequence

from triaxis.errors import InvalidInputError, NotFoundError
from triaxis.ledger import strength as ledger
from triaxis.ledger.owners import Head, head_of
from triaxis.ledger.strength import LoggedRecall
from triaxis.ledger.writer import Writer
from triaxis.model.feedback import Feedback, Outcome
from triaxis.model.times import to_micros
from triaxis.services import Services
from triaxis.strength.reflection import reflect
from triaxis.strength.usage import UsageLog
from triaxis.strength.weights import EXPLICIT, judge

# Long enough for the worker of the process that made the recall to log it.
_WAIT_SECONDS = 1.5
_POLL_SECONDS = 0.05
_UNKNOWN = (
    "This user has no recall with that id. Only their latest recalls are logged (recall_log_size), and a process "
    "without a worker logs its own when it consolidates or closes."
)


def give_feedback(
    services: Services, head: Head | None, recall_id: str, outcome: Outcome, hit_ids: Sequence[str] | None
) -> Feedback:
    """Weigh a recall's hits and reflect on it, in one transaction."""
    if head is None:
        raise NotFoundError(_UNKNOWN)
    services.part(UsageLog).flush()
    _wait_for(services, head.owner, recall_id)
    with services.database.write() as connection:
        if (entry := ledger.find_recall(connection, head.owner, recall_id)) is None:
            raise NotFoundError(_UNKNOWN)
        chosen = _chosen_hits(entry, hit_ids)
        if not services.enabled("feedback"):
            return Feedback()
        own = ledger.memories_by_id(connection, head.owner, chosen)
        rows = [own[hit_id] for hit_id in chosen if hit_id in own]
        with Writer(connection, head_of(connection, head.owner)) as writer:
            weights = judge(writer, entry, rows, EXPLICIT[outcome])
            per_day = services.settings.reflections_per_day if services.enabled("reflection") else 0
            reflection = reflect(writer, entry, rows, outcome, now=to_micros(services.clock()), per_day=per_day)
    return Feedback(weights=weights, reflection_id=reflection)


def _wait_for(services: Services, owner: int, recall_id: str) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        with services.database.read() as connection:
            if ledger.find_recall(connection, owner, recall_id):
                return
        time.sleep(_POLL_SECONDS)


def _chosen_hits(entry: LoggedRecall, hit_ids: Sequence[str] | None) -> list[str]:
    if hit_ids is None:
        return [hit_id for hit_id, relevant in entry.hits.items() if relevant]
    for place, hit_id in enumerate(hit_ids):
        if hit_id not in entry.hits:
            raise InvalidInputError(f"hit_ids[{place}] is not the id of a hit of that recall")
    return list(dict.fromkeys(hit_ids))
