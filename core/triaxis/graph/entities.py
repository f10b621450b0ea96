"""Finding the entities in a stretch of words: names, the speaker's relatives, and concepts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from triaxis.graph.lexicon import Kind, Lexicon, Word, key_of

PERSON = "person"
CONCEPT = "concept"

CERTAIN = 1.0
NAMED = 0.9
DESCRIBED = 0.6

_LONGEST_NAME = 5
_LONGEST_CONCEPT = 3
_LONGEST_UNSPACED = 8


class Thing(NamedTuple):
    """An entity as one text gives it."""

    key: str
    name: str
    type: str
    confidence: float

    @property
    def is_role(self) -> bool:
        """Whether it is someone known by their tie to the speaker."""
        return "/" in self.key


def speaker_named(name: str | None) -> Thing:
    """Return the entity that a user's "I" stands for."""
    return Thing(key_of(name), name, PERSON, CERTAIN) if name else Thing("@user", "user", PERSON, CERTAIN)


def role_key(speaker: Thing, role: str) -> str:
    """Return the key of "my sister", which is another entity for each speaker."""
    return f"{speaker.key}/{role}"


class EntityFinder:
    """Reads the words of one speaker."""

    def __init__(self, lexicon: Lexicon, speaker: Thing | None, known: Mapping[str, str]) -> None:
        """`speaker` is `None` unless a user speaks. `known` gives the types of some entities, by key."""
        self._lexicon = lexicon
        self._speaker = speaker
        self._known = known

    def read(self, words: Sequence[Word], *, opens_sentence: bool) -> list[Word | Thing]:
        """Return the words, with a `Thing` in place of those that name one."""
        items: list[Word | Thing] = []
        start = 0
        while start < len(words):
            word = words[start]
            if word.kind not in (Kind.CONTENT, Kind.ROLE) and not word.is_capital:
                items.append(word)
                start += 1
                continue
            is_first = opens_sentence if start == 0 else words[start - 1].text in ':"“*-'
            item, start = self._role(words, start) or self._name(words, start, is_first) or self._concept(words, start)
            items.append(item)
        return items

    def _role(self, words: Sequence[Word], start: int) -> tuple[Thing, int] | None:
        role, speaker = words[start], self._speaker
        if not speaker or role.kind is not Kind.ROLE or not self._lexicon.is_owned(words, start):
            return None
        name = f"{speaker.name}{self._lexicon.possessive}{role.folded}"
        return Thing(role_key(speaker, role.key), name, PERSON if role.is_person else CONCEPT, NAMED), start + 1

    def _name(self, words: Sequence[Word], start: int, is_first: bool) -> tuple[Thing, int] | None:
        first = words[start]
        # Any word may open a sentence with a capital.
        if not _can_name(first) or (first.kind is Kind.PLAIN and (is_first or first.is_calendar)):
            return None
        end = start + 1
        while end < min(len(words), start + _LONGEST_NAME):
            step = 2 if words[end].folded in self._lexicon.name_joints else 1
            if end + step > len(words) or not _can_name(words[end + step - 1]) or words[end + step - 1].is_calendar:
                break
            end += step
        if is_first and end == start + 1 and first.key not in self._known and first.text[1:].islower():
            return None
        cue = words[start - 1].folded if start else ""
        return self._thing(words[start:end], NAMED, self._lexicon.type_by_cue.get(cue)), end

    def _concept(self, words: Sequence[Word], start: int) -> tuple[Word | Thing, int]:
        if words[start].kind not in (Kind.CONTENT, Kind.ROLE):
            return words[start], start + 1
        end = start + 1
        if not self._lexicon.spaced and len(words[start].text) > _LONGEST_UNSPACED and not words[start].text.isascii():
            return words[start], end
        while (
            self._lexicon.spaced
            and end < min(len(words), start + _LONGEST_CONCEPT)
            and words[end].kind is Kind.CONTENT
            and not words[end].is_capital
            and self._known.keys().isdisjoint((words[end - 1].key, words[end].key))
        ):
            end += 1
        return self._thing(words[start:end], DESCRIBED, None), end

    def _thing(self, words: Sequence[Word], confidence: float, cued: str | None) -> Thing:
        key = " ".join([word.key for word in words if word.folded not in self._lexicon.name_joints] or [words[0].key])
        name = " ".join([word.text for word in words])
        if known := self._known.get(key):
            return Thing(key, name, known, NAMED)
        return Thing(
            key, name, self._lexicon.type_of(words[-1], is_name=confidence == NAMED) or cued or CONCEPT, confidence
        )


def _can_name(word: Word) -> bool:
    return word.is_capital and word.kind is not Kind.SELF and not word.is_function
