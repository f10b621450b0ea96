"""Presidio's recognisers, widened where they miss real values, and kept off the network and linear in time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import regex
from presidio_analyzer import EntityRecognizer, Pattern, PatternRecognizer, RecognizerResult
from presidio_analyzer import predefined_recognizers as stock
from presidio_analyzer.predefined_recognizers.generic.iban_patterns import regex_per_country

from triaxis_presidio.prefilter import DIGIT_RUN, Clue

SURE = 0.4
"""Below this score, a match counts only near one of its rule's words."""
_WEAK = 0.1

_START, _END = r"(?<![\w+]|\d[-.])", r"(?!\w|[-.]\d)"
_PHONES = {
    r"\+\d(?:[-. ()]{0,3}\d){7,14}": SURE,
    r"(?:86[- ]?)?1[3-9]\d(?:[- ]?\d{4}){2}": SURE,  # Chinese mobiles
    r"\(\d{2,4}\) ?\d{3,5}[-. ]?\d{3,4}": SURE,
    r"(?:(?:00)?1[-.])?\d{3}[-.]\d{3}[-.]\d{4}(?:x\d{1,5})?": SURE,
    r"(?=(?:[-. ]?\d){9})0\d{1,4}(?:[-. ]\d{2,8}){1,4}(?<!(?:\d[-. ]?){14})": SURE,
    r"\(?\d(?:[-. ()]{0,3}\d){6,14}": _WEAK,
}
# Presidio's own pattern takes quadratic time on long words.
_EMAIL = r"(?<![\w%+-])[\w%+-][\w.%+'-]{0,127}@(?:[\w-]{1,63}\.){1,8}[^\W\d_][\w-]{0,62}[^\W_]"


class Rule(NamedTuple):
    """A recogniser, the clue that it waits for, and the table of words that back up its weak matches."""

    type: str
    clue: Clue
    recogniser: EntityRecognizer
    words: str | None = None


class _Cards(stock.CreditCardRecognizer):
    """Adds 12 to 19 digits, Mastercard's 2-series, and numbers that other numbers precede or follow."""

    _SHAPES = tuple(
        regex.compile(rf"(?<!\d|\d\.){shape}(?!\d)")
        for shape in (
            r"\d{12,19}",
            r"\d{4}(?:[-. ]{1,3}\d{4}){3}",
            r"\d{4}(?:[- ]\d{4}){2,3}[- ]\d{1,3}",
            r"\d{4}[- ]\d{6}[- ]\d{4,5}",
        )
    )
    _ISSUED = regex.compile(
        r"4\d{12}|(?:2[2-7]|3[05689]|5\d)\d{14}|4\d{15}(?:\d{3})?|6\d{15,18}|3[0689]\d{12}|(?:3[47]\d\d|1800|2131)\d{11}"
    )

    def analyze(self, text: str, *_: Any, **__: Any) -> list[RecognizerResult]:
        matches = (match for shape in self._SHAPES for match in shape.finditer(text, overlapped=True))
        return [
            RecognizerResult("CREDIT_CARD", *match.span(), self._score(match, digits))
            for match in matches
            if self.validate_result(digits := "".join(filter(str.isdecimal, match[0])))
        ]

    def _score(self, match: regex.Match[str], digits: str) -> float:
        in_word = match.string[match.start() - 1 : match.start()].isalpha()
        return SURE if self._ISSUED.fullmatch(digits) and not in_word else _WEAK


class _Ibans(stock.IbanRecognizer):
    """Adds lower case, which needs the end to be found by the checksum, since words may follow."""

    _SHAPE = regex.compile(r"(?<![A-Za-z\d])[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]{4}){2}(?:[ -]?[A-Za-z0-9]){3,22}")

    def analyze(self, text: str, *_: Any, **__: Any) -> list[RecognizerResult]:
        return [found for match in self._SHAPE.finditer(text, overlapped=True) for found in self._valid(match)]

    def _valid(self, match: regex.Match[str]) -> Iterator[RecognizerResult]:
        country = regex_per_country.get(match[0][:2].upper())
        if country and regex.match(country, regex.sub("[ -]", "", match[0].upper())):
            for end in range(match.start() + 15, match.end() + 1):
                value = regex.sub("[ -]", "", match.string[match.start() : end].upper())
                is_whole = match.string[end - 1].isalnum() and not match.string[end : end + 1].isalnum()
                if is_whole and regex.fullmatch(country, value) and self.validate_result(value):
                    yield RecognizerResult("IBAN_CODE", match.start(), end, SURE)


class _ResidentIds(PatternRecognizer):
    """Chinese resident identity numbers: a region, a date of birth, a serial and an ISO 7064 check character."""

    def __init__(self) -> None:
        shape = r"(?<!\d)[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01]) ?\d{3}[\dX](?!\d)"
        super().__init__("CN_RESIDENT_ID", patterns=[Pattern("resident id", shape, SURE)])

    def validate_result(self, pattern_text: str) -> bool:
        digits = [10 if character in "xX" else int(character) for character in pattern_text.replace(" ", "")]
        return sum(digit << place for place, digit in enumerate(reversed(digits))) % 11 == 1


class _Phones(stock.PhoneRecognizer):
    """Reads one run of digits at a time: the matcher gives up, silently, on a text with many."""

    _RUN = regex.compile(rf"{_START}\(?(?={DIGIT_RUN})[\d(). -]{{7,24}}(?<=\d){_END}")

    def analyze(self, text: str, *_: Any, **__: Any) -> list[RecognizerResult]:
        analyse = super().analyze
        return [
            RecognizerResult(found.entity_type, run.start() + found.start, run.start() + found.end, found.score)
            for run in self._RUN.finditer(text)
            for found in analyse(run[0], [])
        ]


def rules() -> list[Rule]:
    """Return the recognisers that need no model. Of two that match the same stretch, the earlier names it."""
    phones = [Pattern("phone", f"{_START}(?={DIGIT_RUN}|[+(]{DIGIT_RUN}){s}{_END}", n) for s, n in _PHONES.items()]
    # Presidio's e-mail recogniser fetches the public suffix list, and misses private domains.
    emails = PatternRecognizer("EMAIL_ADDRESS", patterns=[Pattern("address", _EMAIL, SURE)])
    return [
        Rule("CN_RESIDENT_ID", Clue.DIGITS, _ResidentIds()),
        Rule("CREDIT_CARD", Clue.DIGITS, _Cards(), "near_card"),
        Rule("IBAN_CODE", Clue.ACCOUNT, _Ibans()),
        Rule("US_ITIN", Clue.DIGITS, stock.UsItinRecognizer()),
        Rule("US_SSN", Clue.DIGITS, stock.UsSsnRecognizer(), "ssn"),
        Rule("UK_NINO", Clue.ACCOUNT, stock.UkNinoRecognizer()),
        Rule("EMAIL_ADDRESS", Clue.AT_SIGN, emails),
        Rule("IP_ADDRESS", Clue.ADDRESS, stock.IpRecognizer()),
        Rule("PHONE_NUMBER", Clue.DIGITS, PatternRecognizer("PHONE_NUMBER", patterns=phones), "near_phone"),
        Rule("PHONE_NUMBER", Clue.DIGITS, _Phones(supported_regions=("US", "GB", "CN"))),
    ]
