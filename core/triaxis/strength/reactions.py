"""Implicit feedback: what a user's next message says of the recall before it."""

from collections.abc import Sequence

from triaxis.ledger import strength as ledger
from triaxis.ledger.rows import PASSAGE, MemoryRow
from triaxis.ledger.strength import LoggedRecall
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Role
from triaxis.model.times import HOUR
from triaxis.strength.cues import find_cue, gist
from triaxis.strength.usage import leading_hits, mark_of
from triaxis.strength.weights import CORRECTION, FOLLOW_UP, Verdict, judge

_LONGEST_PAUSE = HOUR
_CARRYING_ON = ("approval", "item", "elliptical")
_SHARED_TERMS = 2


def read_reactions(writer: Writer, rows: Sequence[MemoryRow]) -> None:
    """Let new user messages strengthen or weaken what was served just before them in their sessions."""
    said = [row for row in rows if row.kind == PASSAGE and row.role == Role.USER and row.session]
    # A message's passages have consecutive numbers, and only the first one reacts.
    continuations = {row.number + 1 for row in said}
    if not (said := [row for row in said if row.number not in continuations]):
        return
    waiting = ledger.unanswered_recalls(writer.connection, writer.owner, {row.session for row in said})
    for message in said:
        before = [entry for entry in waiting if entry.session == message.session and entry.sequence < message.number]
        # The message that was a recall's query is no reaction to that recall.
        if before and (own := [entry for entry in before if entry.query_mark == mark_of(message.text)]):
            before = before[: before.index(own[0])]
        for entry in before:
            waiting.remove(entry)
            _settle(writer, entry._replace(answered=True), message, is_latest=entry is before[-1])


def _settle(writer: Writer, entry: LoggedRecall, message: MemoryRow, *, is_latest: bool) -> None:
    # What the caller said outright stands.
    if is_latest and not entry.verdicts and message.recorded_at - entry.at <= _LONGEST_PAUSE:
        served = ledger.memories_by_id(writer.connection, writer.owner, leading_hits(entry)).values()
        verdict, rows = _reaction(message, list(served))
        judge(writer, entry, rows, verdict)
    else:
        ledger.rewrite_recall(writer.connection, writer.owner, entry)


def _reaction(message: MemoryRow, served: list[MemoryRow]) -> tuple[Verdict, list[MemoryRow]]:
    text, terms = gist(message.text), set(message.terms.split())
    if find_cue("correction", text):
        return CORRECTION, served
    if any(find_cue(name, text) for name in _CARRYING_ON):
        return FOLLOW_UP, served
    return FOLLOW_UP, [row for row in served if len(terms.intersection(row.terms.split())) >= _SHARED_TERMS]
