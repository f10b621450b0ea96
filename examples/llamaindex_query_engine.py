"""A LlamaIndex query engine that answers from documents and conversations together.

python examples/llamaindex_chatbot.py "I take my bicycle to work."
python examples/llamaindex_query_engine.py "Can my bicycle come on the ferry?"
"""

from llama_index.core import Document
from llama_index.core.query_engine import RetrieverQueryEngine
from llamaindex_model import choose_model
from terminal_chat import read_options, user_lines

from triaxis import Memory
from triaxis_llamaindex import TriaxisRetriever

HANDBOOK = {
    "ferry": "Bicycles travel free on the ferry, except between 7 and 9 in the morning.",
    "library": "The library lends up to twelve books for three weeks.",
}


def main() -> None:
    options = read_options(__doc__)
    model = choose_model(options.model)
    with Memory(options.store) as memory:
        retriever = TriaxisRetriever(memory, user_id=options.user)
        retriever.add_documents(Document(id_=name, text=text) for name, text in HANDBOOK.items())
        engine = RetrieverQueryEngine.from_args(retriever, llm=model)
        for line in user_lines(options):
            response = engine.query(line)
            print(response)
            for source in response.source_nodes:
                print(f"  {source.get_score():.2f}  {source.metadata['layer']}  {source.node.ref_doc_id}")


if __name__ == "__main__":
    main()
