"""What a detector of personal data is."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Protocol

from triaxis.errors import TriaxisError
from triaxis.language.tables import tables
from triaxis.settings import Settings


class DetectionError(TriaxisError):
    """Text could not be checked for personal data, so it was neither stored nor shown."""


class Finding(NamedTuple):
    """Personal data at `text[start:end]`."""

    start: int
    end: int
    type: str


class Detector(Protocol):
    """A backend, registered in the entry-point group `triaxis.detectors`. It is called from many threads."""

    types: Collection[str]
    """All that it can find, in capitals and underscores."""

    def __init__(self, settings: Settings) -> None:
        """Prepare cheaply: most text holds no personal data."""

    def detect(self, text: str) -> Iterable[Finding]:
        """Return findings, which may overlap. Raise if any part of the text went unchecked."""


def phrases(name: str) -> str:
    """Return a regular expression for one entry of the privacy tables, in every language."""
    return "(?:" + "|".join(phrase for table in tables("privacy").values() for phrase in table[name]) + ")"
