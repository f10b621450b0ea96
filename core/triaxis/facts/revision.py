"""How a later statement bears on an earlier one by the same speaker."""

from collections.abc import Callable
from enum import StrEnum

import regex

from triaxis.facts.grammar import grammar, grammars, language_for
from triaxis.facts.statements import SLOTS, Slot, Statement
from triaxis.language.terms import fold, terms

Similarity = Callable[[str, str], float]

_PARAPHRASE = 0.9
# Values here are free wording. Elsewhere they are names, and embeddings put different names close together.
_WORDED = frozenset({Slot.HABIT, Slot.GOAL, Slot.OTHER, Slot.INSTRUCTION})
# "I gave up X" does not say which of these X was.
_PURSUITS = frozenset({Slot.HABIT, Slot.GOAL, Slot.OTHER, Slot.TOOL, Slot.SKILL, Slot.DIET, Slot.POSSESSION})
# Nor does "I left X".
_PLACES = frozenset({Slot.HOME, Slot.EMPLOYER, Slot.EDUCATION})
# People have many of these, so two mentions need not be of one person.
_ONE_OF_MANY = frozenset({"friend", "colleague", "cousin"})
_EXCLUSIVE = frozenset({Slot.DIET, Slot.INSTRUCTION})
# What `terms` drops and still tells values apart: C++ and C#, hepatitis A, before and after.
_MARKS = regex.compile(r"\w+[+#]+|(?<=\w )[A-HJ-Z]\b")


class Revision(StrEnum):
    """What a later statement does to an earlier one."""

    SAME = "same"
    SUPERSEDES = "supersedes"
    CONFLICT = "conflict"
    INDEPENDENT = "independent"


def revise(earlier: Statement, later: Statement, *, similarity: Similarity | None = None) -> Revision:
    """Compare two statements of one speaker, ordered by when they were true.

    Args:
        earlier: The statement that was true first.
        later: The other one.
        similarity: Scores two clauses from 0 to 1. It is asked only about values that differ by wording alone, and
            never joins different names, numbers or polarities.
    """
    if earlier.subject != later.subject:
        return Revision.INDEPENDENT
    old, new = value_terms(earlier.value), value_terms(later.value)
    holds = not earlier.negated and not earlier.past
    if holds and _ends(earlier, later, old, new):
        return Revision.SUPERSEDES
    if earlier.slot != later.slot or (earlier.slot is Slot.FAVOURITE and terms(earlier.topic) != terms(later.topic)):
        return Revision.INDEPENDENT
    if old == new:
        return _restated(earlier, later)
    if (earlier.negated, earlier.past) == (later.negated, later.past) and _reworded(earlier, later, similarity):
        return Revision.SAME
    if holds and not later.negated and not later.past:
        return _second_value(earlier, later, old, new)
    return Revision.INDEPENDENT


def value_terms(value: str) -> frozenset[str]:
    """Return what identifies a value, whatever its inflection or choice among synonyms."""
    marks = [fold(mark) for mark in _MARKS.findall(value)]
    for words in grammars():
        marks += [fold(mark) for mark in words["contrast"].findall(value)]
        value = words["synonyms"].sub(lambda found: f" {found.lastgroup} ", value)
    return frozenset([*(terms(value) or [fold(value)]), *marks])


def _ends(earlier: Statement, later: Statement, old: frozenset[str], new: frozenset[str]) -> bool:
    """Tell whether the later statement retracts the earlier one, though their slots or values may differ."""
    if later.replaces and value_terms(later.replaces) <= old and earlier.slot in {later.slot, *_PURSUITS}:
        return not new <= old
    if later.negated:
        return later.change and _denies(earlier, later, old, new)
    if earlier.slot is later.slot is Slot.INSTRUCTION:
        return _countermands(earlier.value, later.value)
    jobless = later.slot is Slot.OCCUPATION and any(words["jobless"].fullmatch(later.value) for words in grammars())
    return jobless and not later.past and earlier.slot is Slot.EMPLOYER


def _denies(earlier: Statement, later: Statement, old: frozenset[str], new: frozenset[str]) -> bool:
    slots = {earlier.slot, later.slot}
    if slots <= {Slot.PET, Slot.POSSESSION} and _says("several", earlier.value) and not _says("several", later.value):
        return False  # one of two cats is gone
    if len(slots) == 1 or slots <= _PURSUITS:
        return new <= old
    return slots <= _PLACES and new == old


def _countermands(first: str, second: str) -> bool:
    """Tell whether one instruction forbids just what the other asks for."""
    asked, other = (_without("instructing", instruction) for instruction in (first, second))
    return bool(asked) and asked == other and _says("forbidding", first) != _says("forbidding", second)


def _restated(earlier: Statement, later: Statement) -> Revision:
    if (earlier.negated, earlier.past) == (later.negated, later.past):
        return Revision.SAME
    if earlier.negated != later.negated and (earlier.past or later.past):
        return Revision.INDEPENDENT  # "I used to hate it" agrees with "I love it"
    return Revision.SUPERSEDES


def _reworded(earlier: Statement, later: Statement, similarity: Similarity | None) -> bool:
    if similarity is None or earlier.slot not in _WORDED:
        return False
    old, new = value_terms(earlier.value), value_terms(later.value)
    # A swapped word is another fact ("learn Dutch", "learn Tamil"), however alike the clauses look.
    extra = old ^ new if old < new or new < old else None
    if extra is None or _says("negation", " ".join(extra)):
        return False
    return not any(map(str.isdigit, "".join(extra))) and similarity(earlier.clause, later.clause) >= _PARAPHRASE


def _second_value(earlier: Statement, later: Statement, old: frozenset[str], new: frozenset[str]) -> Revision:
    traits = SLOTS[later.slot]
    if _says("addition", later.clause) or later.subject in _ONE_OF_MANY:
        return Revision.INDEPENDENT
    if not traits.single:
        rivals = later.topic and terms(earlier.topic) == terms(later.topic)
        return Revision.SUPERSEDES if rivals and (later.change or later.slot in _EXCLUSIVE) else Revision.INDEPENDENT
    if later.change:
        return Revision.SUPERSEDES
    overlap = old & new if later.slot is Slot.OCCUPATION else old < new or new < old
    if (overlap and later.slot is not Slot.AGE) or _covers(later.slot, earlier.value, later.value):
        return Revision.INDEPENDENT
    return Revision.CONFLICT if traits.fixed else Revision.SUPERSEDES


def _covers(slot: Slot, first: str, second: str) -> bool:
    """Tell whether one value may be a broader word for the other: "Spain" and "Valencia", "doctor" and "surgeon"."""
    return any(grammar(language_for(one)).covers(slot, one, other) for one, other in ((first, second), (second, first)))


def _says(entry: str, text: str) -> bool:
    return any(words[entry].search(text) for words in grammars())


def _without(entry: str, text: str) -> set[str]:
    return set(terms(grammar(language_for(text))[entry].sub(" ", text)))
