"""Triaxis for LangChain: middleware and tools for agents, a retriever, and memory for classic chains."""

from triaxis_langchain.classic import TriaxisMemory
from triaxis_langchain.history import TriaxisChatMessageHistory
from triaxis_langchain.middleware import TriaxisMiddleware
from triaxis_langchain.retriever import TriaxisRetriever
from triaxis_langgraph import FindUser, find_user, memory_tools

__all__ = [
    "FindUser",
    "TriaxisChatMessageHistory",
    "TriaxisMemory",
    "TriaxisMiddleware",
    "TriaxisRetriever",
    "find_user",
    "memory_tools",
]
