"""Tools that let an agent search, add to and rate its user's memories."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Literal, Unpack

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from triaxis import Memory, Message, Role
from triaxis.chat import Chat, ChatOptions, without_context
from triaxis_langgraph.users import FindUser, find_user, thread_of, user_of


def memory_tools(
    memory: Memory, *, user_id: str | FindUser = find_user, **options: Unpack[ChatOptions]
) -> list[BaseTool]:
    """Return the tools `search_memory`, `save_memory` and `rate_memories`, in that order.

    The user comes from the run, never from the model. What the model saves is derived, and never a personal fact.
    A failure reaches the model as an error result.

    Args:
        memory: The store.
        user_id: One user's id, or a way to find each run's user.
        **options: Limits and callbacks, as for `triaxis.chat.Chat`.
    """
    chat = Chat(memory, **options)

    def search_memory(query: str, config: RunnableConfig) -> str:
        """Search long-term memory for what the user said in earlier conversations.

        Args:
            query: A question or a few words, with any names and dates.
        """
        user = user_of(config, user_id)
        found = chat.attempt("recall", lambda: chat.read(query, user, thread_of(config)))
        if found is None:
            raise ToolException("Memory could not be searched.")
        context = found.context(max_tokens=chat.max_tokens)
        return f"{context}\nrecall_id: {found.id}" if context else "Nothing in memory bears on that."

    def save_memory(note: str, config: RunnableConfig) -> str:
        """Save a note of your own for later conversations with this user.

        Args:
            note: One statement that makes sense on its own.
        """
        user = user_of(config, user_id)
        text = without_context(note).strip()
        if not text:
            raise ToolException("The note holds nothing new.")

        def save() -> object:
            # An id made from the text keeps a retried call from saving twice.
            digest = blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()
            message = Message(role=Role.ASSISTANT, content=text, id=f"note-{digest}")
            return memory.add(message, user_id=user, session_id=thread_of(config), agent_id=chat.agent_id)

        if chat.attempt("remember", save) is None:
            raise ToolException("The note could not be saved.")
        return "Saved."

    def rate_memories(
        recall_id: str, outcome: Literal["helpful", "irrelevant", "harmful"], config: RunnableConfig
    ) -> str:
        """Say how useful the result of a memory search was, to improve later searches.

        Args:
            recall_id: The recall_id at the end of that result.
            outcome: Whether the memories helped, were beside the point, or misled.
        """
        user = user_of(config, user_id)
        if chat.attempt("remember", lambda: memory.feedback(recall_id, outcome, user_id=user)) is None:
            raise ToolException("The rating could not be saved. Check the recall_id.")
        return "Noted."

    return [_tool(search_memory), _tool(save_memory), _tool(rate_memories)]


def _tool(function: Callable[..., str]) -> BaseTool:
    return StructuredTool.from_function(function, parse_docstring=True, handle_tool_error=True)
