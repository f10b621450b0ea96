"""Belief revision: replay claims in the order in which they were made, and say where each one stands."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice

from triaxis.facts.revision import Revision, revise
from triaxis.knowledge.keys import Keys
from triaxis.ledger.claims import Claim, Position, Verdict
from triaxis.model.times import DAY, NEVER

# A slot can gather values that never exclude each other. A claim is compared with only the latest of them.
_RIVALS_COMPARED = 32
# "I moved last month" ends a "I live here" of last week, which was merely loose. "I moved in 2019" does not.
_LONG_AGO = 180 * DAY


def weigh(claims: Iterable[Claim], keys: Mapping[int, Keys], start: Position) -> dict[int, Verdict]:
    """Return the claims' verdicts. Those before `start` must be the facts that were open there."""
    beliefs = _Beliefs(keys)
    for claim in sorted(claims, key=lambda claim: claim.position):
        if claim.position < start:
            beliefs.open(claim)
        else:
            beliefs.take(claim)
    return beliefs.verdicts()


def as_part_of(fact: Verdict, claim: Claim) -> Verdict:
    """Return the verdict of a claim that repeats a fact: it shares the fact's fate, and nothing bears on it alone."""
    return fact._replace(closed_at=claim.memory.at, closed_by=claim.number)


class _Beliefs:
    """The facts that are open at one point of the replay."""

    def __init__(self, keys: Mapping[int, Keys]) -> None:
        self._keys = keys
        self._open: defaultdict[int, dict[int, Claim]] = defaultdict(dict)
        self._verdicts: dict[int, Verdict] = {}
        self._repeats: list[tuple[Claim, int]] = []

    def verdicts(self) -> dict[int, Verdict]:
        return self._verdicts | {claim.number: as_part_of(self._verdicts[fact], claim) for claim, fact in self._repeats}

    def open(self, claim: Claim) -> None:
        self._verdicts[claim.number] = Verdict(claim.number)
        for key in self._keys[claim.number].filed:
            self._open[key][claim.number] = claim

    def take(self, claim: Claim) -> None:
        if claim.withdrawn_at is not None or claim.dismissed:
            self._verdicts[claim.number] = as_part_of(Verdict(claim.number), claim)
            return
        bearings = [(fact, self._bearing(fact, claim)) for fact in self._facts_near(claim)]
        same = next((fact for fact, bearing in bearings if bearing is Revision.SAME), None)
        ended = [fact for fact, bearing in bearings if bearing is Revision.SUPERSEDES]
        if stronger := next((fact for fact in ended if self._stands(fact) and _outweighs(fact, claim)), None):
            verdict = Verdict(claim.number, max(stronger.since, claim.since), stronger.number)
            self._verdicts[claim.number] = as_part_of(verdict, claim)
            return
        for fact in ended:
            if claim.stated or not fact.stated:
                self._end(fact, claim)
        if same:
            self._repeats.append((claim, same.number))
        else:
            self.open(claim)

    def _facts_near(self, claim: Claim) -> list[Claim]:
        keys = self._keys[claim.number]
        near: dict[int, Claim] = {}
        for key in keys.earlier:
            near.update(islice(reversed(self._open[key].items()), _RIVALS_COMPARED if key in keys.rivals else None))
        return sorted(near.values(), key=lambda fact: fact.position)

    def _stands(self, fact: Claim) -> bool:
        return self._verdicts[fact.number].ended_by is None

    def _bearing(self, fact: Claim, claim: Claim) -> Revision:
        bearing = revise(fact.statement, claim.statement)
        if bearing is not Revision.SAME and claim.overrules == fact.identity:
            return Revision.SUPERSEDES
        # An inference neither merges with the user's word nor contests it.
        if bearing is not Revision.INDEPENDENT and (fact.stated != claim.stated or not self._stands(fact)):
            return Revision.SUPERSEDES
        return bearing

    def _end(self, fact: Claim, claim: Claim) -> None:
        verdict = self._verdicts[fact.number]
        if verdict.ended_by is None:
            ended_at = claim.since if claim.since > fact.memory.at else max(claim.memory.at, fact.since)
            verdict = Verdict(fact.number, ended_at, claim.number, ended_until=0)
        expiry = claim.memory.expires or NEVER
        if expiry < (fact.memory.expires or NEVER):
            # The fact outlives what ends it, so it stays open to claims that would end it for longer.
            self._verdicts[fact.number] = verdict._replace(ended_until=max(expiry, verdict.ended_until))
            return
        self._verdicts[fact.number] = as_part_of(verdict._replace(ended_until=NEVER), claim)
        for key in self._keys[fact.number].filed:
            del self._open[key][fact.number]


def _outweighs(fact: Claim, claim: Claim) -> bool:
    """Say whether a fact survives a later claim against it: a mere inference, or news of an older change."""
    if fact.stated != claim.stated:
        return fact.stated
    if claim.overrules is not None or claim.since == claim.memory.at or claim.memory.event_end is None:
        return False
    return claim.memory.event_end + (0 if fact.since < fact.memory.at else _LONG_AGO) <= fact.since
