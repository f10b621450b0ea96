"""The demo's LangGraph chatbot, whose model reads its lines from the script."""

from collections.abc import Callable

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, MessagesState, StateGraph

from triaxis import Memory, Recall
from triaxis_langgraph import MemoryNode, TriaxisSaver


def scripted_graph(memory: Memory, user_id: str) -> Callable[[str, str, str], Recall]:
    """Build the graph, and return a function that plays one turn through it."""
    recalls: list[Recall] = []

    def chatbot(state: MessagesState, config: RunnableConfig) -> dict[str, list[BaseMessage]]:
        return {"messages": [AIMessage(config["configurable"]["reply"])]}

    builder = StateGraph(MessagesState)
    # The first turn may have to wait for the embedding model's download.
    builder.add_node(
        "chatbot", MemoryNode(memory, on_recall=recalls.append, raise_errors=True, timeout=3600).wrap(chatbot)
    )
    builder.add_edge(START, "chatbot")
    graph = builder.compile(checkpointer=TriaxisSaver(memory))

    def turn(thread: str, said: str, reply: str) -> Recall:
        config: RunnableConfig = {"configurable": {"thread_id": thread, "user_id": user_id, "reply": reply}}
        graph.invoke({"messages": [HumanMessage(said)]}, config)
        return recalls.pop()

    return turn
