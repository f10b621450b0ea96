"""What each way of calling `recall` adds to its time."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig

import triaxis_langchain
import triaxis_llamaindex
from triaxis import Memory
from triaxis_eval.bench.peers import LIMIT, USER, Triaxis, loaded
from triaxis_eval.bench.timing import Figures, race
from triaxis_eval.corpus import conversation, queries
from triaxis_langgraph import MemoryNode

_QUERIES = 420


def interfaces(data: Path, size: int = 10_000) -> Figures:
    """Time the same queries through the core and through each adapter."""
    with loaded(conversation(data, size), ["Triaxis"]) as peers, asyncio.Runner() as runner:
        ours = peers["Triaxis"]
        assert isinstance(ours, Triaxis)
        return race(_calls(ours.memory, runner), queries(data)[:_QUERIES])


def _calls(memory: Memory, runner: asyncio.Runner) -> dict[str, Callable[[str], object]]:
    config: RunnableConfig = {"configurable": {"user_id": USER, "thread_id": "bench"}}
    node = MemoryNode(memory)
    langchain = triaxis_langchain.TriaxisRetriever(memory, k=LIMIT)
    classic = triaxis_langchain.TriaxisMemory(memory, user_id=USER, session_id="bench")
    llamaindex = triaxis_llamaindex.TriaxisRetriever(memory, user_id=USER)
    return {
        "recall": lambda query: memory.recall(query, user_id=USER),
        "arecall": lambda query: runner.run(memory.arecall(query, user_id=USER)),
        "LangChain retriever": lambda query: langchain.invoke(query, config),
        "LlamaIndex retriever": llamaindex.retrieve,
        "recall and context": lambda query: memory.recall(query, user_id=USER, session_id="bench").context(),
        "MemoryNode": lambda query: node.invoke({"messages": [HumanMessage(query)]}, config),
        "TriaxisMemory": lambda query: classic.load_memory_variables({"input": query}),
    }
