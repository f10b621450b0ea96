"""Holding an export to the receiving store's policies for personal data.

A secret that a message shows only by its context ("my password is ...") stands bare in the facts and entities made
from it, and one that spans two passages is whole in neither. So each word that masking takes from a message is also
taken from every row that rests on it.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from typing import Any

from sqlalchemy import Table

from triaxis.language.terms import fold, terms
from triaxis.ledger.schema.memories import lineage, messages
from triaxis.privacy.guard import Guard
from triaxis.privacy.rewriting import PLACEHOLDER
from triaxis.transfer.lines import LABELS

_WORD = re.compile(rf"{PLACEHOLDER.pattern}|[A-Za-z0-9]+|[^\W_A-Za-z0-9]+")
_GONE = "[MASKED]"
_ID_MAPS = frozenset({"hits", "verdicts"})


class Masker:
    """Masks one export's rows, which it must see in the export's order."""

    def __init__(self, guard: Guard, user_id: str) -> None:
        self._guard, self._user_id = guard, user_id
        self._lost: defaultdict[int, set[str]] = defaultdict(set)
        self._all_lost: set[str] = set()
        self.masked = 0

    def mask(self, table: Table, row: dict[str, Any]) -> bool:
        """Mask a row in place, and say whether it is still worth keeping."""
        if table is messages:
            self._mask_message(row)
        elif table is lineage and row["parent"] in self._lost:
            self._lost[row["child"]] |= self._lost[row["parent"]]
        lost = self._lost.get(row["number"], ()) if "number" in row else self._all_lost
        for name, value in row.items():
            if name == "metadata":
                row[name] = self._guard.protect(value, self._user_id)
            elif name not in LABELS | _ID_MAPS and table is not messages:
                row[name] = self._masked(value, lost)
                # An entity or a rule that is keyed by a secret has no use without it.
                if table.c[name].primary_key and row[name] != value:
                    return False
        return True

    def _mask_message(self, row: dict[str, Any]) -> None:
        before, row["text"] = row["text"], self._guard.protect(row["text"], self._user_id)
        if row["text"] != before:
            self.masked += len(PLACEHOLDER.findall(row["text"])) - len(PLACEHOLDER.findall(before))
            self._lost[row["number"]] = _words(before) - _words(row["text"])
            self._all_lost |= self._lost[row["number"]]

    def _masked(self, value: Any, lost: Collection[str]) -> Any:
        # Numbers in `details` are times and memories' numbers, which must not be taken for card numbers.
        if isinstance(value, dict):
            return {self._masked(key, ()): self._masked(held, lost) for key, held in value.items()}
        if isinstance(value, list):
            return [self._masked(item, lost) for item in value]
        if type(value) is not str:
            return value
        text = self._guard.protect(value, self._user_id)
        return _WORD.sub(partial(_unless_lost, lost), text) if lost else text


def _words(text: str) -> set[str]:
    """Return a text's words, and their stems, which keys are made of."""
    return {fold(word) for word in _WORD.findall(text)} | set(terms(text))


def _unless_lost(lost: Collection[str], word: re.Match[str]) -> str:
    return _GONE if fold(word[0]) in lost else word[0]
