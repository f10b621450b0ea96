"""From scored candidates to hits: demote what is stale or empty of news, and give each message one place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from triaxis.arrays import Floats, Mask
from triaxis.domains.routing import memberships
from triaxis.language.cues import Trait
from triaxis.language.terms import terms
from triaxis.ledger.rows import PASSAGE, MemoryRow, record_fields
from triaxis.model.records import Hit
from triaxis.model.times import NEVER
from triaxis.recall.candidates import Candidates
from triaxis.recall.channels.base import Search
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
    lost = _SUPERSEDED * (shortlist["valid_to"] <= _horizon(search))
    asked = search.query.terms.keys()
    is_question = shortlist["traits"] & Trait.ONLY_QUESTION.value != 0
    for place in np.flatnonzero(is_question & (shortlist["length"] <= len(asked) + 1)).tolist():
        if asked >= set(search.memories.memories[shortlist.rows[place]].terms.split()):
            lost[place] += _ECHO
    return lost


def is_echo(demoted: Floats) -> Mask:
    """Mark the candidates that were demoted for being the query itself, which tell a model nothing."""
    return demoted <= _ECHO


def choose_hits(search: Search, found: Candidates, outdated_clauses: Callable[[int], list[str]]) -> list[Hit]:
    """Return the best messages, with each one's share from every channel."""
    limit = search.request.limit
    repeats = _repeats(search, found)
    if repeats.any():
        found = found.with_share("repeat", repeats)
    groups: dict[int, _Group] = {}
    messages = search.memories["message"][found.rows].tolist()
    for place in np.argsort(-found.scores, kind="stable").tolist():
        if group := groups.get(messages[place]):
            group.others.append(place)
        elif len(groups) < limit:
            groups[messages[place]] = _Group(place, [])
        else:
            break
    return [_hit(search, found, group, outdated_clauses) for group in groups.values()]


def _repeats(search: Search, found: Candidates) -> Floats:
    """The same words from the same speaker add little the second time."""
    lost = np.zeros(len(found.rows))
    seen: dict[tuple[str, str | None], int] = {}
    rows, memories = found.rows.tolist(), search.memories.memories
    for place in np.argsort(-found.scores, kind="stable").tolist():
        memory = memories[rows[place]]
        times = seen[memory.text, memory.speaker] = seen.get((memory.text, memory.speaker), -1) + 1
        lost[place] = _REPEAT * max(times - 1, 0)
        if len(seen) > 2 * search.request.limit:
            break
    return lost


def _hit(search: Search, found: Candidates, group: _Group, outdated_clauses: Callable[[int], list[str]]) -> Hit:
    memories, row = search.memories.memories, int(found.rows[group.best])
    memory, shown = memories[row], [row]
    fields = record_fields(memory, search.memories.sources[row])
    if group.others and memory.kind == PASSAGE:
        others = (int(found.rows[place]) for place in group.others if found.relevant[place])
        shown = [row, *(other for other in others if memories[other].kind == PASSAGE)][:_PASSAGES_PER_HIT]
        fields["text"] = _joined(sorted(memories[each] for each in shown))
    is_replaced = memory.valid_to is not None and memory.valid_to <= _horizon(search)
    outdated = list(dict.fromkeys(clause for each in shown for clause in outdated_clauses(each)))
    fields["superseded"] = is_replaced or bool(outdated)
    if outdated and not is_replaced and set(terms(fields["text"])) - set(terms(" ".join(outdated))):
        fields["superseded_parts"] = outdated
    why = {name: share for name, share in zip(found.names, found.shares[:, group.best].tolist(), strict=True) if share}
    relevant = any(found.relevant[place] for place in (group.best, *group.others))
    return Hit(**fields, domains=memberships(search, row), score=sum(why.values()), why=why, relevant=relevant)


def _joined(passages: Sequence[MemoryRow]) -> str:
    text = passages[0].text
    for previous, passage in pairwise(passages):
        text += (" " if passage.number == previous.number + 1 else " … ") + passage.text
    return text


def _horizon(search: Search) -> int:
    """What was superseded only after `as_of` was still current then."""
    as_of = search.request.as_of
    return NEVER - 1 if as_of is None else as_of
