"""A claim: one statement in one message, with what later claims made of it."""

from typing import NamedTuple

from triaxis.facts.statements import Statement
from triaxis.ledger.rows import MemoryRow
from triaxis.model.times import NEVER

FACT = "fact"
"""The kind of a memory that is a clause in which the user stated something."""
INFERENCE = "inference"
"""The kind of a memory that an LLM read into such a clause."""
BLOCK = "block"
"""The kind of a memory that is one version of a core block. Its details hold the `name`."""

Position = tuple[int, int]
"""When a claim was made, then its number. Claims are weighed in this order, whatever order they arrived in."""


class Verdict(NamedTuple):
    """Where a claim stands.

    Attributes:
        fact: The first of the claims that say the same thing.
        ended_at: When the fact stopped being true, and `ended_by` the claim that says so.
        ended_until: When the fact holds again, because all that ended it has expired.
        closed_at: With `closed_by`, the position past which no claim can bear on this one.
    """

    fact: int
    ended_at: int | None = None
    ended_by: int | None = None
    ended_until: int = NEVER
    closed_at: int = NEVER
    closed_by: int = NEVER


class Claim(NamedTuple):
    """A row of `claims`, with its memory.

    Attributes:
        since: When it became true.
        identity: A hash that claims of the same value share.
        overrules: The identity of a fact that the user replaced with this one by an explicit call.
        withdrawn_at: When its message was revised or abandoned.
        dismissed: The user said that it was never true.
    """

    memory: MemoryRow
    passage: int
    statement: Statement
    since: int
    identity: int
    verdict: Verdict
    overrules: int | None = None
    withdrawn_at: int | None = None
    dismissed: bool = False

    @property
    def number(self) -> int:
        """The number of its memory."""
        return self.memory.number

    @property
    def position(self) -> Position:
        """Its place among its owner's claims."""
        return self.memory.at, self.memory.number

    @property
    def stated(self) -> bool:
        """Whether the user said it."""
        return self.memory.kind == FACT

    def superseded_at(self, present: int) -> int | None:
        """Return when another claim, or the user's call, ended it."""
        if self.dismissed:
            return self.since
        return self.verdict.ended_at if present < self.verdict.ended_until and not self.statement.past else None

    def valid_to(self, present: int) -> int | None:
        """Return when it stopped being true, for any reason."""
        ends = self.superseded_at(present), self.withdrawn_at, self.since if self.statement.past else None
        return min((end for end in ends if end is not None), default=None)

    def holds(self, present: int, as_of: int | None) -> bool:
        """Say whether it is true now, or was at `as_of`."""
        end = self.valid_to(present)
        return end is None if as_of is None else self.since <= as_of < (NEVER if end is None else end)
