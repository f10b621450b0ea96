"""Reading what a user tells of situations and responses, by rule."""

from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import regex

from triaxis.facts.grammar import grammar
from triaxis.facts.own_words import own_words
from triaxis.language.dates import Period, find_periods
from triaxis.predictions.phrases import is_about_another, language_of, read_response, stored_situation
from triaxis.predictions.words import Words, lowered, words_for

_SENTENCE = regex.compile(r"(?:[^.!?。！？\n]|\.(?=\S)|(?<=\.)\.)++[.!?。！？]*")
_EDGE = " \t\r.!?。！？"
_ROLES = ("condition", "cause", "result")
_FEW_PIECES = 4
_LONGEST_PHRASE = 160
_SHORT_BYTES = 160
_MOST_PER_PASSAGE = 3
_LONGEST_PLAN_DAYS = 62
# These are the occasions of constraints, and too often named in passing to be anything more.
_OCCASIONS = frozenset({"food", "medicine"})


class Kind(StrEnum):
    """What an episode records."""

    DID = "did"
    RULE = "rule"
    PLAN = "plan"
    QUIT = "quit"
    CONSTRAINT = "constraint"


class Told(NamedTuple):
    """A response in the user's own words, with its situation if the passage gives one."""

    kind: Kind
    response: str
    situation: str = ""


class _Piece(NamedTuple):
    text: str
    lower: str
    """In lower case. A situation keeps its opening word here."""
    role: str
    sentence: int
    trails: bool
    """Whether it can give the situation of the piece before it."""


def read_passage(text: str, at: datetime) -> list[Told]:
    """Return what the speaker did, does as a rule, plans or has given up.

    Questions, wishes, other people's doings, reported speech and pasted text yield nothing.
    """
    language = language_of(text)
    pieces = list(_pieces(text, language))
    is_short = len(text.encode()) <= _SHORT_BYTES and len(pieces) <= _FEW_PIECES
    found = [told for place in range(len(pieces)) if (told := _read_piece(pieces, place, language, at, is_short))]
    return _one_for_each_occasion(found)[:_MOST_PER_PASSAGE] if len(found) > 1 else found


def _one_for_each_occasion(found: list[Told]) -> list[Told]:
    """Of several deeds in one situation keep the most telling, and drop a deed that is another's situation."""
    best: dict[tuple[Kind, str], Told] = {}
    situations = {told.situation for told in found}
    for told in sorted(found, key=_how_telling, reverse=True):
        if told.situation or told.response not in situations:
            best.setdefault((told.kind, told.situation or told.response), told)
    return sorted(best.values(), key=lambda told: told.kind is Kind.DID and not told.situation)


def _how_telling(told: Told) -> tuple[bool, bool]:
    phrase = read_response(told.response)
    return bool(phrase.concepts), bool(words_for(phrase.language)["own"].match(lowered(told.response)))


def is_promising(text: str) -> bool:
    """Tell, at a fraction of the cost of reading it, whether a passage may hold a habit."""
    if len(text.encode()) <= _SHORT_BYTES:
        return True
    words, lower = words_for(language_of(text)), lowered(text)
    if words["hint"].search(lower):
        return True
    return any(words.situations.name(found) not in _OCCASIONS for found in words.situations.pattern.finditer(lower))


def read_circumstance(text: str) -> str:
    """Return the situation that a short message tells of without saying what the speaker then did, or ""."""
    if len(text.encode()) > _SHORT_BYTES:
        return ""
    language = language_of(text)
    pieces = [piece for piece in _pieces(text, language) if piece.role != "condition"]
    if any(_is_deed(piece, words_for(language)) for piece in pieces):
        return ""
    return next((piece.text for piece in pieces if _is_everyday(piece)), pieces[0].text if len(pieces) == 1 else "")


def plan_period(text: str, at: datetime) -> Period | None:
    """Return the coming days that a plan names."""
    periods = (period for period in find_periods(text, at) if period.end > at)
    return next(
        (p for p in periods if (p.end - p.start).days <= _LONGEST_PLAN_DAYS and (at - p.start).days < 2),
        None,
    )


def _pieces(text: str, language: str) -> Iterator[_Piece]:
    words, facts = words_for(language), grammar(language)
    for number, sentence in enumerate(_SENTENCE.findall(own_words(text))):
        sentence = sentence.strip()
        lower = lowered(sentence)
        cuts = [0, *(place for found in words["boundary"].finditer(lower) for place in found.span()), len(lower)]
        spans = list(zip(cuts[::2], cuts[1::2], strict=True))
        for start, stop in spans[:-1] if sentence.endswith(("?", "？")) else spans:
            pieces = list(_clauses(sentence[start:stop].strip(_EDGE), number, words))
            if any(facts["unreal"].search(piece.text) for piece in pieces):
                break  # what follows "she said" or "imagine" stays within its reach
            if not sentence.startswith((":", "："), stop):  # a heading, or the name of whoever is quoted
                yield from (piece for piece in pieces if 1 < len(piece.text) <= _LONGEST_PHRASE)


def _clauses(text: str, sentence: int, words: Words) -> Iterator[_Piece]:
    """Take off the word that gives a clause its role, and part a condition from what follows it without a comma."""
    text, role, opening = _trimmed(text, words), "", lowered(text)
    if turn := words["turn"].match(lowered(text)):
        text, role = text[turn.end() :].strip(), "turn"
    lower = lowered(text)
    for name in _ROLES:
        if opener := words[name].match(lower):
            text, role = _trimmed(text[opener.end() :].strip(), words), name
            break
    is_situation = role in ("condition", "cause")
    if is_situation and (inner := words["inner"].search(lowered(text))):
        situation = _trimmed(text[: inner.start()], words)
        yield _Piece(situation, opening, role, sentence, trails=False)
        text, role, is_situation = _trimmed(text[inner.end() :], words), "result", False
    trails = is_situation and bool(words["trails"].match(opening))
    yield _Piece(text, opening if is_situation else lowered(text), role, sentence, trails)


def _trimmed(text: str, words: Words) -> str:
    lower = lowered(text)
    lead, tail = words["lead"].match(lower), words["tail"].search(lower)
    return text[lead.end() if lead else 0 : tail.start() if tail else None]


def _read_piece(pieces: list[_Piece], place: int, language: str, at: datetime, is_short: bool) -> Told | None:
    piece, words = pieces[place], words_for(language)
    if piece.role in ("condition", "cause"):
        return None
    tied = _tied_situation(pieces, place)
    conditional = tied is not None and tied.role == "condition"
    situation = tied.text if tied else ""
    if words["quits"].search(piece.lower) and words["own"].match(piece.lower):
        told = Told(Kind.QUIT, piece.text, situation if conditional else "")
    elif tied and conditional and words["does"].match(piece.lower):
        # "If I go, I take the car" may be about one occasion.
        signs = (
            words["habitual"].search(f"{tied.lower} {piece.lower}"),
            words["own"].match(piece.lower) and _is_everyday(tied),
            read_response(piece.text).concepts,
        )
        if not any(signs):
            return None
        told = Told(Kind.RULE, piece.text, situation)
    elif _is_deed(piece, words):
        tied = _situation_of_deed(pieces, place, language, is_short)
        if not (tied or words["own"].match(piece.lower) or (is_short and place == 0)):
            return None
        told = Told(Kind.DID, piece.text, tied.text if tied else "")
    elif not conditional and words["intends"].match(piece.lower) and plan_period(piece.text, at):
        told = Told(Kind.PLAN, piece.text)
    else:
        return None
    return told if _is_own(piece, tied or (pieces[place - 1] if place else None), language) else None


def _situation_of_deed(pieces: list[_Piece], place: int, language: str, is_short: bool) -> _Piece | None:
    """A deed with no subject may be anyone's, so something must tie it to the speaker."""
    piece, words = pieces[place], words_for(language)
    follows_own = is_short and place > 0 and grammar(language)["first_person"].search(pieces[place - 1].text)
    is_anchored = bool(piece.role == "result" or words["own"].match(piece.lower) or follows_own)
    found = _tied_situation(pieces, place) or _nearby_situation(pieces, place, words, is_short and is_anchored)
    return found if found and (is_anchored or found.role == "cause" or _is_everyday(found)) else None


def _is_deed(piece: _Piece, words: Words) -> bool:
    if not words["did"].match(piece.lower):
        return False
    return piece.role == "result" or not _is_everyday(piece) or bool(words.responses.pattern.search(piece.lower))


def _is_everyday(piece: _Piece) -> bool:
    return bool(stored_situation(piece.text).concepts - _OCCASIONS)


def _is_own(piece: _Piece, before: _Piece | None, language: str) -> bool:
    words, facts = words_for(language), grammar(language)
    if facts["hedge"].search(piece.text) or facts["question"].search(piece.text):
        return False
    both = f"{before.lower} {piece.lower}" if before else piece.lower
    if words["addressee"].search(both) or words["bygone"].search(both):
        return False
    if is_about_another(piece.text, language) or facts["stranger"].match(piece.text):
        return False
    return bool(words["own"].match(piece.lower)) or not (before and is_about_another(before.text, language))


def _tied_situation(pieces: list[_Piece], place: int) -> _Piece | None:
    """Return the neighbour that a word such as "when", "because" or "so" makes this piece's situation."""
    piece = pieces[place]
    before, after = pieces[max(0, place - 1) : place], pieces[place + 1 : place + 2]
    for other in (*before, *(following for following in after if following.trails)):
        if other.sentence == piece.sentence and other.role in ("condition", "cause"):
            return other
    return before[0] if before and piece.role == "result" else None


def _nearby_situation(pieces: list[_Piece], place: int, words: Words, is_short: bool) -> _Piece | None:
    """With no such word, only an everyday situation counts, or the clause before in a short message."""
    if pieces[place].role == "turn":
        return None
    before = pieces[max(0, place - 2) : place][::-1]
    everyday = next((other for other in before if _is_everyday(other)), None)
    if everyday or not (is_short and before):
        return everyday
    return None if words.responses.pattern.search(before[0].lower) and _is_deed(before[0], words) else before[0]
