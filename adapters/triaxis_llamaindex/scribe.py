"""Writing one user's LlamaIndex histories to long-term memory."""

from collections.abc import Sequence
from functools import partial

from llama_index.core.llms import ChatMessage

from triaxis import Layer, Role
from triaxis.chat import Chat
from triaxis_llamaindex.messages import Turn, read_turns
from triaxis_llamaindex.nesting import is_inside_tool, watch_calls


class Scribe:
    """Stores what is new in each history that it is shown. What fails is tried again with the next one."""

    def __init__(self, chat: Chat, user_id: str) -> None:
        self.chat = chat
        self.user_id = user_id
        self._prompts: set[str] = set()
        self._last_input = ""
        self._has_delegated = False
        self._openings: dict[str, tuple[Turn, list[Turn]]] = {}
        """For each session, its present conversation's first turn and the archived one, if any, before that."""
        watch_calls()

    async def remember(self, history: Sequence[ChatMessage], session_id: str | None, *, is_new: bool = False) -> None:
        """Store a history. With `is_new`, it begins a conversation."""
        self._note_speaker(history)
        if turns := read_turns(history, self._prompts):
            await self.chat.aattempt("remember", partial(self._write, turns, session_id, is_new))

    def without_echo(self, history: Sequence[ChatMessage]) -> Sequence[ChatMessage]:
        """Drop the input that an agent appends again after a tool call, if a sub-agent's turns came between."""
        if self._has_delegated and not is_inside_tool():
            if read_turns(history[-1:]) == [Turn(Role.USER, self._last_input)]:
                return history[:-1]
            self._has_delegated = False
        return history

    def _note_speaker(self, history: Sequence[ChatMessage]) -> None:
        """Inside a tool call, a new "user" message is a model's prompt to a sub-agent."""
        turns = read_turns(history[-1:])
        if not turns or turns[0].role is not Role.USER:
            return
        if not is_inside_tool():
            self._last_input = turns[0].content
        elif turns[0].content != self._last_input:
            self._prompts.add(turns[0].content)
            self._has_delegated = True

    def _write(self, turns: list[Turn], session_id: str | None, is_new: bool) -> None:
        if session_id is not None:
            if is_new:
                self._openings[session_id] = turns[0], self._archived_before(turns[0], session_id)
            # A conversation that opens as an earlier one did, after a reset or a restart, would pass for a branch
            # of it and supersede it. Putting the archive's last message first says that it comes afterwards.
            opening, before = self._openings.get(session_id, (None, []))
            turns = before + turns if turns[0] == opening else turns
        self.chat.write([turn._asdict() for turn in turns], self.user_id, session_id)

    def _archived_before(self, opening: Turn, session_id: str) -> list[Turn]:
        where = {"layer": Layer.ARCHIVAL, "session_id": session_id}
        newest = self.chat.memory.list(user_id=self.user_id, where=where, limit=2).items
        turns = [Turn(record.role, record.text, record.message_ids[0]) for record in newest]
        is_retry = bool(turns) and turns[0][:2] == opening[:2]
        return turns[1:] if is_retry else turns[:1]
