"""Telling an outage, which passes, from work that will fail however often it is tried."""

import time
from typing import NamedTuple

from sqlalchemy.exc import DataError, IntegrityError

from triaxis.consolidation.step import Step
from triaxis.embedding.profile import fingerprint_text
from triaxis.errors import ConfigurationError, EmbedderError, LlmError, StorageError, TriaxisError

_LONGEST_PAUSE = 30.0
# A backend that hangs until its time limit may take no more than a fifth of the worker's time.
_REST_PER_SECOND_LOST = 4


def pause_after(failures: int) -> float:
    """Return the seconds to wait after this many failures in a row."""
    return min(2.0 ** min(failures - 1, 10), _LONGEST_PAUSE)


def is_outage(step: Step, error: Exception) -> bool:
    """Say whether a failure is the fault of something other than the memories that the step was given."""
    if step.feeds_backend:
        return True
    if isinstance(error, EmbedderError):
        try:
            step.services.embeddings.documents([fingerprint_text()])
        except TriaxisError:
            return True
        return False
    if isinstance(error, StorageError):
        return not isinstance(error.__context__, IntegrityError | DataError)
    return isinstance(error, LlmError | ConfigurationError | OSError | MemoryError)


class _Outage(NamedTuple):
    failures: int
    until: float
    error: str


class Outages:
    """The steps that this process rests, so that it does not wait for a dead backend once for every owner."""

    def __init__(self) -> None:
        self._by_step: dict[str, _Outage] = {}

    def resting(self, step: str) -> str | None:
        """Return why a step should not be tried yet, if it should not."""
        outage = self._by_step.get(step)
        return outage.error if outage and time.monotonic() < outage.until else None

    def note(self, step: str, error: str, seconds_lost: float) -> None:
        """Rest a step, for longer each time."""
        failures = 1 + (last.failures if (last := self._by_step.get(step)) else 0)
        rest = max(pause_after(failures), min(seconds_lost * _REST_PER_SECOND_LOST, _LONGEST_PAUSE))
        self._by_step[step] = _Outage(failures, time.monotonic() + rest, error)

    def end(self, step: str) -> None:
        """Record that a step has worked."""
        self._by_step.pop(step, None)
