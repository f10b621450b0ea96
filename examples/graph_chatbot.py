"""A chatbot that finds memories through Chroma and Neo4j, and shows the paths that it was given.

TRIAXIS_NEO4J_URL=bolt://localhost:7687 TRIAXIS_NEO4J_PASSWORD=... \\
    python examples/graph_chatbot.py "My sister Melanie lives in Porto." "Where does Mel live?"

Without a URL, the same graph is read from the store's own tables.
"""

from langchain_core.messages import HumanMessage, SystemMessage
from offline_model import choose_model
from terminal_chat import read_options, user_lines

from triaxis import Memory


def main() -> None:
    options = read_options(__doc__)
    model = choose_model(options.model)

    # With the cache off every recall goes to Chroma and Neo4j. Leave it on in an application: it is faster.
    with Memory(options.store, settings={"cache_bytes": 0}) as memory:
        print(f"Graph: {memory.settings.neo4j_url or 'embedded'}")
        for line in user_lines(options):
            recalled = memory.recall(line, user_id=options.user, session_id=options.thread)
            graph = memory.subgraph(line, user_id=options.user, limit=5)
            for part, reason in (recalled.degraded | graph.degraded).items():
                print(f"({part} is degraded: {reason})")

            paths = graph.context()
            reply = model.invoke([SystemMessage(f"{recalled.context()}\n{paths}"), HumanMessage(line)]).text
            print(f"{paths}\n{reply}".strip())
            turn = [{"role": "user", "content": line}, {"role": "assistant", "content": reply}]
            memory.add(turn, user_id=options.user, session_id=options.thread, wait=True)


if __name__ == "__main__":
    main()
