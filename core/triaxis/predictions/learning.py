"""Filing what a user tells under the habit, plan or constraint that it bears on."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from triaxis.arrays import Floats
from triaxis.consolidation.step import Batch
from triaxis.ledger.predictions import EpisodeRow, read_servings
from triaxis.model.times import DAY
from triaxis.predictions.book import Book
from triaxis.predictions.habits import VECTOR_TYPE, Episode, Habit
from triaxis.predictions.phrases import (
    Phrase,
    PhraseIndex,
    is_readable,
    language_of,
    likeness,
    overlap,
    read_response,
    stored_situation,
)
from triaxis.predictions.reading import Kind
from triaxis.predictions.sightings import SAME_OCCASION, Sighting
from triaxis.predictions.words import lowered, words_for

# A passage is shorter than this, so its number and a place in it make a key that no other episode has.
_PLACES = 1024
_SAME_PLAN = 0.6
# Between two habits that fit about as well, the better attested one wins.
_PULL_OF_SIZE = 0.1


class Learner:
    """Adds sightings to a book, one at a time and in order, so that each is a fair test of what came before."""

    def __init__(self, batch: Batch, book: Book) -> None:
        self._book = book
        self._embeddings = batch.services.embeddings
        self._profile = self._embeddings.profile()
        self._situations: PhraseIndex[int] = PhraseIndex()
        self._plans = [habit for habit in book.habits.values() if habit.kind == Kind.PLAN and book.held(habit.key)]
        self._known: dict[int, set[int]] = {}
        self._vectors: dict[str, Floats] = {}
        with batch.services.database.read() as connection:
            served = read_servings(connection, batch.head.owner)
        held = {key: book.held(key) for key in book.habits}
        self._served = {key: served[h[0].number] for key, h in held.items() if h and h[0].number in served}

    def learn(self, sightings: Sequence[Sighting]) -> None:
        """File each sighting. One that was filed before only has its habits looked over again."""
        episodes = [episode for habit in self._book.habits.values() for episode in habit.episodes]
        stale = [e for e in episodes if e.situation and e.row.generation != self._profile.generation]
        for episode in episodes:
            self._known.setdefault(episode.row.number, set()).add(episode.row.habit)
        new = [s.told for s in sightings if s.source.number not in self._known and s.cue == s.source]
        self._embed([text for told in (*stale, *new) if told.situation for text in (told.situation, told.response)])
        for episode in stale:
            vectors = self._packed(episode.situation, episode.response)
            episode.row = episode.row._replace(generation=self._profile.generation, vectors=vectors)
        for episode in episodes:
            self._index(episode)
        for sighting in sightings:
            if sighting.source.number in self._known:
                for key in self._known[sighting.source.number]:
                    self._book.settle(key, sighting.source.at)
            else:
                for episode in list(self._episodes(sighting)):
                    self._book.record(episode)
                    self._index(episode)

    def _episodes(self, sighting: Sighting) -> Iterator[Episode]:
        told = sighting.told
        if told.kind is Kind.CONSTRAINT:
            yield self._episode(sighting)
        elif told.kind is Kind.QUIT:
            yield from self._endings(sighting)
        elif plan := self._plan_for(sighting, read_response(told.response)):
            yield self._episode(sighting, plan, plan.episodes[0].row.response)
        elif told.kind is Kind.PLAN:
            yield (episode := self._episode(sighting))
            self._plans.append(self._book.habits.setdefault(episode.row.habit, Habit(episode.row.habit)))
        elif told.situation and (episode_ := self._in_situation(sighting)):
            yield episode_
        else:
            yield from self._after_serving(sighting._replace(told=told._replace(situation=""), cue=sighting.source))

    def _in_situation(self, sighting: Sighting) -> Episode | None:
        situation = stored_situation(sighting.told.situation)
        habit = self._habit_for(sighting)
        if not situation.concepts and (not situation.terms or (sighting.cue != sighting.source and habit is None)):
            return None  # that two messages follow each other is too little to begin a habit on
        self._embed([sighting.told.situation, sighting.told.response])
        return self._episode(sighting, habit, self._response_in(habit, sighting.told.response) if habit else None)

    def _after_serving(self, sighting: Sighting) -> Iterator[Episode]:
        """A served prediction shows that its situation arose, so the next deed that could answer it does."""
        source, text = sighting.source, sighting.told.response
        for key, served_at in self._served.items():
            habit = self._book.habits[key]
            if sighting.told.kind is not Kind.DID or habit.kind not in (Kind.DID, Kind.RULE):
                continue
            is_open = habit.episodes[-1].source.at < served_at <= source.at <= served_at + SAME_OCCASION
            if is_open and habit.voice == (source.speaker, source.agent):
                response = self._response_in(habit, text)
                if response is not None or read_response(text).concepts:
                    yield self._episode(sighting, habit, response)

    def _endings(self, sighting: Sighting) -> Iterator[Episode]:
        """Giving something up ends it in the situation named, or in all."""
        told, source = sighting.told, sighting.source
        words = words_for(language_of(told.response))
        given_up = read_response(words["negation"].sub(" ", words["quits"].sub(" ", lowered(told.response))))
        if plan := self._plan_for(sighting, given_up):
            yield self._episode(sighting, plan, plan.episodes[0].row.response)
        for habit in [self._habit_for(sighting)] if told.situation else list(self._book.habits.values()):
            held = self._book.held(habit.key) if habit else None
            if habit and held and habit.kind in (Kind.DID, Kind.RULE) and habit.voice == (source.speaker, source.agent):
                if _is_same_deed(given_up, read_response(held[1].expectation)):
                    yield self._episode(sighting, habit, held[1].response)

    def _plan_for(self, sighting: Sighting, deed: Phrase) -> Habit | None:
        """Return the open plan that a sighting repeats, fulfils or calls off."""
        source, kind = sighting.source, sighting.told.kind
        for plan in self._plans if kind is not Kind.RULE else ():
            held = self._book.held(plan.key)
            if held and held[1].due and plan.voice == (source.speaker, source.agent):
                row, claim = held
                earliest = max(row.at, held[1].due[0] - DAY) if kind is Kind.DID else row.at
                latest = held[1].due[1] if kind is Kind.PLAN else source.at + 1
                in_time = earliest <= source.at < latest and claim.confidence_at(1.0, source.at)
                same_days = kind is not Kind.PLAN or source.event_start == plan.episodes[0].source.event_start
                if in_time and same_days and _is_same_deed(deed, read_response(claim.expectation)):
                    return plan
        return None

    def _habit_for(self, sighting: Sighting) -> Habit | None:
        text, source, habits = sighting.told.situation, sighting.source, self._book.habits
        phrase = stored_situation(text)
        found = self._situations.search(phrase, self._vectors.get(text), self._profile.reading(phrase.language).floor)
        own = [habits[key] for key in found if habits[key].voice == (source.speaker, source.agent)]
        return max(own, key=lambda h: found[h.key] + _PULL_OF_SIZE * math.log(len(h.episodes)), default=None)

    def _response_in(self, habit: Habit, text: str) -> int | None:
        told = [episode for episode in habit.episodes if episode.row.kind != Kind.QUIT]
        known = PhraseIndex(
            (read_response(e.response), e.vectors(self._profile.generation)[1], e.row.response) for e in told
        )
        phrase = read_response(text)
        found = known.search(phrase, self._vectors.get(text), self._profile.reading(phrase.language).floor)
        return max(found, key=found.__getitem__, default=None)

    def _episode(self, sighting: Sighting, habit: Habit | None = None, response: int | None = None) -> Episode:
        told, source, cue = sighting
        start, cue_start = source.text.find(told.response), cue.text.find(told.situation)
        key = source.number * _PLACES + start
        row = EpisodeRow(
            habit=habit.key if habit else key,
            number=source.number,
            start=start,
            stop=start + len(told.response),
            response=key if response is None else response,
            kind=told.kind,
            cue=cue.number,
            cue_start=cue_start,
            cue_stop=cue_start + len(told.situation),
            generation=self._profile.generation,
            vectors=self._packed(told.situation, told.response),
        )
        return Episode(row, source, cue)

    def _index(self, episode: Episode) -> None:
        if episode.situation and self._book.habits[episode.row.habit].kind != Kind.PLAN:
            vector = episode.vectors(self._profile.generation)[0]
            self._situations.add(stored_situation(episode.situation), vector, episode.row.habit)

    def _embed(self, texts: list[str]) -> None:
        readable = (text for text in texts if is_readable(self._profile.reading(language_of(text))))
        if wanted := list(dict.fromkeys(text for text in readable if text not in self._vectors)):
            self._vectors.update(zip(wanted, self._embeddings.documents(wanted), strict=True))

    def _packed(self, situation: str, response: str) -> bytes | None:
        if situation not in self._vectors or response not in self._vectors:
            return None
        return np.array([self._vectors[situation], self._vectors[response]], VECTOR_TYPE).tobytes()


def _is_same_deed(one: Phrase, other: Phrase) -> bool:
    """Ending a prediction takes a closer match than adding to one."""
    both_everyday = bool(one.concepts and other.concepts)
    return likeness(one, other) > 0 and (both_everyday or overlap(one, other) >= _SAME_PLAN)
