"""An owner's facts a page at a time, and all their open conflicts."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice

from sqlalchemy import Connection

from triaxis.facts.statements import SLOTS
from triaxis.knowledge.views import as_fact, grouped, open_conflicts
from triaxis.language.terms import fold
from triaxis.ledger.claims import Claim
from triaxis.ledger.facts import claims_of, read_claims
from triaxis.ledger.inspection import claims_in_slots, facts_ended_by, scan_claims
from triaxis.ledger.memories import read_sources
from triaxis.model.facts import Conflict, Fact
from triaxis.model.inspection import FactEntry, FactPage
from triaxis.model.times import NEVER

_LOADED_AT_ONCE = 200
_REPLACED_SHOWN = 5


class FactBrowser:
    """Reads one owner's unexpired facts within one snapshot."""

    def __init__(self, connection: Connection, owner: int, present: int) -> None:
        self._connection = connection
        self._owner = owner
        self._present = present

    def page(self, *, search: str, history: bool, limit: int, before: int) -> FactPage:
        """Return the facts first stored before a number, of which some wording holds every searched word."""
        found = list(islice(self._facts(self._numbers(fold(search).split(), before), history), limit + 1))
        cursor = str(found[limit - 1][0].verdict.fact) if len(found) > limit else None
        return FactPage(items=self._entries(found[:limit]), cursor=cursor)

    def conflicts(self) -> list[Conflict]:
        """Return the open conflicts, the latest first."""
        numbers = claims_in_slots(self._connection, self._owner, [slot for slot in SLOTS if SLOTS[slot].fixed])
        held = [
            claim
            for claim in read_claims(self._connection, self._owner, numbers)
            if claim.stated and self._is_unexpired(claim) and claim.holds(self._present, None)
        ]
        sources = read_sources(self._connection, self._owner, [claim.number for claim in held])
        return open_conflicts(grouped(held), lambda number: sources.get(number, ()), self._present)

    def _facts(self, numbers: Iterator[int], history: bool) -> Iterator[list[Claim]]:
        while chunk := list(islice(numbers, _LOADED_AT_ONCE)):
            loaded = self._load(chunk)
            facts = (loaded[number] for number in chunk if number in loaded)
            yield from (fact for fact in facts if history or fact[0].holds(self._present, None))

    def _numbers(self, words: list[str], before: int) -> Iterator[int]:
        claims = scan_claims(self._connection, self._owner, before=NEVER if words else before)
        if not words:
            return (fact for number, fact, _ in claims if number == fact)
        matches = {fact for _, fact, text in claims if fact < before and all(map(fold(text).__contains__, words))}
        return iter(sorted(matches, reverse=True))

    def _entries(self, facts: list[list[Claim]]) -> list[FactEntry]:
        numbers = [fact[0].verdict.fact for fact in facts]
        replaced: defaultdict[int, list[int]] = defaultdict(list)
        for later, number in facts_ended_by(self._connection, self._owner, numbers):
            replaced[later] = [number, *replaced[later]][:_REPLACED_SHOWN]
        enders = read_claims(self._connection, self._owner, [fact[0].verdict.ended_by or 0 for fact in facts])
        successors = {claim.number: claim.verdict.fact for claim in enders}
        shown = self._shown({*numbers, *successors.values(), *(n for group in replaced.values() for n in group)})
        entries = []
        for number, (first, *_) in zip(numbers, facts, strict=True):
            successor = shown.get(successors.get(first.verdict.ended_by or 0, 0)) if shown[number].valid_to else None
            entries.append(
                FactEntry(
                    fact=shown[number].model_copy(update={"superseded_by": successor and successor.id}),
                    replaced=[shown[n] for n in replaced[number] if n in shown and shown[n].valid_to],
                    successor=successor,
                )
            )
        return entries

    def _shown(self, numbers: Collection[int]) -> dict[int, Fact]:
        facts = self._load(list(numbers))
        sources = read_sources(self._connection, self._owner, [c.number for fact in facts.values() for c in fact])
        return {n: as_fact(fact, lambda claim: sources.get(claim, ()), self._present) for n, fact in facts.items()}

    def _load(self, numbers: list[int]) -> dict[int, list[Claim]]:
        claims = filter(self._is_unexpired, claims_of(self._connection, self._owner, numbers))
        return {fact[0].verdict.fact: fact for fact in grouped(claims)}

    def _is_unexpired(self, claim: Claim) -> bool:
        return (claim.memory.expires or NEVER) > self._present
