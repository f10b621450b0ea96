"""Turning an allergy or a diet into a situation and an expectation."""

from collections.abc import Sequence

from sqlalchemy import Connection

from triaxis.facts import SELF, Slot, Statement
from triaxis.ledger.facts import read_claims
from triaxis.predictions.phrases import language_of
from triaxis.predictions.words import lowered, words_for

Constraint = tuple[str, str]
"""The situation in which a fact binds its speaker, and what is expected then."""


def read_constraints(connection: Connection, owner: int, facts: Sequence[int]) -> dict[int, Constraint]:
    """Return those of some stored facts that are constraints."""
    claims = read_claims(connection, owner, facts)
    return {claim.number: found for claim in claims if (found := _constraint(claim.statement))}


def _constraint(said: Statement) -> Constraint | None:
    if said.slot not in (Slot.ALLERGY, Slot.DIET, Slot.HEALTH) or said.subject != SELF or said.past:
        return None
    words, value = words_for(language_of(said.clause)), said.value
    forms, lower = words.constraints, lowered(value)
    if said.slot is Slot.ALLERGY:
        occasion = "medicine" if words["medicine"].search(lower) else "food"
        occasion = "contact" if words["inedible"].search(lower) else occasion
        return None if said.negated else (forms[occasion].format(value=value), forms["avoid"].format(value=value))
    if words["regime" if said.slot is Slot.DIET else "intolerance"].search(lower):
        return None if said.negated else (forms["food"], forms["keep"].format(value=value))
    if said.slot is Slot.DIET and said.negated:
        return forms["food"], forms["avoid"].format(value=forms["bare"].get(lower, value))
    return None
