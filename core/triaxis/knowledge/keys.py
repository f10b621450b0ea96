"""Keys that bring together the claims which can bear on each other, so that no claim is compared with all.

They mirror `triaxis.facts.revise`: for any pair that it does not call independent, the later claim looks under a key
that the earlier one is filed under.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from triaxis.facts.revision import value_terms
from triaxis.facts.statements import SLOTS, Slot, Statement
from triaxis.language.terms import terms


class Keys(NamedTuple):
    """A claim's keys.

    Attributes:
        identity: Shared by claims of the same value.
        rivals: Shared by claims that may exclude each other, such as homes.
        words: One for each term of the value, under which a retraction finds it.
        retracts: The `words` that this claim looks under, being a retraction.
        as_retraction: Where it is filed as one, and `retractions` where those of its own value would be.
    """

    identity: int
    rivals: tuple[int, ...]
    words: tuple[int, ...]
    retracts: tuple[int, ...]
    as_retraction: tuple[int, ...]
    retractions: tuple[int, ...]

    @property
    def filed(self) -> set[int]:
        """Where the claim is found."""
        return {self.identity, *self.rivals, *self.words, *self.as_retraction}

    @property
    def earlier(self) -> set[int]:
        """Where the claims that it can bear on are found."""
        return {self.identity, *self.rivals, *self.retracts}

    @property
    def later(self) -> set[int]:
        """Where the claims that can bear on it are found."""
        return {self.identity, *self.rivals, *self.retractions}


def keys_of(speaker: str | None, statement: Statement, overrules: int | None = None) -> Keys:
    """Return a statement's keys. Speakers and subjects share none."""

    def hashed(kind: str, names: Iterable[str]) -> tuple[int, ...]:
        texts = (f"{speaker or ''}\0{statement.subject}\0{kind}\0{name}".encode() for name in names)
        return tuple(int.from_bytes(blake2b(text, digest_size=8).digest(), signed=True) for text in texts)

    value = sorted(value_terms(statement.value))
    topic = " ".join(terms(statement.topic)) if statement.topic else ""
    holds = not statement.negated and not statement.past
    # A retraction's terms are all in the value that it ends, so any one of them finds it.
    ended = [sorted(value_terms(statement.replaces))] if statement.replaces else []
    anchors = [max(names, key=len) for names in ([*ended, value] if statement.negated and statement.change else ended)]
    (identity,) = hashed(statement.slot, [" ".join([topic if statement.slot is Slot.FAVOURITE else "", *value])])
    overruled = () if overrules is None else (overrules,)
    return Keys(
        identity=identity,
        rivals=hashed("rivals", _rivalries(statement, topic) if holds else []),
        words=hashed("word", value if holds else []),
        retracts=hashed("word", anchors) + overruled,
        as_retraction=hashed("retraction", anchors) + overruled,
        retractions=hashed("retraction", value if holds else []),
    )


def _rivalries(statement: Statement, topic: str) -> list[str]:
    slot = statement.slot
    if slot is Slot.EMPLOYER:
        return [Slot.OCCUPATION]  # losing one's job ends both
    if slot is Slot.INSTRUCTION or (SLOTS[slot].single and slot is not Slot.FAVOURITE):
        return [slot]
    return [f"{slot} {topic}"] if topic or slot is Slot.FAVOURITE else []
