"""Deciding whether two phrases name the same situation, or the same response."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import regex

from triaxis.arrays import Floats, dots, with_room
from triaxis.embedding.profile import Reading
from triaxis.facts.grammar import grammar, language_for
from triaxis.language.terms import terms
from triaxis.predictions.words import Concepts, Words, lowered, words_for

T = TypeVar("T")

# Closeness runs from 0 for unrelated texts to 1 for equal ones, whatever the embedder.
_CLOSE = 0.58
_CLOSE_WITH_A_WORD = 0.36
_LEAST_TRUST = 0.5
_OVERLAP = 0.5
_OVERLAP_WITH_A_WORD = 0.3
_NEGATION_REACH = 40
_SAMPLE = 60
# A meal with someone else is still the speaker's meal.
_SHARED = frozenset({"food"})
_FIRST_CLAUSE = regex.compile(r"[^,.;!?，。；！？]*")


class Phrase(NamedTuple):
    """What tells one situation or response from another."""

    language: str
    concepts: frozenset[str]
    terms: frozenset[str]
    negated: bool
    outcome: int
    """1 for something going well, -1 for its going badly, otherwise 0. Embedders put the two side by side."""


def read_situation(text: str, language: str | None = None) -> Phrase:
    """Read a situation. Someone else's stress is another situation than the speaker's own."""
    language = language or language_of(text)
    phrase = _read(text, language, words_for(language).situations)
    if phrase.concepts and is_about_another(text, language):
        return phrase._replace(concepts=frozenset(n if n in _SHARED else f"their {n}" for n in phrase.concepts))
    return phrase


stored_situation = lru_cache(maxsize=4096)(read_situation)


@lru_cache(maxsize=4096)
def read_response(text: str) -> Phrase:
    """Read a response. Calling a sister is another response than calling a friend."""
    language = language_of(text)
    phrase, facts = _read(text, language, words_for(language).responses), grammar(language)
    if "talk" not in phrase.concepts:
        return phrase
    edge = words_for(language).edge
    named = regex.findall(f"{edge}(?:{facts['people'].pattern}){edge}", lowered(text))
    people = {facts.relation(who) or who for who in named}
    return phrase._replace(concepts=phrase.concepts | people)


def language_of(text: str) -> str:
    """Return the language whose tables apply."""
    return "en" if text.isascii() else language_for(text[:_SAMPLE])


def is_about_another(text: str, language: str) -> bool:
    """Tell whether a clause opens with a relative, or with "he" or "she"."""
    facts = grammar(language)
    return bool(facts["relative"].match(text) or facts["pronoun"].match(text))


def _read(text: str, language: str, concepts: Concepts) -> Phrase:
    words, text = words_for(language), lowered(text)
    names = frozenset(
        f"not {concepts.name(found)}" if _is_denied(text, found.start(), words) else concepts.name(found)
        for found in concepts.pattern.finditer(text)
    )
    opening = _FIRST_CLAUSE.findall(text)[0]
    negated = not names and bool(words["negation"].search(opening))
    outcome = bool(words["good"].search(opening)) - bool(words["bad"].search(opening))
    content = frozenset(terms(words["light"].sub(" ", text)))
    return Phrase(language, names, content, negated and not outcome, -outcome if negated else outcome)


def _is_denied(text: str, place: int, words: Words) -> bool:
    return bool(words["negation_before"].search(text[max(0, place - _NEGATION_REACH) : place]))


def is_readable(reading: Reading) -> bool:
    """Tell whether an embedder's vectors mean anything in a language."""
    return reading.trust >= _LEAST_TRUST


def overlap(one: Phrase, other: Phrase) -> float:
    """Return the share of the shorter phrase's terms that the other has too."""
    return len(one.terms & other.terms) / max(1, min(len(one.terms), len(other.terms)))


def likeness(one: Phrase, other: Phrase, closeness: float | None = None, *, lenience: float = 1.0) -> float:
    """Return 0 for different things, and otherwise a score that is higher the surer it is that they are the same.

    `lenience` divides the thresholds, for when something else already suggests a match.
    """
    if one.concepts and other.concepts:
        nested = one.concepts <= other.concepts or other.concepts <= one.concepts
        return nested * (1 + (one.concepts == other.concepts) + (closeness or 0.0) / 2)
    if _is_negative(one) != _is_negative(other) or one.outcome * other.outcome < 0:
        return 0.0
    shared = one.terms & other.terms
    if closeness is not None:
        return closeness * (closeness * lenience >= (_CLOSE_WITH_A_WORD if shared else _CLOSE))
    share = overlap(one, other)
    return share * (share * lenience >= (_OVERLAP_WITH_A_WORD if any(len(term) > 1 for term in shared) else _OVERLAP))


def _is_negative(phrase: Phrase) -> bool:
    return phrase.negated or any(name.startswith("not ") for name in phrase.concepts)


class PhraseIndex(Generic[T]):
    """Phrases, each with an item, that can be searched without visiting them all."""

    def __init__(self, entries: Iterable[tuple[Phrase, Floats | None, T]] = ()) -> None:
        self._entries: list[tuple[Phrase, bool, T]] = []
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        self.vectors: Floats = np.zeros((0, 0), np.float32)
        for entry in entries:
            self.add(*entry)

    def add(self, phrase: Phrase, vector: Floats | None, item: T) -> None:
        """Add a phrase, with its vector if it has one."""
        place = len(self._entries)
        self._entries.append((phrase, vector is not None, item))
        for key in phrase.concepts | phrase.terms:
            self._places[key].append(place)
        if vector is not None:
            known = self.vectors if self.vectors.shape[1] else np.zeros((0, len(vector)), np.float32)
            self.vectors = with_room(known, place + 1)
            self.vectors[place] = vector

    def search(self, phrase: Phrase, vector: Floats | None, floor: float, *, lenience: float = 1.0) -> dict[T, float]:
        """Return the items of the phrases that match, each with its best likeness."""
        places = {place for key in phrase.concepts | phrase.terms for place in self._places.get(key, ())}
        closeness = None
        if vector is not None and len(self.vectors):
            closeness = (dots(self.vectors[: len(self._entries)], vector) - floor) / (1 - floor)
            places.update(np.flatnonzero(closeness >= _CLOSE / lenience).tolist())
        found: dict[T, float] = {}
        for place in sorted(places):
            other, embedded, item = self._entries[place]
            close = float(closeness[place]) if embedded and closeness is not None else None
            score = likeness(phrase, other, close, lenience=lenience)
            if score > found.get(item, 0.0):
                found[item] = score
        return found
