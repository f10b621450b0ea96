"""Filing what a user tells under the habit, plan or constraint that it bears on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from triaxis.consolidation.step import Batch
from triaxis.ledger.predictions import EpisodeRow, read_servings
from triaxis.model.times import DAY
from triaxis.predictions.book import Book
from triaxis.predictions.habits import Episode, Habit
from triaxis.predictions.matching import Matcher
from triaxis.predictions.phrases import Phrase, language_of, likeness, overlap, read_response, stored_situation
from triaxis.predictions.reading import Kind
from triaxis.predictions.sightings import SAME_OCCASION, Sighting
from triaxis.predictions.words import lowered, words_for

# A passage is shorter than this, so its number and a place in it make a key that no other episode has.
_PLACES = 1024
_SAME_DEED = 0.6
_LENIENCE = 2.0


class Learner:
    """Adds sightings to a book, one at a time and in order, so that each is a fair test of what came before."""

    def __init__(self, batch: Batch, book: Book) -> None:
        self._book = book
        self._matcher = Matcher(batch.services.embeddings, book.habits)
        held = {key: prediction for key in book.habits if (prediction := book.held(key))}
        self._plans = [book.habits[key] for key, (_, forecast) in held.items() if forecast.due]
        with batch.services.database.read() as connection:
            served = read_servings(connection, batch.head.owner)
        self._served = {key: served[row.number] for key, (row, _) in held.items() if row.number in served}

    def learn(self, sightings: Sequence[Sighting]) -> None:
        """File each sighting. One that was filed before only has its habits looked over again."""
        filed: defaultdict[int, list[Episode]] = defaultdict(list)
        for episode in self._renewed_episodes():
            filed[episode.row.number].append(episode)
            self._matcher.add(episode)
        new = [s.told for s in sightings if s.source.number not in filed and s.cue == s.source and s.told.situation]
        self._matcher.embed(text for told in new for text in (told.situation, told.response))
        for sighting in sightings:
            for episode in filed.get(sighting.source.number, ()):
                self._book.settle(episode.row.habit, sighting.source.at)
            for episode in [] if sighting.source.number in filed else list(self._episodes(sighting)):
                self._book.record(episode)
                self._matcher.add(episode)

    def _renewed_episodes(self) -> list[Episode]:
        """Return the stored episodes, embedding again those whose vectors another embedder made."""
        episodes = [episode for habit in self._book.habits.values() for episode in habit.episodes]
        stale = [e for e in episodes if e.situation and e.row.generation != self._matcher.generation]
        self._matcher.embed(text for episode in stale for text in (episode.situation, episode.response))
        for episode in stale:
            vectors = self._matcher.packed(episode.situation, episode.response)
            episode.row = episode.row._replace(generation=self._matcher.generation, vectors=vectors)
        return episodes

    def _episodes(self, sighting: Sighting) -> Iterator[Episode]:
        told = sighting.told
        if told.kind is Kind.CONSTRAINT:
            same = (
                habit for habit in self._book.habits.values() if habit.episodes[0].constraint == sighting.constraint
            )
            habit = next((habit for habit in same if habit.is_of(sighting.source)), None)
            yield self._episode(sighting, habit, habit.episodes[0].row.response if habit else None)
        elif told.kind is Kind.QUIT:
            yield from self._endings(sighting)
        elif plan := self._plan_for(sighting, read_response(told.response)):
            yield self._episode(sighting, plan, plan.episodes[0].row.response)
        elif told.kind is Kind.PLAN:
            episode = self._episode(sighting)
            self._plans.append(self._book.habits.setdefault(episode.row.habit, Habit(episode.row.habit)))
            yield episode
        elif told.situation and (placed := self._in_situation(sighting)):
            yield placed
        elif told.kind is Kind.DID:
            yield from self._after_serving(Sighting(told._replace(situation=""), sighting.source, sighting.source))

    def _in_situation(self, sighting: Sighting) -> Episode | None:
        told, source, matcher = sighting.told, sighting.source, self._matcher
        situation, fitting = stored_situation(told.situation), matcher.habits_for(told.situation, source)
        if not situation.concepts and (not situation.terms or (sighting.cue != source and not fitting)):
            return None  # that two messages follow each other is too little to begin a habit on
        matcher.embed([told.situation, told.response])
        # The usual response, in a roughly similar situation, teaches a habit a new wording of its own.
        for habit in matcher.habits_for(told.situation, source, lenience=_LENIENCE):
            held = self._book.held(habit.key)
            if held and habit not in fitting and matcher.response_in(habit, told.response) == held[1].response:
                fitting.append(habit)
                break
        if not fitting:
            return self._episode(sighting)
        habit = max(fitting, key=lambda fit: (_everyday(fit) >= situation.concepts, bool(self._book.held(fit.key))))
        for other in fitting:
            if other is not habit and (not _everyday(other) or _everyday(other) == _everyday(habit)):
                self._absorb(habit, other, source.at)
        return self._episode(sighting, habit, matcher.response_in(habit, told.response))

    def _absorb(self, habit: Habit, other: Habit, at: int) -> None:
        """A wording that fits two habits shows them to be one, unless they lead to different things."""
        if any(check.source is None for check in other.checks):
            return
        ours, theirs = self._book.held(habit.key), self._book.held(other.key)
        if ours and theirs and self._matcher.response_in(habit, theirs[1].expectation) != ours[1].response:
            return
        renamed: dict[int, int] = {}
        for episode in self._book.habits.pop(other.key).episodes:
            row, vector = episode.row, episode.vectors(self._matcher.generation)[1]
            response = renamed.get(row.response) or self._matcher.response_in(habit, episode.response, vector)
            renamed[row.response] = response or row.response
            episode.row = row._replace(habit=habit.key, response=renamed[row.response])
            habit.add(episode)
        self._served.pop(other.key, None)
        self._book.settle(other.key, at)

    def _after_serving(self, sighting: Sighting) -> Iterator[Episode]:
        """A served prediction shows that its situation arose, so the next deed that could answer it does."""
        source, text = sighting.source, sighting.told.response
        for key, served_at in self._served.items():
            habit = self._book.habits[key]
            is_open = habit.episodes[-1].source.at <= served_at <= source.at <= served_at + SAME_OCCASION
            if is_open and habit.is_routine and habit.is_of(source):
                response = self._matcher.response_in(habit, text)
                if response is not None or read_response(text).concepts:
                    yield self._episode(sighting, habit, response)

    def _endings(self, sighting: Sighting) -> Iterator[Episode]:
        """Giving something up ends it in the situation named, or in all."""
        told, source = sighting.told, sighting.source
        words = words_for(language_of(told.response))
        given_up = read_response(words["negation"].sub(" ", words["quits"].sub(" ", lowered(told.response))))
        if plan := self._plan_for(sighting, given_up):
            yield self._episode(sighting, plan, plan.episodes[0].row.response)
        habits = self._matcher.habits_for(told.situation, source) if told.situation else self._book.habits.values()
        for habit in habits:
            held = self._book.held(habit.key)
            is_candidate = held and habit.is_routine and habit.is_of(source)
            if held and is_candidate and _is_same_deed(given_up, read_response(held[1].expectation)):
                yield self._episode(sighting, habit, held[1].response)

    def _plan_for(self, sighting: Sighting, deed: Phrase) -> Habit | None:
        """Return the open plan that a sighting repeats, fulfils or calls off."""
        source, kind = sighting.source, sighting.told.kind
        for plan in self._plans if kind is not Kind.RULE else ():
            row, forecast = self._book.held(plan.key) or (None, None)
            if not (
                row and forecast and forecast.due and forecast.confidence_at(1.0, source.at) and plan.is_of(source)
            ):
                continue
            earliest = max(row.at, forecast.due[0] - DAY) if kind is Kind.DID else row.at
            same_days = kind is not Kind.PLAN or source.event_start == plan.episodes[0].source.event_start
            if source.at >= earliest and same_days and _is_same_deed(deed, read_response(forecast.expectation)):
                return plan
        return None

    def _episode(self, sighting: Sighting, habit: Habit | None = None, response: int | None = None) -> Episode:
        told, source, cue, constraint = sighting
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
            generation=self._matcher.generation,
            vectors=self._matcher.packed(told.situation, told.response),
        )
        return Episode(row, source, cue, constraint)


def _everyday(habit: Habit) -> frozenset[str]:
    """Return the everyday situations that a habit was first told in."""
    named = (stored_situation(episode.situation).concepts for episode in habit.episodes)
    return next(filter(None, named), frozenset())


def _is_same_deed(one: Phrase, other: Phrase) -> bool:
    """Ending a prediction takes a closer match than adding to one."""
    both_everyday = bool(one.concepts and other.concepts)
    return likeness(one, other) > 0 and (both_everyday or overlap(one, other) >= _SAME_DEED)
