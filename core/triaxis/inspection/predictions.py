"""All of an owner's predictions, whatever the situation."""

from triaxis.arrays import Mask
from triaxis.model.predictions import Prediction
from triaxis.model.times import DAY, NEVER
from triaxis.predictions.serving import PredictionIndex


class AllPredictions(PredictionIndex):
    """An index that can be listed."""

    def in_force(self, now: int, visible: Mask | None) -> list[Prediction]:
        """Return the predictions that have not ended, the surest first."""
        found = [
            held.shown.model_copy(update={"confidence": held.forecast.confidence_at(held.shown.confidence, now)})
            for group in self._held.values()
            for held in group
            if held.ends == NEVER and (held.forecast.due is None or now < held.forecast.due[1] + DAY)
            if visible is None or visible[self.memories.row_of[held.row.number]]
        ]
        return sorted(found, key=lambda prediction: -prediction.confidence)
