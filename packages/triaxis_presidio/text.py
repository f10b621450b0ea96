"""Text as the recognisers see it. Every change keeps the length, so that offsets hold for the original."""

import unicodedata

import regex

from triaxis.privacy import phrases

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"

_VARIANT = regex.compile(r"[[\p{Nd}\p{Zs}\p{Pd}\uff01-\uff5e\u200b-\u200d\u2060]--[\x00-\x7f，；！？]]", regex.V1)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
_FOUR_DIGITS = regex.compile(r"\d{4}")
_DATE_OR_PRICE = regex.compile(
    rf"(?<![a-zA-Z\d@+]|\d[-.])(?:{_YEAR}([-.]){_MONTH}\1{_DAY}|{_DAY}([-.]){_DAY}\2{_YEAR})(?![\d@]|[-.]\d)"
    rf"|(?<![a-zA-Z\d@+]|\d[-. ]){_YEAR} ?- ?{_YEAR}(?![\d@]|[-. ]\d)"
    r"|(?<=[$€£¥] ?)\d{1,9}(?:\.\d\d)?(?![\d@]|[-. ]\d)"
)


def plain(text: str) -> str:
    """Put ASCII for other digits, spaces and dashes, and for full-width forms."""
    return text if text.isascii() else _VARIANT.sub(lambda match: _ascii(match[0]), text)


def values_only(text: str) -> str:
    """Blank out dates and prices, and scripts without spaces, which would hide the edges of a value from Presidio."""
    text = text if text.isascii() else _UNSPACED_RUN.sub(_blank, text)
    return _DATE_OR_PRICE.sub(_blank, text) if _FOUR_DIGITS.search(text) else text


def label(name: str) -> str:
    """Return a pattern for a table's phrases as whole words, or as parts of a name such as `dbPassword`."""
    words = phrases(name).replace(" ", "[ _-]?")
    return rf"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))|(?=[{UNSPACED}])){words}(?:(?![a-z])|(?<=[{UNSPACED}]))"


def _blank(match: regex.Match[str]) -> str:
    return ";" * len(match[0])


def _ascii(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Pd":
        return "-"
    return unicodedata.normalize("NFKC", character) if character >= "\uff01" else " "
