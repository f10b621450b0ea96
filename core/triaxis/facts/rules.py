"""Read statements from asserted clauses by rule, with no LLM."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from triaxis.facts.clauses import Clause, asserted_clauses
from triaxis.facts.grammar import Grammar, Rule, grammar, grammars
from triaxis.facts.statements import SELF, SLOTS, Slot, Statement

_LISTED = frozenset(
    {Slot.ALLERGY, Slot.DIET, Slot.HEALTH, Slot.LANGUAGE, Slot.LIKE, Slot.PET, Slot.POSSESSION, Slot.SKILL, Slot.TOOL}
)
_OTHERS = frozenset({Slot.FAMILY, Slot.PET, Slot.POSSESSION})
_LONGEST_JOINT = 12


def read_statements(text: str) -> list[Statement]:
    """Return the lasting facts and standing instructions that a user's message states, in order and each once."""
    clauses = asserted_clauses(text)
    found = list(dict.fromkeys(_read_in_order(clauses, text)))
    if any(map(_is_own_work, found)) and any(map(_announces_new_work, clauses)):
        return [replace(statement, change=True) if _is_own_work(statement) else statement for statement in found]
    return found


def _read_in_order(clauses: list[Clause], text: str) -> Iterator[Statement]:
    """Read each clause in the light of the one before it."""
    previous: Clause | None = None
    before: list[Statement] = []
    describes_another = False
    for clause in clauses:
        found, words = read_clause(clause), grammar(clause.language)
        if clause.subject and not clause.implied:
            describes_another = False
        elif previous and any(each.slot is Slot.AGE and each.subject == SELF for each in found):
            # "Biscuit. Ginger, three years old": an age belongs to whatever was named last.
            named_another = previous.mention or any(each.slot in _OTHERS for each in before)
            describes_another |= bool(named_another or not (before or clause.implied))
        elif previous and previous.mention and not clause.subject:
            describes_another |= any(each.slot in {Slot.ALLERGY, Slot.HEALTH} for each in found)
        if describes_another:
            found = []
        elif clause.instruction and words["dangling"].search(clause.predicate):
            # What the profile holds anyway is not repeated in an instruction, where it would outlive its retraction.
            is_known = any(SLOTS[each.slot].profile and each.slot is not Slot.INSTRUCTION for each in before)
            whole = "" if is_known or not previous else _joined(previous, clause, text)
            found = [replace(each, clause=whole, value=whole) for each in found if whole]
        elif found and previous and words["occasion"].match(previous.text + ", "):
            whole = _joined(previous, clause, text)
            found = [_occasional(each, whole) for each in found] if words["occasion"].match(whole) else found
        yield from found
        previous, before = clause, found


def _occasional(statement: Statement, clause: str) -> Statement:
    """What holds only on some occasions is a habit, and ends no diet, home or job."""
    if statement.slot is Slot.DIET or SLOTS[statement.slot].single:
        return replace(statement, clause=clause, slot=Slot.HABIT, value=clause, topic="", change=False)
    return replace(statement, clause=clause)


def _joined(first: Clause, second: Clause, text: str) -> str:
    """Return two clauses as they were written, or "" if they are not neighbours."""
    start = text.find(first.text)
    after = start + len(first.text)
    place = text.find(second.text, after, after + _LONGEST_JOINT + len(second.text))
    return text[start : place + len(second.text)] if min(start, place) >= 0 else ""


def _is_own_work(statement: Statement) -> bool:
    return statement.subject == SELF and statement.slot in {Slot.OCCUPATION, Slot.EMPLOYER}


def _announces_new_work(clause: Clause) -> bool:
    """Tell whether a clause makes a change of the job named beside it: "New job! I'm a zookeeper"."""
    words = grammar(clause.language)
    news = words["new_work"].match(words["auxiliaries"].sub("", clause.predicate, count=1))
    return bool(news) and clause.subject in {SELF, None} and not words["denial"].search(clause.text)


def read_clause(clause: Clause) -> list[Statement]:
    """Return the statements of one asserted clause."""
    words = grammar(clause.language)
    if clause.instruction:
        topic = _kind(clause.predicate, Slot.INSTRUCTION)
        return [Statement(clause=clause.text, slot=Slot.INSTRUCTION, value=clause.predicate, topic=topic)]
    if not clause.subject and not words["fragment"].match(clause.predicate):
        return []
    if clause.mention and words["animals"].fullmatch(clause.mention) and words["gone"].match(clause.predicate):
        return [Statement(clause=clause.text, slot=Slot.PET, value=clause.mention, negated=True, change=True)]
    found = [] if words["passing"].search(clause.text) else list(_apply_rules(clause, words))
    return [*found, *_mentioned(clause, words)]


def _mentioned(clause: Clause, words: Grammar) -> Iterator[Statement]:
    """Yield what the words for a relative or pet give away: a name, a breed or an age."""
    if not clause.subject or not clause.mention:
        return
    if clause.name or words["breed"].fullmatch(clause.mention):
        yield Statement(clause=clause.text, slot=_kin_slot(clause, words), value=clause.name or clause.mention)
    if aged := words["aged"].match(clause.text):
        yield Statement(clause=clause.text, subject=clause.subject, slot=Slot.AGE, value=aged[1])


def _apply_rules(clause: Clause, words: Grammar) -> Iterator[Statement]:
    """Split the predicate into its auxiliaries and the rest, and apply the first rule that fits the rest."""
    rest = words["auxiliaries"].sub("", clause.predicate, count=1)
    auxiliaries = clause.predicate.removesuffix(rest)
    marker = words.marker(auxiliaries)
    named = clause.subject and not clause.implied
    # Terse writing drops the copula with the subject: "allergic to nuts".
    forms = [f"{marker} {rest}"] if marker else [rest] if named else [rest, f"be {rest}"]
    plain = named and not words["episodic"].search(clause.text)
    usable = (rule for rule in words.rules if (plain if rule.loose else rule.bare or clause.subject))
    for rule, form in product(usable, forms):
        if (groups := rule.match(form)) is not None:
            yield from _statements(clause, rule, groups, auxiliaries, words)
            return


def _statements(
    clause: Clause, rule: Rule, groups: dict[str, str], auxiliaries: str, words: Grammar
) -> Iterator[Statement]:
    denied = bool(words["negation"].search(auxiliaries))
    if denied and (rule.negates or rule.change):
        return  # "I don't hate it" and "I haven't moved" settle nothing
    topic, replaces = (_trim(groups.pop(name, ""), words).lower() for name in ("topic", "replaces"))
    change = (rule.change or bool(words["change"].search(clause.text))) and not words["addition"].search(clause.text)
    for name, phrase in groups.items():
        subject, slot = clause.subject or SELF, Slot(name)
        if slot is Slot.NAME and subject != SELF:
            subject, slot = SELF, _kin_slot(clause, words)
        elif slot is Slot.PET and words["animals"].fullmatch(subject):
            subject = SELF  # "our dog is a whippet"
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
    return next((kind for words in grammars() if (kind := words.kind(slot, value))), "")
