"""What a graph backend holds and answers. Backends import this module and nothing else of the graph's."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from triaxis.errors import StorageError
from triaxis.settings import Settings

SAME_AS = "same_as"
"""The predicate that leads from an alias to what it stands for."""


class GraphUnavailableError(StorageError):
    """The graph server cannot be reached, or refused a request."""


class Mention(NamedTuple):
    """A memory names an entity."""

    number: int
    entity: str
    """The entity's key, which is the same for all spellings and inflections of its name."""
    name: str
    type: str
    confidence: float


class Claim(NamedTuple):
    """A memory relates two entities that it mentions."""

    number: int
    subject: str
    predicate: str
    object: str
    confidence: float


class Link(NamedTuple):
    """A memory follows an earlier one in `time`, shares its `topic`, or has it as its `cause`."""

    number: int
    kind: str
    earlier: int
    confidence: float


class Perception(NamedTuple):
    """What was read from one memory. Every node and edge rests on these, and goes when they go."""

    number: int
    intent: str
    sentiment: float
    mentions: list[Mention]
    claims: list[Claim]


class MemoryNode(NamedTuple):
    """A memory as a graph server gets it: without its text."""

    id: str
    at: int
    """In microseconds since 1970, UTC."""
    perception: Perception
    links: list[Link]


class GraphReader(Protocol):
    """Queries over one owner's graph. Results are sorted, so every backend gives the same."""

    def mentions_in(self, owner: int, numbers: Sequence[int]) -> list[Mention]:
        """Return what these memories mention."""

    def mentions_of(self, owner: int, entities: Sequence[str], limit: int) -> list[Mention]:
        """Return each entity's mentions, from the `limit` memories with the highest numbers."""

    def claims(self, owner: int, entities: Sequence[str], predicates: Sequence[str], limit: int) -> list[Claim]:
        """Return the claims with one of these predicates and an entity at either end: the last `limit` in order."""

    def links(self, owner: int, numbers: Sequence[int]) -> list[Link]:
        """Return the links from and to these memories."""


class GraphStore(GraphReader, Protocol):
    """A server that keeps a copy of the ledger's graph, registered in the entry-point group `triaxis.graph_stores`.

    Each owner's copy bears a stamp that changes with every write, by which a lost or foreign copy is noticed.
    Every method raises `GraphUnavailableError` on failure.
    """

    def __init__(self, store: str, settings: Settings) -> None:
        """Prepare, without connecting. Stores with different ids share a server and see nothing of each other."""

    def stamp(self, owner: int) -> str | None:
        """Return the stamp of an owner's copy, or `None` if there is none."""

    def reset(self, owner: int, stamp: str) -> None:
        """Replace an owner's copy with an empty one."""

    def write(self, owner: int, user: str, nodes: Sequence[MemoryNode], *, expected: str, stamp: str) -> bool:
        """Add memories and set the stamp, atomically. Doing so twice changes nothing.

        Returns `False`, and writes nothing, if the copy bears neither the expected stamp nor the new one.
        """

    def close(self) -> None:
        """Release connections."""
