"""What is read from a text when it is stored, so that it can be found before any background work runs."""

from datetime import datetime
from typing import NamedTuple

from triaxis.language.cues import traits
from triaxis.language.dates import find_periods
from triaxis.language.passages import passages
from triaxis.language.terms import terms
from triaxis.model.times import to_micros


class Analysis(NamedTuple):
    """The columns of a memory that follow from its text."""

    text: str
    terms: str
    length: int
    traits: int
    event_start: int | None
    event_end: int | None


def analyse(text: str, at: datetime) -> Analysis:
    """Read one memory's text. Relative dates count from `at`."""
    found = terms(text)
    periods = [(to_micros(period.start), to_micros(period.end)) for period in find_periods(text, at)]
    start, end = min(periods, key=lambda period: period[1] - period[0]) if periods else (None, None)
    return Analysis(text, " ".join(found), len(found), traits(text), start, end)


def analyse_message(text: str, at: datetime) -> list[Analysis]:
    """Read a message, passage by passage."""
    return [analyse(passage, at) for passage in passages(text)]
