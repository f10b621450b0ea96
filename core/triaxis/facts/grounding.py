"""Check what an LLM extracted against the user's own words."""

from dataclasses import dataclass, replace
from enum import StrEnum

from triaxis.facts.clauses import Clause, asserted_clauses
from triaxis.facts.grammar import grammar, grammars
from triaxis.facts.revision import Similarity
from triaxis.facts.rules import is_past, read_clause
from triaxis.facts.statements import SELF, Slot, Statement
from triaxis.language.terms import fold, terms

_PLAUSIBLE = 0.6


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A fact as an LLM proposes it. Any field may be wrong. An unknown slot counts as `other`."""

    quote: str
    value: str
    subject: str = SELF
    slot: str = Slot.OTHER
    negated: bool = False
    paraphrase: str = ""


class Support(StrEnum):
    """How far the user's words bear a candidate out."""

    STATED = "stated"
    DERIVED = "derived"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Grounding:
    """A verdict, its reason (which holds no user text) and, unless it is a rejection, the fact.

    The statement's clause is always the user's own. Store that, never the paraphrase, as the text of a stated fact.
    """

    support: Support
    reason: str
    statement: Statement | None = None


def ground(message: str, candidate: Candidate, *, similarity: Similarity | None = None) -> Grounding:
    """Decide whether a user's message states a candidate, only suggests it, or does neither.

    Args:
        message: The user's whole message.
        candidate: What the LLM made of it.
        similarity: Scores two texts from 0 to 1. Without it, an inference must share a word with the clause.
    """
    quote, value = _plain(candidate.quote), set(terms(candidate.value))
    quoted = [
        clause for clause in asserted_clauses(message) if quote in _plain(clause.text) or _plain(clause.text) in quote
    ]
    if not quote or not quoted or quote not in _plain(message):
        return Grounding(Support.REJECTED, "it quotes no clause that the user asserts")
    clause = max(quoted, key=lambda clause: len(value.intersection(terms(clause.text))))
    return _judge(clause, candidate, similarity)


def _judge(clause: Clause, candidate: Candidate, similarity: Similarity | None) -> Grounding:
    said, value = set(terms(clause.text)), set(terms(candidate.value))
    by_rule = read_clause(clause)
    twin = next((found for found in by_rule if value.intersection(terms(found.value))), None)
    subject = twin.subject if twin else clause.subject or (SELF if by_rule else None)
    if subject is None or subject != _subject(candidate.subject):
        return Grounding(Support.REJECTED, "the clause is not about that subject")
    slot = next((slot for slot in Slot if slot == fold(candidate.slot)), Slot.OTHER)
    if slot is Slot.INSTRUCTION and not clause.instruction:
        return Grounding(Support.REJECTED, "the clause is no standing instruction")
    words = grammar(clause.language)
    nested = words["nested"].search(clause.predicate)
    if nested and not twin and value.intersection(terms(clause.predicate[nested.start() :])):
        return Grounding(Support.REJECTED, "the words belong to a clause within the clause")
    negated = twin.negated if twin else bool(words["denial"].search(clause.text))
    if candidate.negated != negated and not clause.instruction:
        return Grounding(Support.REJECTED, "it does not keep the clause's negation")
    statement = Statement(
        clause=clause.text, subject=subject, slot=slot, value=candidate.value, negated=negated, past=is_past(clause)
    )
    if value and value <= said:
        if twin:
            # The rules' reading is kept where they have one, so that both paths give the same fact.
            return Grounding(Support.STATED, "quoted", replace(twin, slot=slot) if twin.slot is Slot.OTHER else twin)
        if not clause.implied and not words["passing"].search(clause.text) and not words["wish"].search(clause.text):
            change = bool(words["change"].search(clause.text))
            return Grounding(Support.STATED, "quoted", replace(statement, change=change))
    claim = candidate.paraphrase or candidate.value
    if value and (said & value or (similarity and similarity(clause.text, claim) >= _PLAUSIBLE)):
        return Grounding(Support.DERIVED, "it goes beyond the clause", statement)
    return Grounding(Support.REJECTED, "no words support it")


def _subject(name: str) -> str | None:
    name = fold(name).strip()
    if any(words["self"].fullmatch(name) for words in grammars()):
        return SELF
    name = next((found["who"] for words in grammars() if (found := words["relative"].fullmatch(name))), name)
    return next((relation for words in grammars() if (relation := words.relation(name))), None)


def _plain(text: str) -> str:
    return " ".join(fold(text).split()).strip(' .!?。,"')
