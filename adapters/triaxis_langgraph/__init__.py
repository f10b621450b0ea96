"""Triaxis for LangGraph: a checkpointer, a store, a node and tools."""

from triaxis_langgraph.factories import make_saver, make_store, shared_memory
from triaxis_langgraph.node import MemoryNode, MemoryState
from triaxis_langgraph.saver import TriaxisSaver
from triaxis_langgraph.store import TriaxisStore
from triaxis_langgraph.tools import memory_tools
from triaxis_langgraph.users import FindUser, find_user

__all__ = [
    "FindUser",
    "MemoryNode",
    "MemoryState",
    "TriaxisSaver",
    "TriaxisStore",
    "find_user",
    "make_saver",
    "make_store",
    "memory_tools",
    "shared_memory",
]
