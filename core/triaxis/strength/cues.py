"""How a message stands to the conversation and to the past, by the patterns in the conversation tables."""

import re
from functools import cache

from triaxis.language.tables import tables
from triaxis.language.terms import fold

# A message shows what it is at one end or the other.
_END_CHARS = 150


def gist(text: str) -> str:
    """Return the part of a text that cues are looked for in."""
    return fold(text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}").strip()


def find_cue(name: str, folded: str) -> re.Match[str] | None:
    """Search a `gist` for a cue, in any language."""
    for pattern in _patterns(name):
        if match := pattern.search(folded):
            return match
    return None


@cache
def _patterns(name: str) -> list[re.Pattern[str]]:
    return [
        re.compile(table["cues"][name].replace("{place}", "|".join(table["ordinals"])))
        for table in tables("conversation").values()
    ]
