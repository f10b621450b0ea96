import pytest

from triaxis import plugins

_STEPS = {"embed", "index_terms", "extract_facts", "appraise", "summarise_profile"}


@pytest.fixture
def open_memory(open_memory):
    """Steps that have no bearing on facts are off, which keeps these tests quick."""
    others = set(plugins.registered("steps")) - _STEPS
    return lambda *place, disabled=(), **settings: open_memory(
        *place, disabled={*others, *disabled}, vector_index=None, **settings
    )


@pytest.fixture(params=["resident", "excerpt"])
def either(request, open_memory):
    """A store that recalls from the cache, then one that recalls from the ledger."""
    return open_memory() if request.param == "resident" else open_memory(cache_bytes=0)
