"""Writing a thread's messages to long-term memory, each as the word of whoever really gave it.

LangChain calls "human" whatever a model should read as a prompt: code output, a node's instructions, a sub-agent's
task. Only input to the outermost run is the user's word. The rest is stored as tool output, which is derived.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import ClassVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache
from langchain_core.messages import BaseMessage

from triaxis import Memory, Role
from triaxis.chat import Chat
from triaxis_langgraph.evidence import Source, Trail
from triaxis_langgraph.messages import key_of, role_of, text_of, to_triaxis

_MOST_MESSAGES = 50_000
_MOST_THREADS = 10_000


@dataclass(frozen=True)
class Scene:
    """What an adapter knows of the run that it writes for."""

    user: str
    thread: str | None
    trail: Trail | None
    opening: Collection[str] | None
    """The keys of the human messages that the run seemed to begin with, for where there is no trail."""
    is_nested: bool = False


class Scribe:
    """Remembers histories for all adapters on one `Memory`, so that they agree and do the work once.

    Its caches only save look-ups: the archive and the checkpoints hold the same answers.
    """

    _all: ClassVar[WeakKeyDictionary[Memory, "Scribe"]] = WeakKeyDictionary()

    def __init__(self) -> None:
        self._lock = Lock()
        self._sources: LRUCache[tuple[str, str | None, str], Source] = LRUCache(_MOST_MESSAGES)
        self._owners: LRUCache[tuple[str, str], str] = LRUCache(_MOST_MESSAGES)
        self._written: LRUCache[tuple[str, str], int] = LRUCache(_MOST_THREADS)

    @classmethod
    def of(cls, memory: Memory) -> "Scribe":
        """Return a store's scribe."""
        return cls._all.setdefault(memory, cls())

    def note_input(self, ids: Iterable[str], user: str, thread: str) -> None:
        """Record messages that are known to be a run's input."""
        with self._lock:
            for message_id in ids:
                if self._owners.setdefault((thread, message_id), user) == user:
                    self._sources.setdefault((user, thread, message_id), Source.USER)

    def note_owner(self, message_id: str, user: str, thread: str) -> None:
        """Record whose run first held a message, in case it fails and another user continues the thread."""
        with self._lock:
            self._owners.setdefault((thread, message_id), user)

    def write(self, chat: Chat, scene: Scene, messages: Sequence[BaseMessage]) -> None:
        """Store what is new in a history. This blocks, and raises on failure."""
        mark = hash(tuple((message.id, text_of(message)) for message in messages))
        with self._lock:
            if scene.thread and self._written.get((scene.user, scene.thread)) == mark:
                return
        turns = self._attribute(chat.memory, scene, messages)
        if scene.is_nested and not any(role is Role.USER for _, role in turns):
            return
        if scene.thread is None:
            turns = turns[_start_of_turn([role for _, role in turns]) :]
        if turns:
            chat.write([to_triaxis(message, role) for message, role in turns], scene.user, scene.thread)
        if scene.thread:
            with self._lock:
                self._written[scene.user, scene.thread] = mark

    def _attribute(
        self, memory: Memory, scene: Scene, messages: Sequence[BaseMessage]
    ) -> list[tuple[BaseMessage, Role]]:
        turns = [(message, role) for message in messages if (role := role_of(message))]
        sources = self._trace(memory, scene, [message for message, role in turns if role is Role.USER])
        own, is_others_turn = [], False
        for message, role in turns:
            source = sources[key_of(message)] if role is Role.USER else None
            if source in (Source.USER, Source.OTHER_USER):
                is_others_turn = source is Source.OTHER_USER
            if not is_others_turn:
                own.append((message, Role.TOOL if source is Source.PROGRAM else role))
        return own

    def _trace(self, memory: Memory, scene: Scene, humans: Sequence[BaseMessage]) -> dict[str, Source]:
        """Find each message's source: as decided before, as archived, as checkpoints show, or else by its place."""
        found = self._decided(scene, humans)
        for message in humans:
            if message.id and message.id not in found and scene.thread:
                record = memory.get(message.id, user_id=scene.user)
                if record and record.session_id == scene.thread:
                    found[message.id] = Source.USER if record.role is Role.USER else Source.PROGRAM
        if scene.trail and (unknown := [message for message in humans if key_of(message) not in found]):
            found |= scene.trail.sources(unknown, by_text=not scene.is_nested)
        unknown_keys = [key for key in map(key_of, humans) if key not in found]
        opening = unknown_keys[:1] if scene.opening is None else scene.opening
        found |= {key: Source.USER if key in opening else Source.PROGRAM for key in unknown_keys}
        # A subgraph sees too little to rule a message out for the others.
        if not scene.is_nested:
            with self._lock:
                self._sources.update({(scene.user, scene.thread, m.id): found[m.id] for m in humans if m.id})
        return found

    def _decided(self, scene: Scene, humans: Sequence[BaseMessage]) -> dict[str, Source]:
        found = {}
        with self._lock:
            for key in (message.id for message in humans if message.id):
                if source := self._sources.get((scene.user, scene.thread, key)):
                    found[key] = source
                elif self._owners.get((scene.thread or "", key), scene.user) != scene.user:
                    found[key] = Source.OTHER_USER
        return found


def _start_of_turn(roles: Sequence[Role]) -> int:
    """Find the user's last run of messages. With no thread to align with, earlier turns would be stored again."""
    starts = (at for at, role in enumerate(roles) if role is Role.USER and (not at or roles[at - 1] is not Role.USER))
    return max(starts, default=len(roles))
