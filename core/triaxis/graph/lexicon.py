"""A language's table, compiled for perception."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from typing import Any, NamedTuple

import regex

from triaxis.language.tables import tables
from triaxis.language.terms import fold, terms

SENTENCE = re.compile(r"(?:[^.!?。！？;；\n]|\.(?=\w))+[.!?。！？]*")

_WORD = r"[^\W_]{1,40}(?:['’+#-][^\W_]{1,20}){0,2}[+#]{0,2}"
_UNSPACED = regex.compile(r"\p{Han}")
_NEGATIVE_PREDICATES = ("dislikes", "avoids")

Verbs = tuple[tuple[str, tuple[str, ...]], ...]
"""An application's own predicates, each with the words that state it."""


class Kind(Enum):
    """The part that a word can play."""

    CONTENT = auto()
    ROLE = auto()
    SELF = auto()
    PLAIN = auto()
    MARK = auto()


class Word(NamedTuple):
    """A word or a mark of punctuation."""

    text: str
    folded: str
    key: str
    kind: Kind
    is_capital: bool
    is_function: bool
    is_calendar: bool
    is_person: bool
    feeling: int


def key_of(name: str) -> str:
    """Return what all spellings and inflections of a name share."""
    folded = " ".join(fold(name).replace("/", " ").split())
    return folded if _UNSPACED.search(folded) or folded.endswith(("+", "#")) else " ".join(terms(folded)) or folded


def vocabulary(section: str) -> list[str]:
    """Return the built-in `types`, `relations` or `intents`."""
    return sorted({name for table in tables("graph").values() for name in table[section]})


class Lexicon:
    """The words and patterns of one language."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        def listed(name: str) -> frozenset[str]:
            return frozenset(table[name].split())

        self.spaced: bool = table["spaced"]
        self.joiner = " " if self.spaced else ""
        self.possessive: str = table["possessive"]
        self.own, self.others, self.negation = listed("own"), listed("others"), listed("negation")
        self.list_joints, self.name_joints = listed("list_joints"), listed("name_joints")
        self.linking, self.object_stops = listed("linking"), listed("object_stops")
        self.common_roles = _keys(table["common_roles"])
        self.clause_break, self.consequence = re.compile(table["clause_break"]), re.compile(table["consequence"])
        self.aliases = {name: re.compile(pattern) for name, pattern in table["aliases"].items()}
        self.nicknames = {full: short for short, names in table["nicknames"].items() for full in names.split()}
        self.type_by_cue = {word: name for name, cues in table["types"].items() for word in cues["before"].split()}

        self._relations: Mapping[str, str] = table["relations"]
        self._unreal, self._plain_ending = re.compile(table["unreal"]), re.compile(table["plain_endings"])
        self._intents = {name: re.compile(pattern) for name, pattern in table["intents"].items()}
        self._type_by_word: dict[str, str] = {
            key: name for name, cues in table["types"].items() for key in _keys(cues["words"])
        }
        self._endings = {name: re.compile(cues["ending"]) for name, cues in table["types"].items() if "ending" in cues}
        self._feelings = dict.fromkeys(_keys(table["sentiment"]["positive"]), 1)
        self._feelings |= dict.fromkeys(_keys(table["sentiment"]["negative"]), -1)
        self._self, self._people, self._calendar = listed("self"), listed("people"), listed("calendar")
        self._roles, self._plain = self._people | listed("pets"), _keys(table["plain"])
        self._function = self.own | self.others | self.negation | self.list_joints | listed("articles")
        known = self._function | self._self | self._plain | self._roles | self._calendar | self._feelings.keys()
        self._token = re.compile(rf"{_WORD}|[^\s\w]" if self.spaced else _cut_at(known))
        self._word = lru_cache(50_000)(self._read_word)
        self._verbs = lru_cache(16)(self._compile_verbs)

    def words(self, text: str) -> list[Word]:
        """Cut a text into words and marks."""
        return list(map(self._word, self._token.findall(text)))

    def cut_at_verbs(self, clause: str, extra: Verbs) -> tuple[list[str], list[str]]:
        """Return the stretches around a clause's verbs of relation, and the verbs' predicates."""
        any_verb, by_predicate = self._verbs(extra)
        pieces = any_verb.split(clause)
        return pieces[::2], [next(name for name, verb in by_predicate if verb.fullmatch(said)) for said in pieces[1::2]]

    def asserts(self, sentence: str) -> bool:
        """Say whether a sentence states something, and neither asks nor supposes it."""
        return not sentence.endswith(("?", "？")) and not self._unreal.search(sentence.lower())

    def bears_out(self, text: str, quote: str, predicate: str) -> bool:
        """Say whether a text asserts the quoted words, and denies nothing in their clause unless the predicate does."""
        quote = quote.strip(" .!。！")
        asserted = (sentence for sentence in SENTENCE.findall(text) if self.asserts(sentence))
        clauses = (clause for sentence in asserted for clause in self.clause_break.split(sentence) if quote in clause)
        return any(
            predicate in _NEGATIVE_PREDICATES or self.negation.isdisjoint(word.folded for word in self.words(clause))
            for clause in clauses
        )

    def is_owned(self, words: Sequence[Word], place: int) -> bool:
        """Say whether "my" stands before a word, with at most one other between: "my little sister"."""
        near = words[max(place - 2, 0) : place]
        return any(word.folded in self.own for word in near) and near[-1].kind is not Kind.ROLE

    def type_of(self, last: Word, *, is_name: bool) -> str | None:
        """Return the type that an entity's last word gives it. A name's ending says nothing: Beijing is no activity."""
        if kind := self._type_by_word.get(last.key):
            return kind
        endings = () if is_name else self._endings.items()
        return next((name for name, ending in endings if ending.search(last.folded)), None)

    def intent(self, folded: str) -> str:
        """Return what a message is for."""
        return next((name for name, pattern in self._intents.items() if pattern.search(folded)), "statement")

    def sentiment(self, text: str) -> float:
        """Return how pleasant a text is, between -1 and 1."""
        words = self.words(text)
        feelings = [
            word.feeling * (1 if self.negation.isdisjoint(w.folded for w in words[max(place - 2, 0) : place]) else -1)
            for place, word in enumerate(words)
            if word.feeling
        ]
        return round(sum(feelings) / (len(feelings) + 1), 2)

    def _compile_verbs(self, extra: Verbs) -> tuple[re.Pattern[str], list[tuple[str, re.Pattern[str]]]]:
        own = [(name, "|".join(map(re.escape, sorted(words, key=len, reverse=True)))) for name, words in extra]
        patterns = [*own, *self._relations.items()]
        edge = r"\b" if self.spaced else ""
        any_verb = re.compile(f"{edge}({'|'.join(pattern for _, pattern in patterns)}){edge}")
        return any_verb, [(name, re.compile(pattern)) for name, pattern in patterns]

    def _read_word(self, text: str) -> Word:
        folded = fold(text)
        if folded.endswith("'s") and folded not in self.others:
            text, folded = text[:-2], folded[:-2]
        key = key_of(folded)
        is_function = folded in self._function or not terms(folded)
        return Word(
            text=text,
            folded=folded,
            key=key,
            kind=self._kind(folded, key, is_function),
            is_capital=text[:1].isupper(),
            is_function=is_function,
            is_calendar=folded in self._calendar,
            is_person=folded in self._people,
            feeling=self._feelings.get(key, 0),
        )

    def _kind(self, folded: str, key: str, is_function: bool) -> Kind:
        if not folded[:1].isalnum():
            return Kind.MARK
        if folded in self._self:
            return Kind.SELF
        if folded in self._roles:
            return Kind.ROLE
        is_plain = is_function or key in self._plain or folded in self._calendar or self._plain_ending.search(folded)
        return Kind.PLAIN if is_plain or len(folded) < 2 or folded[0].isdigit() else Kind.CONTENT


def lexicon_for(text: str) -> Lexicon:
    """Return the lexicon for a text's script. Other languages with spaces get names and concepts from the English."""
    return _lexicon(spaced=text.isascii() or not _UNSPACED.search(text))


@cache
def _lexicon(*, spaced: bool) -> Lexicon:
    return Lexicon(next(table for table in tables("graph").values() if table["spaced"] == spaced))


def _keys(words: str) -> frozenset[str]:
    return frozenset(map(key_of, words.split()))


def _cut_at(words: Iterable[str]) -> str:
    known = "|".join(sorted(words, key=lambda word: (-len(word), word)))
    return rf"{known}|[A-Za-z][A-Za-z0-9]{{0,39}}|\d+|(?:(?!{known})[^\W\dA-Za-z_]){{1,40}}|[^\s\w]"
