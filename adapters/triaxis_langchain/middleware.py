"""Long-term memory for `create_agent`."""

from collections.abc import Awaitable, Callable
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, SystemMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime

from triaxis import Memory
from triaxis.chat import Chat, ChatOptions
from triaxis_langgraph.turns import Turn, Turns
from triaxis_langgraph.users import FindUser, find_user


class TriaxisMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """Adds recalled memories to the system prompt of each model call, and remembers the conversation.

    Messages are remembered only once a model has been shown them, so guardrails such as `PIIMiddleware` come first
    wherever they stand in the list.

    Args:
        memory: The store.
        user_id: One user's id, or a way to find each run's user.
        name: Tells two of these apart in one agent.
        **options: Limits and callbacks, as for `triaxis.chat.Chat`.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: str | FindUser = find_user,
        name: str = "TriaxisMiddleware",
        **options: Unpack[ChatOptions],
    ) -> None:
        self._turns = Turns(Chat(memory, **options), user_id)
        self._name = name

    @property
    def name(self) -> str:
        """The name of this middleware's nodes."""
        return self._name

    def before_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """Note which messages the run began with."""
        self._turns.enter(get_config(), state["messages"], at_start=True)

    async def abefore_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """The async form of `before_agent`."""
        self.before_agent(state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        """Call the model with memories in its prompt."""
        turn = self._enter(request.state)
        response = handler(_with_context(request, turn.context(request.messages)))
        if _goes_on(response):
            turn.remember(request.state["messages"])
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        """The async form of `wrap_model_call`."""
        turn = self._enter(request.state)
        response = await handler(_with_context(request, await turn.acontext(request.messages)))
        if _goes_on(response):
            await turn.aremember(request.state["messages"])
        return response

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """Remember the turn, unless it ended before any model call, and so perhaps before a guardrail."""
        if (turn := self._enter(state)).has_recalled:
            turn.remember(state["messages"])

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """The async form of `after_agent`."""
        if (turn := self._enter(state)).has_recalled:
            await turn.aremember(state["messages"])

    def _enter(self, state: AgentState[Any]) -> Turn:
        return self._turns.enter(get_config(), state["messages"])


def _goes_on(response: ModelResponse[Any]) -> bool:
    """Whether tools come next. They may fail or interrupt the run, which then never reaches `after_agent`."""
    return any(isinstance(message, AIMessage) and message.tool_calls for message in response.result)


def _with_context(request: ModelRequest[Any], context: str) -> ModelRequest[Any]:
    if not context:
        return request
    prompt = request.system_message
    if prompt is None:
        return request.override(system_message=SystemMessage(context))
    # The app's own blocks stay first and whole, which keeps a provider's prompt cache valid.
    own = prompt.content
    content = f"{own}\n\n{context}" if isinstance(own, str) else [*own, {"type": "text", "text": context}]
    return request.override(system_message=prompt.model_copy(update={"content": content}))
