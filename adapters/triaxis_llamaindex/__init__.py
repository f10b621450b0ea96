"""Triaxis for LlamaIndex: a retriever, a chat memory and a memory block."""

from triaxis_llamaindex.block import TriaxisMemoryBlock
from triaxis_llamaindex.chat_memory import TriaxisChatMemory
from triaxis_llamaindex.retriever import TriaxisRetriever

__all__ = ["TriaxisChatMemory", "TriaxisMemoryBlock", "TriaxisRetriever"]
