"""What a LlamaIndex history holds that is worth remembering, and who really said it."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from llama_index.core.llms import ChatMessage, MessageRole

from triaxis import Role
from triaxis.chat import without_context
from triaxis_llamaindex.nodes import LABEL

_ROLES = {
    MessageRole.USER: Role.USER,
    MessageRole.ASSISTANT: Role.ASSISTANT,
    MessageRole.CHATBOT: Role.ASSISTANT,
    MessageRole.MODEL: Role.ASSISTANT,
    MessageRole.TOOL: Role.TOOL,
    MessageRole.FUNCTION: Role.TOOL,
}
# How LlamaIndex words what it writes into a history itself.
_BLOCKS_START, _BLOCKS_END = "<memory>\n", "</memory>"
_CODE_OUTPUT = "Result of executing the code given:"
_THOUGHT, _ANSWER = "Thought:", "\nAnswer:"


class Turn(NamedTuple):
    """A message, in the fields that `Memory.add_history` takes."""

    role: Role
    content: str
    id: str | None = None


def read_turns(messages: Iterable[ChatMessage], prompts: Container[str] = ()) -> list[Turn]:
    """Return a history's turns, without system messages, recalled text and retries.

    Args:
        messages: The history.
        prompts: Texts that came with the role "user" but that a model wrote.
    """
    turns: list[Turn] = []
    for message in messages:
        turn = _read_turn(message, prompts)
        # A failed run leaves its input behind for the retry to repeat, and agents repeat it after a tool call.
        if turn and turn.content and not (turn.role is Role.USER and turns[-1:] == [turn]):
            turns.append(turn)
    return turns


def _read_turn(message: ChatMessage, prompts: Container[str]) -> Turn | None:
    role, text = _ROLES.get(message.role), (message.content or "").strip()
    if text.startswith(_BLOCKS_START) and _BLOCKS_END in text:
        text = text.rpartition(_BLOCKS_END)[2]
    text = without_context(text).strip()
    if role is Role.USER and text.startswith(_CODE_OUTPUT):
        role = Role.TOOL
    elif role is Role.USER and text in prompts:
        role = Role.ASSISTANT
    elif role is Role.ASSISTANT and text.startswith(_THOUGHT):
        text = text.rpartition(_ANSWER)[2].strip()  # a ReAct agent keeps its whole reasoning as the reply
    return None if role is None or (role is Role.TOOL and f"{LABEL}: " in text) else Turn(role, text)
