"""Find the clauses that a user asserts, and whom each one is about."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from triaxis.facts.grammar import Grammar, grammar, language_for
from triaxis.facts.own_words import own_words
from triaxis.facts.statements import SELF

# A full stop ends a sentence only before a space, and not after an initial or a title.
_SENTENCE = regex.compile(r"(?:[^.!?。！？\n]|\.(?=[^\s.])|(?<=\b(?:[A-Z]\.[A-Z]|Dr|Mrs?|Ms|St))\.)++[.!?。！？]*")
_EDGE = " \t\r.!?。！？,，;；:：*•-()（）~"
# Bounds the work of every pattern, which keeps the whole linear. No one asserts a longer clause.
_LONGEST_CLAUSE = 500
_STRANGER = "stranger"


@dataclass(frozen=True, slots=True, kw_only=True)
class Clause:
    """A clause that the user asserts, or a standing instruction.

    Attributes:
        text: The user's words, verbatim.
        subject: `SELF`, a relation, or None if the clause names neither and continues no clause that does.
        predicate: What follows the subject.
        implied: The subject is left out, and understood from an earlier clause or from the verb.
        mention: The words for the relative or pet ("labrador"), and `name` its name, where they are given.
    """

    text: str
    language: str
    subject: str | None
    predicate: str
    implied: bool = False
    instruction: bool = False
    mention: str = ""
    name: str = ""


def asserted_clauses(text: str) -> list[Clause]:
    """Return the clauses of a user's message that are the user's own assertions, in order.

    Questions, one-off requests, hypotheticals, reported speech, quotations, code and pasted text are left out.
    """
    text = own_words(text)
    found: list[Clause] = []
    relative = None
    for sentence in _SENTENCE.findall(text):
        language = language_for(sentence)
        for clause in _read_sentence(sentence.strip(), language, relative):
            relative = clause.subject if clause.mention else relative
            if clause.subject == _STRANGER:
                relative = None
            else:
                found.append(clause)
    return found


def _read_sentence(sentence: str, language: str, relative: str | None) -> Iterator[Clause]:
    words = grammar(language)
    standing = bool(words["standing"].search(sentence)) and not words["passing"].search(sentence)
    previous = None
    for joint, text, asked in _split(sentence, words):
        plain = " ".join(text.replace("’", "'").split())
        body = words["lead"].sub("", plain, count=1)
        if words["directive"].match(body) and (standing or words["always"].match(body)):
            yield Clause(text=text, language=language, subject=SELF, predicate=body, instruction=True)
        elif words["unreal"].search(plain):
            return  # what follows a condition or "she said" stays within its reach
        elif asked or words["question"].search(body) or words["request"].match(body):
            previous = None
        elif body and not words["hedge"].search(plain):
            carried = previous if words["continues"].fullmatch(joint) or previous == _STRANGER else None
            if words["terse"].match(body):
                carried = previous or SELF
            clause = _with_subject(text, body, language, carried, relative)
            previous = clause.subject
            relative = clause.subject if clause.mention else relative
            yield clause


def _split(sentence: str, words: Grammar) -> Iterator[tuple[str, str, bool]]:
    """Yield each clause with the words that join it on, and whether a question mark applies to it."""
    start, joint = 0, ""
    for boundary in [*words["boundary"].finditer(sentence), None]:
        piece = sentence[start : boundary.start() if boundary else None]
        asked = piece.rstrip("!！").endswith(("?", "？")) and not words["presupposes"].search(joint)
        if 0 < len(text := piece.strip(_EDGE)) <= _LONGEST_CLAUSE:
            yield joint, text, asked
        if boundary:
            start, joint = boundary.end(), boundary[0]


def _with_subject(text: str, body: str, language: str, carried: str | None, relative: str | None) -> Clause:
    words = grammar(language)
    if found := words["relative"].match(body):
        return Clause(
            text=text,
            language=language,
            subject=words.relation(found["who"]),
            predicate=body[found.end() :].strip(),
            mention=found["who"],
            name=found.groupdict().get("called") or "",
        )
    for pattern, subject in (("speaker", SELF), ("pronoun", relative or _STRANGER), ("stranger", _STRANGER)):
        if found := words[pattern].match(body):
            return Clause(text=text, language=language, subject=subject, predicate=body[found.end() :].strip())
    return Clause(text=text, language=language, subject=carried, predicate=body, implied=carried is not None)
