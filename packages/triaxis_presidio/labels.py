"""Values that are known by the words before them: "my password is …", `api_key = …`, "护照号…".

Presidio weighs such words only with a language model, so they are read here, without it.
"""

import re
from collections.abc import Iterator
from functools import cache

import regex

from triaxis.privacy import Finding, phrases
from triaxis_presidio.credentials import CREDENTIAL
from triaxis_presidio.text import UNSPACED, label

TYPES = {
    "password": CREDENTIAL,
    "key": CREDENTIAL,
    "pin": CREDENTIAL,
    "card": "CREDIT_CARD",
    "bank": "BANK_ACCOUNT",
    "ssn": "US_SSN",
    "national_id": "NATIONAL_ID",
}

_FLAGS = regex.IGNORECASE | regex.V1
_GAP = r"""[\s"'`*]{0,4}"""
_CHARACTER = rf"[^\s{UNSPACED}，。；！？、“”「」]"
# Code that fetches a secret, or a template for one, holds none.
_NO_SECRET = (
    r"(?!\$[{(]|(?-i:\$[A-Z_]+\b|\[[A-Z_]+[a-z]*\])|<[\w -]+>|\{|[a-z_.]{1,60}[(\[]|(?:self|os|process)\.|\*{3})"
)
_TOKEN = rf"""{_NO_SECRET}(?!["'`=:])(?P<value>{_CHARACTER}{{2,4096}}(?<![.,;:?"'`)}}]))"""
_QUOTED = rf"""["'`“‘「]{_NO_SECRET}(?P<value>[^\n"'`”’」]{{1,256}})["'`”’」](?![a-z])"""
_MIXED = rf"(?={_CHARACTER}{{0,64}}\d)(?={_CHARACTER}{{6}})"


def find_labelled(text: str) -> Iterator[Finding]:
    """Find the values that follow a label."""
    if not _any_label().search(text.casefold()):
        return
    for kind, pattern in _patterns():
        for match in pattern.finditer(text):
            yield Finding(*match.span("value"), kind)


@cache
def _any_label() -> re.Pattern[str]:
    # The standard library is several times quicker at a plain choice of words.
    return re.compile("|".join(phrases(name)[3:-1] for name in TYPES).replace(" ", "[ _-]?"))


@cache
def _patterns() -> list[tuple[str, regex.Pattern[str]]]:
    purpose = rf"(?:\s{phrases('purpose')})?"
    says = rf"{purpose}{_GAP}(?:{label('copula')}\s?:?|{phrases('copula')}(?=\s)|=>|:=|[:=])"
    loosely = rf"(?:{_GAP}{phrases('qualifier')})?(?:{says}|\s{label('change')})?{_GAP}[#(]?\s?"
    word = rf"(?!{phrases('ordinary')}(?!{_CHARACTER}*\w))"
    passphrase = rf"{word}(?P<value>[a-z]{{2,40}}(?: {word}[a-z]{{2,40}}){{1,11}})(?!{_CHARACTER}*\w)"
    values = {
        "password": rf"{says}\s{{0,4}}(?:{_QUOTED}|{passphrase}|{word}{_TOKEN})|{loosely}{_MIXED}{_TOKEN}",
        "key": rf"{loosely}{_MIXED}(?={_CHARACTER}{{0,64}}[a-z])(?=[\w+/=.~-]{{8}}){_TOKEN}",
        "pin": loosely + _digits(3, 8),
        "card": loosely + _digits(12, 19),
        "bank": loosely + _digits(8, 24, prefix=r"(?:[a-z]{2}\d\d ?(?:[a-z]{4} ?)?)?"),
        "ssn": loosely + _digits(9, 9),
        "national_id": loosely + _digits(6, 18, prefix="[a-z]{0,5}", suffix=r"[a-z\d]{0,6}"),
    }
    return [(TYPES[name], regex.compile(f"{label(name)}(?:{value})", _FLAGS)) for name, value in values.items()]


def _digits(least: int, most: int, *, prefix: str = "", suffix: str = "") -> str:
    number = rf"\d(?:[ .-]?\d){{{least - 1},{most - 1}}}"
    return rf"(?!\d{{4}}-\d\d-\d\d(?![\d-]))(?P<value>{prefix}{number}{suffix})(?![a-z\d])"
