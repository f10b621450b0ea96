"""A LlamaIndex chatbot that remembers across conversations and restarts.

python examples/llamaindex_chatbot.py "I moved to Porto last week."
python examples/llamaindex_chatbot.py "Where did I move?"
"""

from llama_index.core.chat_engine import SimpleChatEngine
from llamaindex_model import choose_model
from terminal_chat import read_options, user_lines

from triaxis import Memory
from triaxis_llamaindex import TriaxisChatMemory


def main() -> None:
    options = read_options(__doc__)
    model = choose_model(options.model)
    with Memory(options.store) as memory:
        chat_memory = TriaxisChatMemory(memory, user_id=options.user, session_id=options.thread)
        engine = SimpleChatEngine.from_defaults(llm=model, memory=chat_memory)
        for line in user_lines(options):
            print(engine.chat(line))


if __name__ == "__main__":
    main()
