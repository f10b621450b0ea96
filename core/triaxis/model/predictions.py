"""Predictions as callers see them."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from triaxis.model.axes import Origin


class Basis(StrEnum):
    """What a prediction rests on."""

    EPISODES = "episodes"
    """The user told of doing it in this situation."""
    STATEMENT = "statement"
    """The user gave it as a rule: "when I'm stressed I go running"."""
    PLAN = "plan"
    CONSTRAINT = "constraint"
    """An allergy or a diet."""


class Check(BaseModel, frozen=True):
    """One test of a prediction against what happened."""

    at: datetime
    confidence: float
    """The prediction's confidence just before."""
    happened: bool
    reported: bool
    """Whether the app reported it. Otherwise it was read from the user's messages."""

    @property
    def surprise(self) -> float:
        """The error, from 0 to 1."""
        return abs(self.happened - self.confidence)


class Prediction(BaseModel, frozen=True):
    """What a user is expected to do in a situation. It is always an inference."""

    id: str
    situation: str
    expectation: str
    confidence: float
    """The chance that the expectation is met the next time that the situation arises."""
    message_ids: list[str]
    at: datetime
    checks: list[Check] = []
    """The latest checks, oldest first."""
    basis: Basis = Basis.EPISODES
    speaker: str | None = None
    origin: Literal[Origin.DERIVED] = Origin.DERIVED
    tentative: bool = False
    """It was built on demand from thin evidence, and is kept only once confirmed."""


class CalibrationBin(BaseModel, frozen=True):
    """The checks whose confidence was at least `low` and under `high`."""

    low: float
    high: float
    checks: int
    confidence: float
    hit_rate: float


class Calibration(BaseModel, frozen=True):
    """How a user's predictions have fared. The figures are `None` until one has been checked."""

    checks: int = 0
    hit_rate: float | None = None
    brier: float | None = None
    """The mean squared error of the confidences. Always saying 0.5 scores 0.25, and lower is better."""
    calibration_error: float | None = None
    """The gap between confidence and hit rate, averaged over the bins by their size."""
    bins: list[CalibrationBin] = []
