"""Read statements from asserted clauses by rule, with no LLM."""

from collections.abc import Iterator
from itertools import product

import regex

from triaxis.facts.clauses import Clause, asserted_clauses
from triaxis.facts.grammar import Grammar, Rule, grammar, grammars
from triaxis.facts.statements import SELF, Slot, Statement

_LISTED = frozenset({Slot.ALLERGY, Slot.DIET, Slot.LANGUAGE, Slot.LIKE, Slot.PET, Slot.SKILL, Slot.TOOL, Slot.HEALTH})


def read_statements(text: str) -> list[Statement]:
    """Return the lasting facts and standing instructions that a user's message states, in order and each once."""
    return list(dict.fromkeys(found for clause in asserted_clauses(text) for found in read_clause(clause)))


def read_clause(clause: Clause) -> list[Statement]:
    """Return the statements of one asserted clause."""
    words = grammar(clause.language)
    if clause.instruction:
        topic = _kind(clause.predicate, Slot.INSTRUCTION)
        return [Statement(clause=clause.text, slot=Slot.INSTRUCTION, value=clause.predicate, topic=topic)]
    found = [] if words["passing"].search(clause.text) else list(_apply_rules(clause, words))
    if clause.name:
        found.append(Statement(clause=clause.text, slot=_kin_slot(clause, words), value=clause.name))
    return found


def _apply_rules(clause: Clause, words: Grammar) -> Iterator[Statement]:
    """Split the predicate into its auxiliaries and the rest, and apply the first rule that fits the rest."""
    rest = words["auxiliaries"].sub("", clause.predicate, count=1)
    auxiliaries = clause.predicate.removesuffix(rest)
    marker = next((f"{name} " for name, pattern in words.markers.items() if pattern.search(auxiliaries)), "")
    named = clause.subject and not clause.implied
    # Terse writing drops the copula with the subject: "allergic to nuts".
    forms = [marker + rest] if marker or named else [rest, f"be {rest}"]
    usable = (rule for rule in words.rules if named or rule.bare or (clause.subject and not rule.loose))
    for rule, form in product(usable, forms):
        if match := rule.pattern.match(form):
            yield from _statements(clause, rule, match, auxiliaries, words)
            return


def _statements(
    clause: Clause, rule: Rule, match: regex.Match[str], auxiliaries: str, words: Grammar
) -> Iterator[Statement]:
    denied = bool(words["negation"].search(auxiliaries))
    if denied and (rule.negates or rule.change):
        return  # "I don't hate it" and "I haven't moved" settle nothing
    groups = {name: text for name, text in match.groupdict().items() if text}
    topic, replaces = (_trim(groups.pop(name, ""), words).lower() for name in ("topic", "replaces"))
    change = (rule.change or bool(words["change"].search(clause.text))) and not words["addition"].search(clause.text)
    for name, phrase in groups.items():
        subject, slot = clause.subject or SELF, Slot(name)
        if slot is Slot.NAME and subject != SELF:
            subject, slot = SELF, _kin_slot(clause, words)
        for value in _values(phrase, slot, words):
            yield Statement(
                clause=clause.text,
                subject=subject,
                slot=slot,
                value=value,
                negated=denied or rule.negates,
                past=is_past(clause),
                change=change,
                topic=topic if slot is Slot.FAVOURITE else _kind(value, slot) or topic,
                replaces=replaces,
            )


def is_past(clause: Clause) -> bool:
    """Tell whether a clause is told as history."""
    return bool(grammar(clause.language)["past"].search(clause.text))


def _values(phrase: str, slot: Slot, words: Grammar) -> list[str]:
    phrase = _trim(phrase, words)
    items = words["list_joint"].split(phrase) if slot in _LISTED and words["list"].fullmatch(phrase) else [phrase]
    values = (_trim(item, words) for item in items)
    return [value for value in values if value and not words["vague"].search(value)]


def _trim(phrase: str, words: Grammar) -> str:
    return words["article"].sub("", words["tail"].sub("", phrase), count=1).strip(" ,'\"“”《》")


def _kin_slot(clause: Clause, words: Grammar) -> Slot:
    return Slot.PET if words["animals"].fullmatch(clause.mention or clause.subject or "") else Slot.FAMILY


def _kind(value: str, slot: Slot) -> str:
    """Name the set of rivals that a value belongs to. Product names are the same in every language."""
    kinds = (kind for known in grammars() for kind in known.kinds.items())
    prefix = f"{slot}_"
    return next(
        (name.removeprefix(prefix) for name, kind in kinds if name.startswith(prefix) and kind.search(value)), ""
    )
