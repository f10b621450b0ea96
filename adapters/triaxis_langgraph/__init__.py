"""Triaxis for LangGraph: a checkpointer, a store, a node and tools."""

from triaxis_langgraph.node import MemoryNode, MemoryState
from triaxis_langgraph.saver import TriaxisSaver
from triaxis_langgraph.tools import memory_tools
from triaxis_langgraph.users import FindUser, find_user

__all__ = ["FindUser", "MemoryNode", "MemoryState", "TriaxisSaver", "find_user", "memory_tools"]
