"""Models that come as objects. They are known by their methods, so that no framework is imported."""

from collections.abc import Callable
from functools import partial
from typing import Any

from triaxis.errors import ConfigurationError, describe
from triaxis.llm.transport import Reply, RetryableError, Transport, token_counts


class ObjectTransport(Transport):
    """Calls a LangChain or LlamaIndex model, or a function from instructions and data to text."""

    def __init__(self, model: object) -> None:
        self._call = partial(_caller_for(model), model)

    def send(self, instructions: str, data: str) -> Reply:
        try:
            return self._call(instructions, data)
        except Exception as error:
            raise RetryableError(f"The LLM raised {describe(error)}.") from None


def _caller_for(model: object) -> Callable[[Any, str, str], Reply]:
    if hasattr(model, "invoke"):
        return _call_langchain
    if hasattr(model, "complete"):
        return _call_llamaindex
    if callable(model):
        return lambda function, instructions, data: Reply(str(function(instructions, data)))
    raise ConfigurationError(
        f"llm must be an Endpoint, a URL, a LangChain or LlamaIndex model, or a function, not {type(model).__name__}."
    )


def _call_langchain(model: Any, instructions: str, data: str) -> Reply:
    message = model.invoke([("system", instructions), ("human", data)])
    usage = token_counts(getattr(message, "usage_metadata", None), "input_tokens", "output_tokens")
    return Reply(str(getattr(message, "text", message)), *usage)


def _call_llamaindex(model: Any, instructions: str, data: str) -> Reply:
    response = model.complete(f"{instructions}\n\n{data}")
    usage = response.raw.get("usage") if isinstance(response.raw, dict) else getattr(response.raw, "usage", None)
    return Reply(response.text, *token_counts(usage, "prompt_tokens", "completion_tokens"))
