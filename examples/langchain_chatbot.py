"""A LangChain agent that remembers across threads and restarts.

python examples/langchain_chatbot.py "I moved to Porto last week."
python examples/langchain_chatbot.py "Where did I move?"
"""

from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from offline_model import choose_model
from terminal_chat import read_options, user_lines

from triaxis import Memory
from triaxis_langchain import TriaxisMiddleware
from triaxis_langgraph import TriaxisSaver


def main() -> None:
    options = read_options(__doc__)
    with Memory(options.store) as memory:
        agent = create_agent(
            choose_model(options.model),
            system_prompt="You are a helpful assistant.",
            middleware=[TriaxisMiddleware(memory)],
            checkpointer=TriaxisSaver(memory),
        )
        config: RunnableConfig = {"configurable": {"thread_id": options.thread, "user_id": options.user}}
        for line in user_lines(options):
            print(agent.invoke({"messages": [HumanMessage(line)]}, config)["messages"][-1].text)


if __name__ == "__main__":
    main()
