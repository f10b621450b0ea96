"""Making recall follow the facts.

The fitted ranker ranks passages. A stated fact repeats part of one, so it competes only where it knows better: when
the query asks for its slot, when it replaces something that was found, or when a filter hides its passage.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from triaxis.facts.statements import SELF
from triaxis.knowledge.beliefs import View
from triaxis.knowledge.views import grouped
from triaxis.knowledge.wording import Asked, asked_about, asks_about_before
from triaxis.language.terms import terms
from triaxis.ledger.claims import Claim
from triaxis.recall.candidates import Candidates
from triaxis.recall.evidence import Evidence
from triaxis.recall.query import Query
from triaxis.recall.working_set import NO_ROW

# Scores are log-odds.
_OUTDATED = -2.0
_AHEAD = 0.1
# A query concerns a fact that is most of its passage, or that matches nearly as well as the whole.
_MOST_OF_IT = 0.6
_NEARLY_AS_WELL = 0.8
_ANSWERS = 3
_LITTLE_MORE = 20


def follow_facts(view: View, found: Candidates, evidence: Evidence | None) -> Candidates:
    """Put current facts ahead of what they replaced, and the facts that a query asks for ahead of all."""
    beliefs, query = view.beliefs, view.search.query
    if not beliefs.claims:
        return found
    passages = beliefs.passage_row[found.rows]
    repeats = passages != NO_ROW
    if view.search.visible is not None:
        repeats &= view.search.visible[passages]
    ranking = _Ranking(view, found.only(~repeats), evidence)
    asked = asked_about(query.text_to_embed)
    contested = np.flatnonzero(beliefs.contested[ranking.kept.rows]).tolist()
    looks_back = bool(asked or contested) and asks_about_before(query.text_to_embed)
    if not looks_back and not query.periods:
        for place in contested:
            ranking.put_successors_first(place)
    if asked and not query.periods:
        ranking.put_first(_answers(view, asked, looks_back=looks_back))
    return ranking.kept.moved("facts", ranking.targets, ranking.relevant)


class _Ranking:
    """The scores that some rows should have instead of their own."""

    def __init__(self, view: View, kept: Candidates, evidence: Evidence | None) -> None:
        self._view = view
        self._evidence = evidence
        self.kept = kept
        self.targets: dict[int, float] = {}
        self.relevant: set[int] = set()

    def put_successors_first(self, place: int) -> None:
        view, row, score = self._view, int(self.kept.rows[place]), float(self.kept.scores[place])
        if not view.is_outdated(row):
            return
        concerned = [claim for claim in view.claims_at(row) if self._concerns(claim, row)]
        for claim in concerned:
            current = view.successor(claim) if view.is_superseded(claim) else claim
            if current and view.shows(current) and current.holds(view.present, view.as_of):
                # Naming what was replaced is a tie to its successor, however many other words the query has.
                names_old = current is not claim and _is_named(claim, view.search.query)
                self._raise(current, score + _AHEAD, relevant=names_old or bool(self.kept.relevant[place]))
        if any(map(view.is_superseded, concerned)):
            self.targets[row] = score + _OUTDATED

    def put_first(self, claims: Sequence[Claim]) -> None:
        best = max([float(self.kept.scores.max(initial=0)), *self.targets.values()])
        for rank, claim in enumerate(reversed(claims), 1):
            self._raise(claim, best + rank * _AHEAD, relevant=True)

    def _concerns(self, claim: Claim, row: int) -> bool:
        memories = self._view.search.memories
        if len(claim.memory.text) >= _MOST_OF_IT * len(memories.memories[row].text):
            return True
        rows = [row, *(memories.row_of[other.number] for other in self._view.claims_at(row))]
        own = self._matches.get(memories.row_of[claim.number], 0)
        return own > 0 and own >= _NEARLY_AS_WELL * max(self._matches.get(each, 0) for each in rows)

    @cached_property
    def _matches(self) -> dict[int, float]:
        """How well each shortlisted row matches by itself, without the turns around it."""
        assert self._evidence, "a row is asked about only if a channel found it"
        matches = np.sum(list(self._evidence.scores.values()), axis=0)
        return dict(zip(self._evidence.shortlist.rows.tolist(), matches.tolist(), strict=True))

    def _raise(self, claim: Claim, score: float, *, relevant: bool) -> None:
        row = self._row_to_show(claim)
        place = self.kept.places.get(row)
        self.targets[row] = max(
            score, self.targets.get(row, score if place is None else float(self.kept.scores[place]))
        )
        if relevant:
            self.relevant.add(row)

    def _row_to_show(self, claim: Claim) -> int:
        """A passage that says more than its fact, and nothing stale, is the better hit."""
        view, memories = self._view, self._view.search.memories
        passage = memories.row_of.get(claim.passage, NO_ROW)
        is_fit = view.shows_row(passage) and not view.is_outdated(passage)
        says_more = is_fit and len(memories.memories[passage].text) > len(claim.memory.text) + _LITTLE_MORE
        return passage if says_more else memories.row_of[claim.number]


def _is_named(claim: Claim, query: Query) -> bool:
    value = terms(claim.statement.value)
    return bool(value) and all(term in query.terms for term in value)


def _answers(view: View, asked: Sequence[Asked], *, looks_back: bool) -> list[Claim]:
    """Return the facts that a query asks for, the latest first."""
    speakers = view.search.query.speakers[:1]
    claims = [
        claim
        for slot, topic in asked
        for claim in view.seen([slot])
        if claim.statement.subject == SELF
        and topic in ("", claim.statement.topic)
        and (not speakers or claim.memory.speaker in speakers)
    ]
    current = [claim for claim in claims if claim.holds(view.present, view.as_of)]
    former = [
        claim
        for claim in (claims if looks_back else ())
        if (view.is_superseded(claim) or claim.statement.past) and claim.withdrawn_at is None and not claim.dismissed
    ]
    facts = sorted(grouped(former or current), key=lambda fact: (not fact[0].statement.negated, fact[-1].position))
    return [fact[-1] for fact in reversed(facts[-_ANSWERS:])]
