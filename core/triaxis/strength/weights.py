"""Rocchio weights: each verdict on a hit moves its memory's weight a step, within fixed bounds."""

from collections.abc import Sequence
from typing import NamedTuple

from triaxis.ledger import strength as ledger
from triaxis.ledger.rows import Change, MemoryRow
from triaxis.ledger.strength import LoggedRecall, Usage
from triaxis.ledger.writer import Writer
from triaxis.model.feedback import Outcome
from triaxis.strength.usage import MOST_COUNTED, practised

LIGHTEST, HEAVIEST = 0.5, 2.0


class Verdict(NamedTuple):
    """A step, and the weight beyond which verdicts of its kind push no further."""

    name: str
    step: float
    bound: float


EXPLICIT = {
    Outcome.HELPFUL: Verdict(Outcome.HELPFUL, 0.3, HEAVIEST),
    Outcome.IRRELEVANT: Verdict(Outcome.IRRELEVANT, -0.25, LIGHTEST),
    Outcome.HARMFUL: Verdict(Outcome.HARMFUL, -0.5, LIGHTEST),
}
# These are guesses, and what is served is what gets followed up: narrow bounds keep that loop from running away.
FOLLOW_UP = Verdict("follow_up", 0.05, 1.2)
CORRECTION = Verdict("correction", -0.15, 0.7)


def judge(writer: Writer, entry: LoggedRecall, rows: Sequence[MemoryRow], verdict: Verdict) -> dict[str, float]:
    """Apply a verdict to some of a recall's hits, in place of any earlier one, and return their weights by id."""
    connection, owner = writer.connection, writer.owner
    known = ledger.read_usage(connection, owner, [row.number for row in rows])
    verdicts, weights, changed = dict(entry.verdicts), {}, []
    for row in rows:
        usage = known.get(row.number, Usage(row.number))
        earlier, earlier_step = verdicts.get(row.id, ("", 0.0))
        if earlier != verdict.name:
            start = min(max(usage.weight - earlier_step, LIGHTEST), HEAVIEST)
            helpful = usage.helpful - (earlier == Outcome.HELPFUL) + (verdict.name == Outcome.HELPFUL)
            usage = usage._replace(weight=_moved(start, verdict), helpful=min(max(helpful, 0), MOST_COUNTED))
            changed.append(practised(usage, entry.at) if verdict.step > 0 else usage)
            verdicts[row.id] = verdict.name, usage.weight - start
        weights[row.id] = usage.weight
    ledger.write_usage(connection, owner, changed)
    ledger.rewrite_recall(connection, owner, entry._replace(verdicts=verdicts))
    writer.log(Change.USED, [usage.number for usage in changed])
    return weights


def _moved(weight: float, verdict: Verdict) -> float:
    low, high = sorted((weight, weight + verdict.step))
    return round(min(max(verdict.bound, low), high), 6)
