"""Outcomes that the app reports, and the account of how predictions have fared."""

from collections.abc import Sequence

import numpy as np

from triaxis.errors import NotFoundError
from triaxis.ledger.memories import find_memory
from triaxis.ledger.predictions import PREDICTION, CheckRow, add_check
from triaxis.ledger.rows import Change
from triaxis.ledger.writer import Writer
from triaxis.model.predictions import Calibration, CalibrationBin
from triaxis.predictions.forecast import Forecast
from triaxis.predictions.habits import load_habits
from triaxis.predictions.on_demand import outlooks

UNKNOWN = "The user has no prediction with that id."
_BINS = 10


def record_outcome(writer: Writer, prediction_id: str, *, happened: bool, at: int, present: int) -> None:
    """Log a check of a kept or tentative prediction, for consolidation to learn from."""
    row = find_memory(writer.connection, writer.owner, prediction_id)
    if row and row.kind == PREDICTION:
        forecast, confidence = Forecast.of(row), row.confidence
    else:
        tentative = outlooks(load_habits(writer.connection, writer.owner).values(), present)
        if not (outlook := next((found for _, found in tentative if found.id == prediction_id), None)):
            raise NotFoundError(UNKNOWN)
        forecast, confidence = outlook.forecast, outlook.confidence
    confidence = confidence if forecast.due else forecast.confidence_at(confidence, at)
    add_check(writer, CheckRow(forecast.habit, forecast.response, prediction_id, None, at, confidence, happened))
    writer.log(Change.CHECKED, [forecast.quoted])


def calibration_of(checks: Sequence[CheckRow]) -> Calibration:
    """Compare confidences with what happened."""
    if not checks:
        return Calibration()
    confidence, happened = np.array([(check.confidence, check.happened) for check in checks], float).T
    places = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    bins = [
        CalibrationBin(
            low=place / _BINS,
            high=(place + 1) / _BINS,
            checks=np.count_nonzero(inside := places == place),
            confidence=confidence[inside].mean(),
            hit_rate=happened[inside].mean(),
        )
        for place in np.unique(places).tolist()
    ]
    return Calibration(
        checks=len(checks),
        hit_rate=happened.mean(),
        brier=np.mean((confidence - happened) ** 2),
        calibration_error=sum(found.checks * abs(found.confidence - found.hit_rate) for found in bins) / len(checks),
        bins=bins,
    )
