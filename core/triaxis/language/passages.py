"""Cutting a long message into passages that an embedder can read whole."""

import math
import re
from collections.abc import Iterator

# Measured in UTF-8 bytes, which follow the amount of content across scripts better than characters do.
PASSAGE_BYTES = 600

_SENTENCE = re.compile(r".*?(?:[.!?][\"'”)]*\s+|[。！？；]+[”）]*\s*|\n\s*|\Z)", re.DOTALL)
_WORD = re.compile(rf"[^\s，、]{{0,{PASSAGE_BYTES // 4 - 1}}}.", re.DOTALL)


def passages(text: str) -> list[str]:
    """Split text into passages of even size, between sentences where possible. Only white space is dropped."""
    size = len(text.encode())
    target = size / max(1, math.ceil(size / PASSAGE_BYTES))
    found, filled = [""], 0
    for piece in _pieces(text) if size > PASSAGE_BYTES else [text]:
        width = len(piece.encode())
        if filled >= target or filled + width > PASSAGE_BYTES:
            found.append("")
            filled = 0
        found[-1] += piece
        filled += width
    return [stripped for passage in found if (stripped := passage.strip())]


def _pieces(text: str) -> Iterator[str]:
    for sentence in _SENTENCE.findall(text):
        yield from [sentence] if len(sentence.encode()) <= PASSAGE_BYTES else _WORD.findall(sentence)
