"""Predictions for a situation that the user has told of too seldom to have a kept one."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Connection

from triaxis.ledger.memories import read_sources
from triaxis.model.predictions import Prediction
from triaxis.predictions.habits import Habit, Outlook, load_habits
from triaxis.predictions.phrases import PhraseIndex
from triaxis.predictions.serving import Situation, index_situations, shown_as

_LENIENCE = 1.25


def tentative_predictions(
    connection: Connection, owner: int, situation: Situation, *, generation: str, now: int, present: int
) -> list[Prediction]:
    """Return what the user did on the most similar occasions, the best fit first."""
    habits = load_habits(connection, owner)
    index: PhraseIndex[int] = PhraseIndex()
    for habit in habits.values():
        index_situations(index, habit, generation)
    fits = index.search(situation.phrase, situation.vector, situation.floor, lenience=_LENIENCE)
    found = []
    for habit, outlook in outlooks((habits[key] for key in sorted(fits, key=fits.__getitem__, reverse=True)), present):
        forecast = outlook.forecast
        sources = read_sources(connection, owner, forecast.evidence)
        ids = list(dict.fromkeys(source.id for number in forecast.evidence for source in sources.get(number, ())))
        row = outlook.quoted.source._replace(confidence=forecast.confidence_at(outlook.confidence, now))
        found.append(shown_as(outlook.id, forecast, row, habit, ids).model_copy(update={"tentative": True}))
    return found


def outlooks(habits: Iterable[Habit], present: int) -> Iterator[tuple[Habit, Outlook]]:
    """Yield what each habit suggests, passing over plans and constraints, which are never tentative."""
    for habit in habits:
        if habit.is_routine and (outlook := habit.outlook(present)):
            yield habit, outlook
