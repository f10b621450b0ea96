"""The optional LLM: structured questions, and the ways to reach a model."""

from triaxis.llm.client import Llm, open_llm
from triaxis.llm.endpoint import Endpoint

__all__ = ["Endpoint", "Llm", "open_llm"]
