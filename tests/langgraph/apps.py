"""Scripted models and small apps for the LangGraph and LangChain tests."""

from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from triaxis_langchain import TriaxisMiddleware
from triaxis_langgraph import MemoryNode, TriaxisSaver


class Model(BaseChatModel):
    """Gives its `replies` in turn (raising those that are errors), then numbered ones, and keeps its prompts."""

    replies: list[Any] = []  # noqa: RUF012
    prompts: list[Any] = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.prompts.append(messages)
        reply = self.replies.pop(0) if self.replies else f"Reply {len(self.prompts)}."
        if isinstance(reply, Exception):
            raise reply
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if isinstance(reply, str) else reply)])

    @property
    def system(self):
        """The system text of the latest prompt."""
        return "\n".join(message.text for message in self.prompts[-1] if message.type == "system")


def call(name, **arguments):
    """Return a reply that calls a tool."""
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"call-{name}"}])


def config(user="ada", thread="t1"):
    return {"configurable": {"user_id": user, "thread_id": thread}}


def say(text):
    return {"messages": [{"role": "user", "content": text}]}


def archive(memory, user="ada"):
    """Return a user's archived messages, oldest first."""
    return memory.list(user_id=user, where={"layer": "archival"}).items[::-1]


def texts(memory, user="ada"):
    return [record.text for record in archive(memory, user)]


def said(memory, user="ada"):
    """Return what was stored as the user's own word."""
    return [record.text for record in archive(memory, user) if record.role == "user"]


def chat_node(model):
    return lambda state: {"messages": [model.invoke(state["messages"])]}


def graph_of(node, saver=None, state=MessagesState, **options):
    return StateGraph(state).add_node("chat", node, **options).add_edge(START, "chat").compile(checkpointer=saver)


KINDS = ("node", "middleware", "saver", "node and saver", "middleware and saver")


def saver_for(kind, memory, **options):
    """Return Triaxis's saver if `kind` names it, and otherwise LangGraph's own."""
    return TriaxisSaver(memory, **options) if "saver" in kind else InMemorySaver()


def app_of(kind, memory, model, saver=None, **options):
    """Return a chatbot that remembers through the adapters that `kind` names."""
    saver = saver or saver_for(kind, memory, **options)
    if "middleware" in kind:
        return create_agent(model, middleware=[TriaxisMiddleware(memory, **options)], checkpointer=saver)
    node = chat_node(model)
    return graph_of(MemoryNode(memory, **options).wrap(node) if "node" in kind else node, saver)
