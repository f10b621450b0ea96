"""The profile: the little that belongs in every context, whatever the query."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from triaxis.facts.statements import SELF, Slot
from triaxis.knowledge.beliefs import STANDING_SLOTS, View
from triaxis.knowledge.views import grouped, message_ids, open_conflicts
from triaxis.ledger.claims import BLOCK, Claim
from triaxis.ledger.rows import MemoryRow, Source, read_json, record_fields
from triaxis.model.facts import Conflict, ProfileEntry, Section
from triaxis.model.times import NEVER
from triaxis.strength.kinds import PAINFUL_VALENCE

MOST_PROMOTED = 5

# Each slot's section, and how many of its latest facts are shown.
_PLACES = {
    Slot.ALLERGY: (Section.CONSTRAINT, 16),
    Slot.DIET: (Section.CONSTRAINT, 6),
    Slot.HEALTH: (Section.CONSTRAINT, 5),
    Slot.INSTRUCTION: (Section.INSTRUCTION, 10),
    Slot.NAME: (Section.IDENTITY, 2),
    Slot.HOME: (Section.IDENTITY, 2),
    Slot.OCCUPATION: (Section.IDENTITY, 2),
    Slot.EMPLOYER: (Section.IDENTITY, 2),
    Slot.AGE: (Section.IDENTITY, 2),
    Slot.RELATIONSHIP: (Section.IDENTITY, 2),
    Slot.GOAL: (Section.GOAL, 3),
}
_SAFETY = frozenset({Slot.ALLERGY, Slot.DIET, Slot.INSTRUCTION})
_LONGEST_ASIDE = 200
_MOST_CONFLICTS = 3
_FILTERS_KEPT = 16


class Profile(NamedTuple):
    """The profile and the open conflicts, and the stretch of time in which no expiry changes them."""

    entries: list[ProfileEntry]
    conflicts: list[Conflict]
    made_at: int
    good_until: int


def profile_for(view: View) -> Profile:
    """Return the profile that a search may see. It is made again only when what it rests on changes."""
    kept, where = view.beliefs.profiles, view.search.request.where
    key = where and where.model_dump_json(), view.as_of
    profile: Profile | None = kept.get(key)
    if profile is None or not profile.made_at <= view.present < profile.good_until:
        if len(kept) >= _FILTERS_KEPT:
            del kept[next(iter(kept))]
        profile = kept[key] = _make(view)
    return profile


def pinned_entry(memory: MemoryRow, sources: Iterable[Source]) -> ProfileEntry:
    """Return a core block or a promoted memory as an entry."""
    fields = record_fields(memory, tuple(sources)) | {"superseded": False}
    if memory.kind == BLOCK:
        return ProfileEntry(**fields, section=Section.BLOCK, name=read_json(memory.details)["name"])
    return ProfileEntry(**fields, section=Section.PROMOTED)


def _make(view: View) -> Profile:
    seen = view.seen(STANDING_SLOTS)
    facts = grouped(claim for claim in seen if claim.holds(view.present, view.as_of))
    entries: dict[object, ProfileEntry] = {}
    for entry in [*_fact_entries(view, facts), *_pinned_entries(view)]:
        entries.setdefault(entry.name or (entry.speaker, entry.text.strip(".!。！")), entry)
    moments = (moment for claim in seen for moment in (claim.memory.expires or NEVER, claim.verdict.ended_until))
    return Profile(
        entries=sorted(entries.values(), key=lambda entry: list(Section).index(entry.section)),
        conflicts=open_conflicts(facts, view.beliefs.sources, view.present)[:_MOST_CONFLICTS],
        made_at=view.present,
        good_until=min((moment for moment in moments if moment > view.present), default=NEVER),
    )


def _fact_entries(view: View, facts: list[list[Claim]]) -> Iterator[ProfileEntry]:
    for slot, (section, most) in _PLACES.items():
        if slot is Slot.INSTRUCTION and not view.search.services.enabled("instructions"):
            continue
        fitting = [fact for fact in facts if fact[0].statement.slot is slot and _belongs(fact[0])]
        for fact in sorted(fitting, key=_precedence, reverse=True)[:most]:
            sources = message_ids(fact, view.beliefs.sources)
            fields = record_fields(fact[0].memory, ()) | {"message_ids": sources, "superseded": False}
            yield ProfileEntry(**fields, section=section)


def _belongs(claim: Claim) -> bool:
    statement = claim.statement
    if statement.slot in _SAFETY:
        return statement.subject == SELF or statement.slot is Slot.ALLERGY
    # The profile is shown unasked, and what hurts is not to be volunteered.
    painful = claim.memory.valence <= PAINFUL_VALENCE
    return statement.subject == SELF and not (statement.negated or painful or len(statement.clause) > _LONGEST_ASIDE)


def _precedence(fact: list[Claim]) -> tuple[object, ...]:
    statement = fact[0].statement
    is_no_danger = statement.slot is Slot.ALLERGY and statement.negated
    return not is_no_danger, statement.subject == SELF, fact[-1].position


def _pinned_entries(view: View) -> Iterator[ProfileEntry]:
    memories = view.search.memories
    horizon = NEVER - 1 if view.as_of is None else view.as_of
    for number in sorted(view.beliefs.pinned):
        row = memories.row_of[number]
        if view.shows_row(row) and memories["valid_to"][row] > horizon and not view.is_outdated(row):
            yield pinned_entry(memories.memories[row], memories.sources[row])
