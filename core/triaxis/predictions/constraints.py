"""Turning an allergy or a diet into a situation and an expectation."""

from triaxis.facts import SELF, Slot
from triaxis.ledger.rows import MemoryRow, read_json
from triaxis.predictions.phrases import language_of
from triaxis.predictions.words import lowered, words_for

FACT = "fact"


def read_constraint(fact: MemoryRow) -> tuple[str, str] | None:
    """Return the situation in which a stored fact binds its speaker, and what is expected then."""
    details = read_json(fact.details)
    if details.get("slot") not in (Slot.ALLERGY, Slot.DIET, Slot.HEALTH):
        return None
    if details.get("subject", SELF) != SELF or details.get("past"):
        return None
    words = words_for(language_of(fact.text))
    forms, value, slot = words.constraints, details["value"], details["slot"]
    lower, negated = lowered(value), details.get("negated", False)
    if slot == Slot.ALLERGY:
        occasion = "medicine" if words["medicine"].search(lower) else "food"
        occasion = "contact" if words["inedible"].search(lower) else occasion
        return None if negated else (forms[occasion].format(value=value), forms["avoid"].format(value=value))
    if words["regime" if slot == Slot.DIET else "intolerance"].search(lower):
        return None if negated else (forms["food"], forms["keep"].format(value=value))
    if slot == Slot.DIET and negated:
        return forms["food"], forms["avoid"].format(value=forms["bare"].get(lower, value))
    return None
