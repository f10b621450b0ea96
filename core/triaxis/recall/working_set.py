"""One owner's memories as arrays. A memory's place in them is its row."""

import weakref
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from threading import RLock
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from triaxis.arrays import Floats, Ints, Mask, with_room
from triaxis.ledger.database import Database
from triaxis.ledger.memories import read_memories, read_sources
from triaxis.ledger.owners import Head
from triaxis.ledger.queue import changes_between
from triaxis.ledger.rows import PASSAGE, Change, MemoryRow, Source
from triaxis.ledger.vectors import read_vectors
from triaxis.model.axes import Role, Tense
from triaxis.model.times import DAY, HOUR, NEVER
from triaxis.recall.term_index import TermIndex

NO_ROW = -1
ROLE_CODES: dict[str, int] = {role: code for code, role in enumerate(Role)}

_LONGEST_PAUSE = 6 * HOUR
_VECTORS_PER_READ = 5000
_FIXED_BYTES = 128 * 1024  # of its overlays and their tables, however few the memories
_COLUMNS = {
    "at": np.int64,
    "valid_to": np.int64,
    "expires": np.int64,
    "event_start": np.int64,
    "event_end": np.int64,
    "message": np.int64,  # the first source
    "session": np.intp,
    "speaker": np.int32,
    "scope": np.int32,
    "role": np.int8,
    "traits": np.int32,
    "length": np.float32,
    "importance": np.float32,
    "surprise": np.float32,
    "intensity": np.float32,
    "valence": np.float32,
    "is_passage": np.bool_,
    "ranked": np.bool_,  # predictions have a channel of their own
}
_LINKS = {"before": np.intp, "after": np.intp, "embedded": np.bool_}


class Scope(NamedTuple):
    """What filters look at. Many memories share one, so a filter is tested once for each."""

    layer: str
    role: str
    session: str
    agent: str | None
    metadata: str | None


class Overlay(ABC):
    """A feature's own arrays over a working set, made on first use and kept current with it."""

    listens: ClassVar[frozenset[Change]]

    def __init__(self, memories: "WorkingSet") -> None:
        self.memories = memories

    @property
    def nbytes(self) -> int:
        """Roughly how much memory this takes, for the cache's budget."""
        return 0

    @abstractmethod
    def update(self, connection: Connection, numbers: Sequence[int] | None) -> None:
        """Take in the changes to these memories, or to all.

        The ledger may be ahead of the working set, so a change can be seen twice, and memories that are not in
        `memories.row_of` must be passed over.
        """


OverlayT = TypeVar("OverlayT", bound=Overlay)


def estimate_bytes(memories: int, characters: int, dimensions: int) -> int:
    """Estimate a working set's size, spare rows and Python objects included."""
    return _FIXED_BYTES + memories * (5 * dimensions + 1600) + 4 * characters


class WorkingSet:
    """Memories, their vectors, terms and neighbours. Hold `lock` to read or change it."""

    is_whole = True
    """Whether it holds all the owner's memories."""

    def __init__(self, head: Head) -> None:
        self.head = head
        self.lock = RLock()
        self.memories: list[MemoryRow] = []
        self.sources: list[tuple[Source, ...]] = []
        self.row_of: dict[int, int] = {}
        self.terms = TermIndex()
        self.vectors: Floats = np.zeros((0, 0), np.float32)
        self.sessions = _codes()
        self.scopes = _codes()
        self.speaker_codes: dict[str | None, int] = {}
        self.speakers: tuple[str, ...] = ()
        self.first_expiry = NEVER
        self.filter_results: dict[str, Mask] = {}
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(0, kind) for name, kind in (_COLUMNS | _LINKS).items()}
        self._last_in_session: dict[str, int] = {}
        self._overlays: dict[type[Overlay], Overlay] = {}
        self._term_count = 0
        self._characters = 0

    def __len__(self) -> int:
        return len(self.memories)

    def __getitem__(self, column: str) -> NDArray[Any]:
        """Return a column, with one value for each row."""
        return self._columns[column][: len(self.memories)]

    @property
    def nbytes(self) -> int:
        """Roughly how much memory this takes."""
        overlays = sum(overlay.nbytes for overlay in self._overlays.values())
        return estimate_bytes(len(self), self._characters, self.vectors.shape[1]) + overlays

    def statistics(self, terms: Sequence[str]) -> tuple[int, int, list[int]]:
        """Return what BM25 needs: how many memories and terms the owner has, and how many memories hold each term."""
        return len(self), self._term_count, [self.terms.frequency(term) for term in terms]

    def load(self, connection: Connection, numbers: Sequence[int] | None = None) -> None:
        """Read some or all of the owner's memories, with their vectors."""
        self._read_memories(connection, numbers)
        self._read_vectors(connection, list(self.row_of))

    def catch_up(self, connection: Connection, head: Head) -> None:
        """Replay the change log up to a later head of the same epoch."""
        changes = changes_between(connection, head.owner, self.head.sequence, head.sequence)

        def changed(kinds: Collection[Change]) -> list[int]:
            return sorted({change.number for change in changes if change.kind in kinds})

        self._read_memories(connection, changed({Change.ADDED, Change.UPDATED}))
        self._read_vectors(connection, changed({Change.EMBEDDED}))
        self.head = head
        for overlay in self._overlays.values():
            if numbers := changed(overlay.listens):
                overlay.update(connection, numbers)

    def overlay(self, kind: type[OverlayT], database: Database) -> OverlayT:
        """Return a feature's overlay."""
        if kind not in self._overlays:
            # Without a cycle, a set that leaves the cache is freed at once, not at the next full collection.
            made = kind(weakref.proxy(self))
            with database.read() as connection:
                made.update(connection, None if self.is_whole else list(self.row_of))
            self._overlays[kind] = made
        return cast(OverlayT, self._overlays[kind])

    def set_vectors(self, rows: Ints | list[int], vectors: Floats) -> None:
        """Give rows their vectors."""
        if not self.vectors.shape[1]:
            self.vectors = with_room(np.zeros((0, vectors.shape[1]), np.float32), len(self))
        self.vectors[rows] = vectors
        self["embedded"][rows] = True

    def _read_memories(self, connection: Connection, numbers: Sequence[int] | None) -> None:
        memories = read_memories(connection, self.head.owner, numbers)
        if memories:
            self._put(memories, read_sources(connection, self.head.owner, numbers))

    def _read_vectors(self, connection: Connection, numbers: Sequence[int]) -> None:
        embedded = self["embedded"]
        wanted = [number for number in numbers if number in self.row_of and not embedded[self.row_of[number]]]
        for start in range(0, len(wanted), _VECTORS_PER_READ):
            found, vectors = read_vectors(connection, self.head.owner, wanted[start : start + _VECTORS_PER_READ])
            if len(found):
                self.set_vectors([self.row_of[number] for number in found.tolist()], vectors)

    def _put(self, memories: Sequence[MemoryRow], sources: Mapping[int, tuple[Source, ...]]) -> None:
        size = len(self) + len(memories)
        self._columns = {name: with_room(column, size) for name, column in self._columns.items()}
        self.vectors = with_room(self.vectors, size)
        rows = [self._place(memory, sources.get(memory.number, ())) for memory in memories]
        for name, values in zip(_COLUMNS, zip(*map(self._values, rows), strict=True), strict=True):
            self._columns[name][rows] = values
        self.first_expiry = min(self.first_expiry, *(memory.expires or NEVER for memory in memories))

    def _place(self, memory: MemoryRow, sources: tuple[Source, ...]) -> int:
        row = self.row_of.setdefault(memory.number, len(self.memories))
        if row < len(self.memories):
            self.memories[row], self.sources[row] = memory, sources
            return row
        self.memories.append(memory)
        self.sources.append(sources)
        if memory.tense == Tense.RETROSPECTIVE:
            self.terms.add(row, memory.terms)
        self._term_count += memory.length
        self._characters += len(memory.text) + len(memory.metadata or "")
        if memory.speaker and memory.role == Role.USER and memory.speaker not in self.speaker_codes:
            self.speakers += (memory.speaker,)
            self.speaker_codes[memory.speaker] = len(self.speakers)
        self._link(row, memory)
        return row

    def _link(self, row: int, memory: MemoryRow) -> None:
        before, after = self._columns["before"], self._columns["after"]
        before[row] = after[row] = NO_ROW
        if memory.position is None:
            return
        last = self._last_in_session.get(memory.session)
        self._last_in_session[memory.session] = row
        if last is not None:
            previous = self.memories[last]
            if previous.position == memory.position - 1 and abs(memory.at - previous.at) <= _LONGEST_PAUSE:
                before[row], after[last] = last, row

    def _values(self, row: int) -> tuple[float, ...]:
        memory, sources = self.memories[row], self.sources[row]
        return (
            memory.at,
            NEVER if memory.valid_to is None else memory.valid_to,
            NEVER if memory.expires is None else memory.expires,
            NEVER if memory.event_start is None else memory.event_start,
            NEVER if memory.event_end is None else memory.event_end,
            sources[0].number if sources else memory.number,
            # One endless session, or none, is taken a day at a time.
            self.sessions[memory.session, memory.at // DAY],
            self.speaker_codes.get(memory.speaker, -1),
            self.scopes[Scope(memory.layer, memory.role, memory.session, memory.agent, memory.metadata)],
            ROLE_CODES[memory.role],
            memory.traits,
            memory.length,
            memory.importance,
            memory.surprise,
            memory.intensity,
            memory.valence,
            memory.kind == PASSAGE,
            memory.tense == Tense.RETROSPECTIVE,
        )


def _codes() -> defaultdict[Any, int]:
    """Return a dict that numbers its keys in the order of first use."""
    return defaultdict(count().__next__)
