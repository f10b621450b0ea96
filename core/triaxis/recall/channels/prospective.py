"""The prospective channel: predictions whose situation the query describes."""

from triaxis.model.predictions import Prediction
from triaxis.model.times import to_micros
from triaxis.predictions.serving import PredictionIndex, Situation
from triaxis.recall.channels.base import Search
from triaxis.recall.visibility import visible_rows

_LEAST_CONFIDENCE = 0.4
_MOST_SERVED = 5


def search_predictions(search: Search) -> list[Prediction]:
    """Return the confident predictions that bear on a query. One that names speakers gets only theirs."""
    request, query = search.request, search.query
    if search.memories.is_whole:
        index, visible = search.overlay(PredictionIndex), search.visible
    else:
        with search.services.database.snapshot() as connection:
            index = PredictionIndex.alone(connection, search.memories.head)
        visible = visible_rows(index.memories, request) if index else None
    if not index:
        return []
    situation = Situation.read(query.text_to_embed, search.embedded, query.periods)
    found = index.matching(situation, now=to_micros(request.now), as_of=request.as_of, visible=visible)
    confident = (prediction for prediction in found if prediction.confidence >= _LEAST_CONFIDENCE)
    return [p for p in confident if not query.speakers or p.speaker in query.speakers][:_MOST_SERVED]
