"""How strongly a text was felt and how much it matters, by the words in the appraisal tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from triaxis.language.cues import Trait
from triaxis.language.tables import tables
from triaxis.language.terms import fold
from triaxis.model.axes import Role

_LOOK_BEHIND = 40
_LONGEST_SMALL_TALK = 60
_PAIN = (0.9, -0.95)
_INTENSIFIER = 1.25
_EXCLAMATION = 0.1
# "Not happy" is mildly bad, and "not worried" mildly good.
_NEGATION = -0.5

_SMALL_TALK, _QUESTION, _REMARK, _OWN_NEWS, _NOTABLE, _LIFE_EVENT = 0.05, 0.15, 0.25, 0.4, 0.7, 0.95
_FEELING_SHARE = 0.2
_REFERENCE = 0.5
_GENERATED_SHARE = 0.5
_FIRST_PERSON, _SECOND_PERSON = Trait.FIRST_PERSON.value, Trait.SECOND_PERSON.value
_ONLY_QUESTION, _PREFERENCE = Trait.ONLY_QUESTION.value, Trait.PREFERENCE.value


class Appraisal(NamedTuple):
    """The columns of a memory that follow from its tone and subject."""

    importance: float
    intensity: float
    valence: float


class _Lexicon:
    """One language's table, compiled."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._boundary = table["boundary"]
        self.negated, self.unreal, self.intensified, self.lifeless, self.suffered = (
            re.compile(table[name]) for name in ("negated", "unreal", "intensified", "lifeless", "suffered")
        )
        self.small_talk, self.life_events, self.notable, self.painful, self.illnesses = (
            self._any_of(table[name]) for name in ("small_talk", "life_events", "notable", "painful", "illnesses")
        )
        groups, endings = table["feelings"], table["endings"]
        self.any_feeling = self._any_of([word for group in groups for word in group["words"]], endings)
        self.feelings = [(self._any_of(each["words"], endings), each["intensity"], each["valence"]) for each in groups]

    def affirms(self, pattern: re.Pattern[str], text: str, unless: re.Pattern[str]) -> bool:
        """Say whether a text has a match that follows neither a negation nor `unless`."""
        return any(not (_follows(self.negated, match) or _follows(unless, match)) for match in pattern.finditer(text))

    def hurts(self, text: str) -> bool:
        """Say whether a text tells of a loss, a wrong or someone's grave illness."""
        return self.affirms(self.painful, text, self.lifeless) or any(
            _follows(self.suffered, match) and not _follows(self.negated, match)
            for match in self.illnesses.finditer(text)
        )

    def felt(self, text: str) -> Iterator[tuple[float, float]]:
        """Yield the intensity and valence of each feeling that a text names."""
        for match in self.any_feeling.finditer(text):
            intensity, valence = next(rest for pattern, *rest in self.feelings if pattern.fullmatch(match[0]))
            if _follows(self.negated, match):
                yield intensity * -_NEGATION, valence * _NEGATION
            else:
                yield intensity * (_INTENSIFIER if _follows(self.intensified, match) else 1), valence

    def _any_of(self, entries: Iterable[str], endings: str = "") -> re.Pattern[str]:
        # Branching on the first letter is several times faster than trying every entry at every word.
        tails = defaultdict(list)
        for entry in sorted(entries, key=len, reverse=True):
            tails[entry[0]].append(entry[1:])
        branches = "|".join(f"{first}(?:{'|'.join(rest)})" for first, rest in tails.items())
        return re.compile(f"{self._boundary}(?:{branches}){endings}{self._boundary}")


def appraise(text: str, traits: int, role: str) -> Appraisal:
    """Rate one memory's text."""
    text = fold(text)
    lexicons = _lexicons_for(text)
    if len(text) <= _LONGEST_SMALL_TALK and _is_small_talk(text, lexicons):
        return Appraisal(_SMALL_TALK, 0.0, 0.0)
    if role == Role.DOCUMENT:
        return Appraisal(_REFERENCE, 0.0, 0.0)
    # An article on cancer is no one's pain, but a reply that condoles would give the user's away.
    is_personal = bool(traits & (_FIRST_PERSON | _SECOND_PERSON))
    hurts = (is_personal or (role == Role.USER and not traits & _ONLY_QUESTION)) and _hurts(text, lexicons)
    intensity, valence = _PAIN if hurts else _feeling(text, lexicons)
    if role != Role.USER:
        return Appraisal(_GENERATED_SHARE * _OWN_NEWS, intensity, valence)
    importance = _NOTABLE if hurts else 0.0
    importance = max(importance, _subject(text, traits, lexicons)) + _FEELING_SHARE * intensity
    return Appraisal(round(min(importance, _LIFE_EVENT), 3), intensity, valence)


def speaks_of_distress(text: str) -> bool:
    """Say whether a folded text names something painful, or a bad feeling."""
    lexicons = _lexicons_for(text)
    return _hurts(text, lexicons) or _feeling(text, lexicons)[1] < _NEGATION


def _is_small_talk(text: str, lexicons: Iterable[_Lexicon]) -> bool:
    for lexicon in lexicons:
        text = lexicon.small_talk.sub("", text)
    return not any(map(str.isalnum, text))


def _hurts(text: str, lexicons: Iterable[_Lexicon]) -> bool:
    return any(lexicon.hurts(text) for lexicon in lexicons)


def _feeling(text: str, lexicons: Iterable[_Lexicon]) -> tuple[float, float]:
    if not (felt := [feeling for lexicon in lexicons for feeling in lexicon.felt(text)]):
        return 0.0, 0.0
    strongest = max(intensity for intensity, _ in felt) + _EXCLAMATION * ("!" in text)
    valence = sum(intensity * valence for intensity, valence in felt) / sum(intensity for intensity, _ in felt)
    return round(min(strongest, 1.0), 3), round(valence, 3)


def _subject(text: str, traits: int, lexicons: list[_Lexicon]) -> float:
    own, asks = traits & _FIRST_PERSON, traits & _ONLY_QUESTION
    # "Got a new job" has no subject and is the speaker's news. "Congratulations on your new job" is not.
    could_be_own = own or not (asks or traits & _SECOND_PERSON)
    if could_be_own and any(lexicon.affirms(lexicon.life_events, text, lexicon.unreal) for lexicon in lexicons):
        return _NOTABLE if asks else _LIFE_EVENT
    if traits & _PREFERENCE or (could_be_own and any(lexicon.notable.search(text) for lexicon in lexicons)):
        return _NOTABLE
    return _QUESTION if asks else _OWN_NEWS if own else _REMARK


def _follows(pattern: re.Pattern[str], match: re.Match[str]) -> bool:
    return pattern.search(match.string, max(match.start() - _LOOK_BEHIND, 0), match.start()) is not None


def _lexicons_for(text: str) -> list[_Lexicon]:
    return [_lexicon(code) for code, table in tables("appraisal").items() if re.search(table["script"], text)]


@cache
def _lexicon(language: str) -> _Lexicon:
    return _Lexicon(tables("appraisal")[language])
