"""From scored candidates to hits: demote what is stale or empty of news, and give each message one place."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from triaxis.arrays import Floats
from triaxis.language.cues import Trait
from triaxis.ledger.rows import PASSAGE, MemoryRow, record_fields
from triaxis.model.records import Hit
from triaxis.model.times import NEVER
from triaxis.recall.evidence import Evidence

# Scores are log-odds, so these are not fitted: the public sets hold no edits and no repeated questions.
_SUPERSEDED = -5.0
_ECHO = -10.0
_REPEAT = -3.0
_PASSAGES_PER_HIT = 3


@dataclass
class _Group:
    """The best candidate of one message, and other good passages of it."""

    best: int
    others: list[int]


def demotions(evidence: Evidence) -> Floats:
    """Return what each candidate loses for being superseded, or for being the query itself, asked before."""
    search, shortlist = evidence.search, evidence.shortlist
    lost = _SUPERSEDED * (shortlist["valid_to"] <= _horizon(evidence))
    asked = search.query.terms.keys()
    is_question = shortlist["traits"] & Trait.ONLY_QUESTION.value != 0
    for place in np.flatnonzero(is_question & (shortlist["length"] <= len(asked) + 1)).tolist():
        if asked >= set(search.memories.memories[shortlist.rows[place]].terms.split()):
            lost[place] += _ECHO
    return lost


def choose_hits(evidence: Evidence, shares: dict[str, Floats], limit: int) -> list[Hit]:
    """Return the best messages, with each one's share from every channel."""
    scores = np.sum(list(shares.values()), axis=0)
    repeats = _repeats(evidence, scores, limit)
    if repeats.any():
        shares, scores = shares | {"repeat": repeats}, scores + repeats
    groups: dict[int, _Group] = {}
    messages = evidence.shortlist["message"].tolist()
    for place in np.argsort(-scores, kind="stable").tolist():
        if group := groups.get(messages[place]):
            group.others.append(place)
        elif len(groups) < limit:
            groups[messages[place]] = _Group(place, [])
        else:
            break
    table = np.array(list(shares.values()))[:, [group.best for group in groups.values()]].T.tolist()
    return [
        _hit(evidence, group, {name: share for name, share in zip(shares, why, strict=True) if share})
        for group, why in zip(groups.values(), table, strict=True)
    ]


def _repeats(evidence: Evidence, scores: Floats, limit: int) -> Floats:
    """The same words from the same speaker add little the second time."""
    lost = np.zeros(len(scores))
    seen: dict[tuple[str, str | None], int] = {}
    rows, memories = evidence.shortlist.rows.tolist(), evidence.search.memories.memories
    for place in np.argsort(-scores, kind="stable").tolist():
        memory = memories[rows[place]]
        times = seen[memory.text, memory.speaker] = seen.get((memory.text, memory.speaker), -1) + 1
        lost[place] = _REPEAT * max(times - 1, 0)
        if len(seen) > 2 * limit:
            break
    return lost


def _hit(evidence: Evidence, group: _Group, why: dict[str, float]) -> Hit:
    memories, rows = evidence.search.memories, evidence.shortlist.rows
    row = rows[group.best]
    memory = memories.memories[row]
    fields = record_fields(memory, memories.sources[row])
    if group.others and memory.kind == PASSAGE:
        others = (memories.memories[rows[place]] for place in group.others if evidence.relevant[place])
        passages = [memory, *(other for other in others if other.kind == PASSAGE)]
        fields["text"] = _joined(sorted(passages[:_PASSAGES_PER_HIT]))
    fields["superseded"] = memory.valid_to is not None and memory.valid_to <= _horizon(evidence)
    relevant = any(evidence.relevant[place] for place in (group.best, *group.others))
    return Hit(**fields, score=sum(why.values()), why=why, relevant=relevant)


def _joined(passages: Sequence[MemoryRow]) -> str:
    text = passages[0].text
    for previous, passage in pairwise(passages):
        text += (" " if passage.number == previous.number + 1 else " … ") + passage.text
    return text


def _horizon(evidence: Evidence) -> int:
    """What was superseded only after `as_of` was still current then."""
    as_of = evidence.search.request.as_of
    return NEVER - 1 if as_of is None else as_of
