"""Finding the habit that a situation belongs to, and the response that a deed repeats."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from triaxis.arrays import Floats
from triaxis.embedding.service import Embeddings
from triaxis.ledger.rows import MemoryRow
from triaxis.predictions.habits import VECTOR_TYPE, Episode, Habit
from triaxis.predictions.phrases import PhraseIndex, is_readable, language_of, read_response, stored_situation
from triaxis.predictions.reading import Kind

# Between two habits that fit about as well, the better attested one wins.
_PULL_OF_SIZE = 0.1


class Matcher:
    """The situations of an owner's episodes, and the vectors of the phrases in hand."""

    def __init__(self, embeddings: Embeddings, habits: Mapping[int, Habit]) -> None:
        self._embeddings = embeddings
        self._habits = habits
        self._profile = embeddings.profile()
        self.generation = self._profile.generation
        self._situations: PhraseIndex[Episode] = PhraseIndex()
        self._vectors: dict[str, Floats] = {}

    def embed(self, texts: Iterable[str]) -> None:
        """Embed those phrases that are new and in a language that the embedder reads."""
        readable = (text for text in texts if is_readable(self._profile.reading(language_of(text))))
        if wanted := list(dict.fromkeys(text for text in readable if text not in self._vectors)):
            self._vectors.update(zip(wanted, self._embeddings.documents(wanted), strict=True))

    def packed(self, situation: str, response: str) -> bytes | None:
        """Return two embedded phrases' vectors as an episode stores them."""
        if situation not in self._vectors or response not in self._vectors:
            return None
        return np.array([self._vectors[situation], self._vectors[response]], VECTOR_TYPE).tobytes()

    def add(self, episode: Episode) -> None:
        """Let later situations match this episode's."""
        if episode.situation and self._habits[episode.row.habit].kind != Kind.PLAN:
            self._situations.add(stored_situation(episode.situation), episode.vectors(self.generation)[0], episode)

    def habits_for(self, situation: str, source: MemoryRow, *, lenience: float = 1.0) -> list[Habit]:
        """Return the habits of a memory's speaker that fit a situation, the best first."""
        phrase = stored_situation(situation)
        floor = self._profile.reading(phrase.language).floor
        fits: dict[Habit, float] = {}
        for episode, fit in self._situations.search(
            phrase, self._vectors.get(situation), floor, lenience=lenience
        ).items():
            # An episode that its habit has let go still names that habit, also after it has merged into another.
            habit = self._habits.get(episode.row.habit)
            if habit and habit.is_of(source):
                fits[habit] = max(fits.get(habit, 0.0), fit + _PULL_OF_SIZE * math.log(len(habit.episodes)))
        return sorted(fits, key=fits.__getitem__, reverse=True)

    def response_in(self, habit: Habit, text: str, vector: Floats | None = None) -> int | None:
        """Return the key of the habit's response that a deed repeats."""
        told = [episode for episode in habit.episodes if episode.row.kind != Kind.QUIT]
        known = PhraseIndex((read_response(e.response), e.vectors(self.generation)[1], e.row.response) for e in told)
        phrase = read_response(text)
        found = known.search(phrase, self._vectors.get(text, vector), self._profile.reading(phrase.language).floor)
        return max(found, key=found.__getitem__, default=None)
