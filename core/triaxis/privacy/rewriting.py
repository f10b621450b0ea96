"""Putting placeholders in the place of findings, in text and in JSON."""

import hmac
import re
from collections.abc import Callable, Iterable, Mapping
from string import ascii_lowercase
from typing import Any

from triaxis.language.terms import fold
from triaxis.privacy.detector import Finding

_STAND_IN_LETTERS = 8
_LAYOUT = re.compile(r"[\s()-]")

PLACEHOLDER = re.compile(rf"\[[A-Z][A-Z_]+(?:[a-z]{{{_STAND_IN_LETTERS}}})?\]")

Rewrite = Callable[[str, str], str]
"""Rewrites a text, given the key that it stands under: "hunter2" is a secret only under "password"."""


def stand_in(key: bytes, user_id: str, kind: str, value: str) -> str:
    """Return a placeholder that is the same for one user's value however it is laid out."""
    digest = hmac.digest(key, ascii((user_id, kind, _LAYOUT.sub("", fold(value)))).encode(), "sha256")
    return f"[{kind}_{''.join(ascii_lowercase[byte % 26] for byte in digest[:_STAND_IN_LETTERS])}]"


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Join overlapping findings, under the type of the first and longest, so that no part of either is left."""
    joined: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if joined and finding.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, finding.end))
        else:
            joined.append(finding)
    return joined


def replaced(text: str, findings: Iterable[Finding], placeholder: Callable[[str, str], str]) -> str:
    """Replace each finding by `placeholder(type, value)`."""
    pieces, done = [], 0
    for start, end, kind in merged(findings):
        pieces += [text[done:start], placeholder(kind, text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def rewritten_json(value: Any, rewrite: Rewrite, label: str = "") -> Any:
    """Rewrite the strings, keys and whole numbers in JSON. A number that is rewritten becomes a string."""
    if isinstance(value, Mapping):
        entries: dict[str, Any] = {}
        for key, item in value.items():
            name = rewrite(key, "")
            # Two keys may get one placeholder.
            entries[f"{name} {len(entries)}" if name in entries else name] = rewritten_json(item, rewrite, key)
        return entries
    if isinstance(value, list):
        return [rewritten_json(item, rewrite, label) for item in value]
    if type(value) in (str, int) and (text := rewrite(str(value), label)) != str(value):
        return text
    return value
