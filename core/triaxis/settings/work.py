"""Settings for the queue of background work."""

from pydantic import BaseModel, PositiveFloat, PositiveInt


class WorkSettings(BaseModel):
    """Part of `Settings`."""

    lease_seconds: PositiveFloat = 10.0
    """How long a killed process keeps a user's background work from the others. A live one renews its lease."""
    step_attempts: PositiveInt = 5
    """How often a step may fail on the same work before that is set aside. Outages do not count."""
