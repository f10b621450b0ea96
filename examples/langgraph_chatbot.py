"""A LangGraph chatbot that remembers across threads and restarts.

python examples/langgraph_chatbot.py "I moved to Porto last week."
python examples/langgraph_chatbot.py "Where did I move?"
"""

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, MessagesState, StateGraph
from offline_model import choose_model
from terminal_chat import read_options, user_lines

from triaxis import Memory
from triaxis_langgraph import MemoryNode, TriaxisSaver


def main() -> None:
    options = read_options(__doc__)
    model = choose_model(options.model)

    def chatbot(state: MessagesState) -> dict[str, list[BaseMessage]]:
        return {"messages": [model.invoke(state["messages"])]}

    with Memory(options.store) as memory:
        builder = StateGraph(MessagesState)
        builder.add_node("chatbot", MemoryNode(memory).wrap(chatbot))
        builder.add_edge(START, "chatbot")
        graph = builder.compile(checkpointer=TriaxisSaver(memory))

        config: RunnableConfig = {"configurable": {"thread_id": options.thread, "user_id": options.user}}
        for line in user_lines(options):
            print(graph.invoke({"messages": [HumanMessage(line)]}, config)["messages"][-1].text)


if __name__ == "__main__":
    main()
