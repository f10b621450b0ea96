"""The personal data in each user's memories, so that a part of a value is recognised where it stands alone."""

from collections import defaultdict
from collections.abc import Iterator
from threading import Lock

import regex
from cachetools import LRUCache

from triaxis.language.terms import UNSPACED, fold, terms
from triaxis.ledger.owners import find_head
from triaxis.ledger.texts import texts_after
from triaxis.privacy.detector import Finding
from triaxis.privacy.guard import Guard
from triaxis.privacy.rewriting import PLACEHOLDER, rewritten_json
from triaxis.services import Part, Services

_MOST_USERS = 256
_WORD = regex.compile(
    rf"{PLACEHOLDER.pattern}(*SKIP)(*FAIL)|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]{{2,}}|\d{{2,}}|[{UNSPACED}]+", regex.V1
)


class Values:
    """One user's detected values and their words, each with its type. It only grows."""

    def __init__(self) -> None:
        self.sequence = 0
        self.lock = Lock()
        self._words: dict[str, str] = {}
        self._by_longest_word: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def learn(self, value: str, kind: str) -> None:
        """Note a detected value."""
        if words := _WORD.findall(value):
            self._by_longest_word[fold(max(words, key=len))][value.lower()] = kind
            self._words.update((form, kind) for word in words for form in _forms(word))

    def likely_in(self, text: str) -> dict[str, str]:
        """Return the whole values that a text may hold, in lower case."""
        with self.lock:
            held = [self._by_longest_word.get(fold(word), {}) for word in set(_WORD.findall(text))]
            return {value: kind for values in held for value, kind in values.items()}

    def words_in(self, text: str) -> Iterator[Finding]:
        """Yield a text's words that are part of a value, in any case or inflection."""
        for word in _WORD.finditer(text):
            if kind := next(filter(None, map(self._words.get, _forms(word[0]))), None):
                yield Finding(*word.span(), kind)


class KnownValues(Part):
    """The `Values` of the users who were lately read with restricted clearance."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._guard = services.part(Guard)
        self._lock = Lock()
        self._recent: LRUCache[tuple[int, int], Values] = LRUCache(_MOST_USERS)
        services.clear_on_erasure(self)

    def of(self, user_id: str) -> Values:
        """Return a user's values, after checking what was stored since the last call."""
        with self.services.database.snapshot() as connection:
            if (head := find_head(connection, user_id)) is None:
                return Values()
            with self._lock:
                values = self._recent.setdefault((head.owner, head.epoch), Values())

            def learn(text: str, label: str) -> str:
                for start, end, kind in self._guard.find(text, label):
                    values.learn(text[start:end], kind)
                return text

            with values.lock:
                if values.sequence < head.sequence:
                    for stored in texts_after(connection, head.owner, values.sequence):
                        rewritten_json(stored, learn)
                    values.sequence = head.sequence
        return values

    def clear(self) -> None:
        """Let go of every value."""
        with self._lock:
            self._recent.clear()

    close = clear


def _forms(word: str) -> list[str]:
    return [fold(word), *terms(word)]
