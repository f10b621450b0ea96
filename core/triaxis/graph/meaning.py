"""What the claims add up to: which names are one entity, when a relation held, and how strong it is."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from triaxis.graph.store import SAME_AS, Claim
from triaxis.ledger.strength import Usage
from triaxis.model.times import DAY

INTENTS = {
    "recommend": ("likes", "dislikes", "avoids", "owns", "uses", "does", "tried", "visited", "lives_in"),
    "plan": ("plans", "needs", "avoids", "dislikes", "likes", "lives_in", "works_at", "located_in", "owns", "knows"),
    "explain": ("causes", "helps", "needs", "chose", "tried", "uses"),
}
"""The relations that serve each purpose."""

ONE_AT_A_TIME = frozenset({"lives_in", "works_at"})
OPPOSITES = {"likes": "dislikes", "dislikes": "likes"}

_HALF_LIFE = 180 * DAY
_LONGEST_CHAIN = 4


def canonical_keys(claims: Iterable[Claim]) -> dict[str, str]:
    """Return what each alias stands for. One that could stand for two entities, as with two sisters, is left out."""
    targets = defaultdict(set)
    for claim in claims:
        if claim.predicate == SAME_AS:
            targets[claim.subject].add(claim.object)
    resolved = {alias: alias for alias in targets}
    for _ in range(_LONGEST_CHAIN):
        for alias in sorted(targets):
            ends = {resolved.get(target, target) for target in targets[alias]} - {alias}
            resolved[alias] = ends.pop() if len(ends) == 1 else alias
    return {alias: key for alias, key in resolved.items() if alias != key}


def endings(claims: Iterable[Claim], said_at: Mapping[int, int]) -> dict[Claim, int]:
    """Return when later claims ended earlier ones: a move ends the old address, and a dislike ends a liking."""
    ended = {}
    # For each question ("where does she live?"), the claims that give its present answer.
    standing: dict[tuple[str, str], list[Claim]] = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: (said_at[claim.number], claim)):
        if claim.predicate in ONE_AT_A_TIME or claim.predicate in OPPOSITES:
            held = standing[claim.subject, claim.predicate if claim.predicate in ONE_AT_A_TIME else f":{claim.object}"]
            if held and held[-1].number != claim.number and held[-1][1:4] != claim[1:4]:
                ended.update(dict.fromkeys(held, said_at[claim.number]))
                held.clear()
            held.append(claim)
    return ended


def support(confidence: float, said_at: int, usage: Usage | None, now: int) -> float:
    """Return what one source adds to a node or an edge. It fades from when it was said, or last served."""
    fresh_at, helpful = (max(said_at, usage.last_used), usage.helpful) if usage else (said_at, 0)
    return confidence * (1 + helpful) * math.exp2(-max(now - fresh_at, 0) / _HALF_LIFE)


def strength(supports: Iterable[float]) -> float:
    """Return a strength from 0 to 1, to which each further source adds less."""
    return round(-math.expm1(-math.fsum(supports)), 4)
