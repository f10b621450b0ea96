"""Running Presidio. Importing this module imports it."""

import time
from collections.abc import Collection, Iterator
from functools import cache

import regex
from presidio_analyzer import RecognizerResult, pattern_recognizer

from triaxis.privacy import DetectionError, Finding
from triaxis_presidio.prefilter import Clue
from triaxis_presidio.recognisers import SURE, Rule, rules
from triaxis_presidio.text import label

_WORDS_BEFORE, _WORDS_AFTER = 48, 16  # in characters

_rules = cache(rules)


def analyse(text: str, values: str, clues: Collection[Clue]) -> Iterator[Finding]:
    """Run the recognisers that wait for these clues on a text's values."""
    for rule in _rules():
        if rule.clue in clues:
            for found in _run(rule, values):
                if found.score >= SURE or (rule.words and _is_near(rule.words, text, found)):
                    yield Finding(found.start, found.end, rule.type)


def _run(rule: Rule, values: str) -> list[RecognizerResult]:
    began = _clocks()
    found = rule.recogniser.analyze(values, [rule.type], None)  # type: ignore[arg-type]
    # Presidio skips a pattern that times out, and goes on as if it had found nothing.
    if _clocks() - began >= pattern_recognizer.REGEX_TIMEOUT_SECONDS:
        raise DetectionError(f"The search for {rule.type} ran out of time (REGEX_TIMEOUT_SECONDS).")
    return found


def _clocks() -> float:
    """The regex library times by the processor on some systems, and by the wall on others."""
    return time.monotonic() + time.process_time()


def _is_near(words: str, text: str, found: RecognizerResult) -> bool:
    return bool(_pattern(words).search(text, max(found.start - _WORDS_BEFORE, 0), found.end + _WORDS_AFTER))


@cache
def _pattern(words: str) -> regex.Pattern[str]:
    return regex.compile(label(words), regex.IGNORECASE)
