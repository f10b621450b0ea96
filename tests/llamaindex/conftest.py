"""A scripted model, and a way to run each test through both the sync and the async methods."""

import asyncio

import pytest
from llama_index.core.llms import ChatMessage
from llama_index.core.llms.mock import MockFunctionCallingLLM


class Script:
    """`llm` gives these replies, then "Noted." for ever. `prompts` holds what it was sent."""

    def __init__(self, *replies):
        self.prompts = []
        self._replies = iter(replies)
        self.llm = MockFunctionCallingLLM(response_generator=self._reply, is_chat_model=True)

    def _reply(self, messages, **options):
        self.prompts.append("\n".join(message.content or "" for message in messages))
        reply = next(self._replies, "Noted.")
        if isinstance(reply, Exception):
            raise reply
        return ChatMessage(role="assistant", content=reply)


@pytest.fixture
def script():
    return Script


@pytest.fixture(params=["sync", "async"])
def call(request):
    """Call a method by its name, or its async twin."""

    def call(target, name, *args, **kwargs):
        if request.param == "sync":
            return getattr(target, name)(*args, **kwargs)
        return asyncio.run(getattr(target, f"a{name}")(*args, **kwargs))

    return call
