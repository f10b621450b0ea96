"""Reading a query: its terms, the people and dates that it names, and the kind of answer it wants."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from triaxis.language.cues import intents
from triaxis.language.dates import find_periods
from triaxis.language.tables import tables
from triaxis.language.terms import language_of, terms
from triaxis.model.times import to_micros

END_CHARS = 2000


@dataclass(frozen=True)
class Query:
    """A query as the channels need it."""

    terms: dict[str, float]
    """Each search term's weight."""
    text_to_embed: str
    language: str | None
    speakers: list[str]
    """The speakers whom it names, in order."""
    periods: list[tuple[int, int]]
    intents: set[str]
    focus: tuple[int, ...] = ()
    """The numbers of the session's latest passages."""


def both_ends(text: str, chars: int) -> str:
    """Shorten a long message to where it asks its question: the start and the end."""
    return text if len(text) <= 2 * chars else f"{text[:chars]}\n{text[-chars:]}"


def read_query(text: str, now: datetime, speakers: tuple[str, ...]) -> Query:
    """Read a query about conversations with these named speakers."""
    language = language_of(text)
    mentions = _mentions(text, speakers)
    periods = find_periods(text, now, prefer_past=True)
    # People seldom say their own name, so it would only match those who address them.
    name_terms = {term for match, _ in mentions[:1] for term in terms(match[0])}
    found = terms(text)
    return Query(
        terms=dict.fromkeys([term for term in found if term not in name_terms] or found, 1.0),
        text_to_embed=_in_first_person(text, mentions[0][0], language) if mentions else text,
        language=language,
        speakers=list(dict.fromkeys(speaker for _, speaker in mentions)),
        periods=[(to_micros(period.start), to_micros(period.end)) for period in periods],
        intents=intents(text),
    )


def _mentions(text: str, speakers: tuple[str, ...]) -> list[tuple[re.Match[str], str]]:
    if not speakers:
        return []
    pattern, by_name = _names(speakers)
    return [
        (match, speaker)
        for match in pattern.finditer(text)
        # In a query that uses capitals, "will" is not Will.
        if (speaker := by_name.get(match[0].lower()))
        and (text.islower() or match[0] in speaker or not match[0].islower())
    ]


@lru_cache(maxsize=256)
def _names(speakers: tuple[str, ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    by_name = {speaker.split()[0].lower(): speaker for speaker in speakers}
    by_name |= {speaker.lower(): speaker for speaker in speakers}
    choices = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
    return re.compile(rf"(?<![a-z0-9À-ӿ])(?:{choices})(?![a-z0-9À-ӿ])", re.IGNORECASE), by_name


def _in_first_person(text: str, name: re.Match[str], language: str | None) -> str:
    if not (table := tables("cues").get(language or "")):
        return text
    before, after = text[: name.start()], text[name.end() :]
    if possessive := re.match(table["possessive"], after):
        return f"{before}{table['own']}{after[possessive.end() :]}"
    return f"{before}{table['self']}{after}"
