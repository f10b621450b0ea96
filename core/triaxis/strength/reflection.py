"""Reflections: derived memories that a recall went badly, which come back on similar queries."""

from collections.abc import Sequence
from typing import Any

import orjson

from triaxis.language.terms import terms
from triaxis.ledger.rows import MemoryRow, Relation, new_id, read_json
from triaxis.ledger.strength import LoggedRecall, latest_of_kind
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Layer, Origin, Role
from triaxis.model.feedback import Outcome
from triaxis.model.times import DAY, from_micros
from triaxis.strength.kinds import REFLECTION
from triaxis.strength.wording import wording_for
from triaxis.write.analysis import analyse

_COMPARED = 500
_SAME_QUERY = 0.6
_MOST_DATES = 3
_DEEPEST = 3


def reflect(
    writer: Writer, entry: LoggedRecall, judged: Sequence[MemoryRow], outcome: Outcome, *, now: int, per_day: int
) -> str | None:
    """Return the id of the reflection on a bad outcome, making it if need be. A good outcome retires it."""
    judged = [row for row in judged if row.kind != REFLECTION and row.depth < _DEEPEST]
    if not judged or not entry.query or not (asked := set(terms(entry.query))):
        return None
    earlier = latest_of_kind(writer.connection, writer.owner, REFLECTION, limit=max(_COMPARED, per_day))
    numbers = {row.number for row in judged}
    similar = [(row, read_json(row.details)) for row in earlier if _stands_for(row, asked, now)]
    if outcome is Outcome.HELPFUL:
        writer.update({row.number: {"valid_to": now} for row, said in similar if numbers.issuperset(said["judged"])})
        return None
    for row, said in similar:
        if said["outcome"] in (outcome, Outcome.HARMFUL) and numbers.intersection(said["judged"]):
            return row.id
    if sum(row.recorded_at > now - DAY for row in earlier) >= per_day:
        return None
    return _write(writer, entry.query, entry.session, judged, outcome, now)


def _stands_for(reflection: MemoryRow, asked: set[str], now: int) -> bool:
    if reflection.valid_to is not None or (reflection.expires is not None and reflection.expires <= now):
        return False
    own = set(reflection.terms.split())
    return len(own & asked) >= _SAME_QUERY * len(own | asked)


def _write(writer: Writer, query: str, session: str, judged: Sequence[MemoryRow], outcome: Outcome, now: int) -> str:
    # Dates point at the judged memories. Quoting them would put them back into the context.
    dates = dict.fromkeys(from_micros(row.at, row.utc_offset).date().isoformat() for row in judged)
    text = wording_for(query)[outcome].format(query=query, dates=", ".join(sorted(list(dates)[:_MOST_DATES])))
    # It is found by the query's words alone, and is neither a question nor about those dates.
    analysis = analyse(query, from_micros(now))._replace(text=text, traits=0, event_start=None, event_end=None)
    scope: dict[str, Any] = judged[0].scope() | {
        "role": Role.USER,
        "speaker": None,
        "session": session or judged[0].session,
        "at": now,
        "recorded_at": now,
        "expires": min((row.expires for row in judged if row.expires is not None), default=None),
    }
    reflection = MemoryRow(
        number=writer.next_number(),
        id=new_id(),
        kind=REFLECTION,
        layer=Layer.PROCEDURAL,
        origin=Origin.DERIVED,
        depth=1 + max(row.depth for row in judged),
        details=orjson.dumps({"outcome": outcome, "judged": [row.number for row in judged]}).decode(),
        **scope,
        **analysis._asdict(),
    )
    # It rests on feedback. Citing the judged messages would offer them as evidence for the very query they failed.
    writer.add(reflection, sources=[])
    for row in judged:
        writer.link(reflection.number, Relation.DERIVED, row.number)
    return reflection.id
