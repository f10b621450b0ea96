from contextlib import ExitStack

import pytest

from tests.support import HashingEmbedder
from triaxis import Memory, plugins


@pytest.fixture
def open_with(folder, clock):
    """Open a store with an LLM, in which fact extraction is the only step that can call it."""
    others = set(plugins.registered("steps")) - {"embed", "extract_facts"}
    with ExitStack() as opened:

        def open_with(llm, **settings):
            settings = {"worker": False, "drain_seconds": 0, "disabled": others} | settings
            memory = Memory(folder, embedder=HashingEmbedder(), llm=llm, settings=settings, clock=clock)
            return opened.enter_context(memory)

        yield open_with
