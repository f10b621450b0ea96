"""The little that Triaxis needs of a model."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from triaxis.errors import LlmError


class Reply(NamedTuple):
    """A model's text, and the tokens that it reports."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0


class RetryableError(LlmError):
    """A failure that may pass, with the pause that the server asked for."""

    def __init__(self, message: str, *, pause: float | None = None) -> None:
        super().__init__(message)
        self.pause = pause


class Transport(ABC):
    """One way to reach a model."""

    @abstractmethod
    def send(self, instructions: str, data: str) -> Reply:
        """Make one request, raising `LlmError` if it fails."""

    def close(self) -> None:  # noqa: B027
        """Release connections."""


def token_counts(usage: object, *names: str) -> list[int]:
    """Read counts from a usage report, which may be a dict, an object, malformed or absent."""
    found = (usage.get(name) if isinstance(usage, dict) else getattr(usage, name, None) for name in names)
    return [count if isinstance(count, int) and count > 0 else 0 for count in found]
