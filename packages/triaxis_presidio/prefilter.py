"""What a text must hold for Presidio to find anything in it. Presidio takes seconds to import.

Each recogniser names its clue, and every match of its patterns contains that clue.
"""

from enum import Enum

import regex

DIGIT_RUN = r"\d(?:[-. ()]{0,3}\d){6}"


class Clue(Enum):
    """A cheap test that some recognisers wait for."""

    DIGITS = regex.compile(DIGIT_RUN)
    AT_SIGN = regex.compile(r"@(?<=\S@)[\w-]{1,63}\.\w")
    ACCOUNT = regex.compile(r"\d\d(?<=[A-Za-z]{2} ?\d\d)(?:(?<! ..)(?:[ -]?[A-Za-z0-9]{4}){2}|(?: ?\d\d){2})")
    ADDRESS = regex.compile(r"\d\.\d{1,3}\.\d{1,3}\.\d|::|:(?:[0-9A-Fa-f]{1,4}:){5}")


def clues_in(text: str) -> list[Clue]:
    """Return the clues that a text holds."""
    return [clue for clue in Clue if clue.value.search(text)]
