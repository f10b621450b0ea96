"""What a prediction's row holds in `details`, and its confidence at a given time."""

from pydantic import BaseModel

from triaxis.ledger.rows import MemoryRow
from triaxis.model.predictions import Basis
from triaxis.model.times import DAY
from triaxis.predictions.belief import faded

PLAN_GRACE = 7 * DAY
"""How long after its last day a plan may still be reported as done."""


class Forecast(BaseModel, frozen=True):
    """The part of a prediction that `memories` has no columns for."""

    basis: Basis
    situation: str
    expectation: str
    habit: int
    response: int
    quoted: int
    """The memory whose words the expectation is."""
    evidence: list[int]
    confirmed_at: int
    due: tuple[int, int] | None = None

    @classmethod
    def of(cls, prediction: MemoryRow) -> "Forecast":
        """Read a prediction's details."""
        return cls.model_validate_json(prediction.details or "")

    def confidence_at(self, confidence: float, now: int) -> float:
        """Habits fade while they go unconfirmed, plans lapse, and constraints hold."""
        if self.due:
            return confidence if now < self.due[1] + PLAN_GRACE else 0.0
        return confidence if self.basis is Basis.CONSTRAINT else faded(confidence, now - self.confirmed_at)
