"""Predictions as callers see them."""

from datetime import datetime

from pydantic import BaseModel


class Prediction(BaseModel, frozen=True):
    """What a user is expected to do in a situation. It is always an inference."""

    id: str
    situation: str
    expectation: str
    confidence: float
    message_ids: list[str]
    at: datetime
