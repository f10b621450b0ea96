"""A Chroma server as the index of stores that many processes use."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import texts
from triaxis import ConfigurationError
from triaxis_chroma import shards

pytestmark = [pytest.mark.xdist_group("hosts"), pytest.mark.folder_only]

NOTES = ["figs in the garden", "bees in the shed", "sails in the loft"]


@pytest.fixture
def served(open_memory, postgres, chroma):
    """Open a store, by default the same one each time, that always asks the server."""
    shared = postgres.place()
    return lambda place=shared, **settings: open_memory(place, cache_bytes=0, **chroma.settings | settings)


def indexed(memory, owner=1):
    """Ask the index itself, since recall gives the same answers without it."""
    return memory.services.indexing.search(owner, memory.services.embeddings.query("figs"), 100)


def databases(memory):
    with memory.services.indexing._index.reach() as remote:
        return {database["name"] for database in remote._api.list_databases()}


def test_every_client_feeds_and_searches_one_index(served, monkeypatch):
    monkeypatch.setattr(shards, "SHARED_VECTORS_PER_OWNER", 4)
    clients = [served() for _ in range(4)]
    before = databases(clients[0])
    with ThreadPoolExecutor(4) as pool:
        added = pool.map(lambda n: clients[n].add(NOTES, user_id=f"user{n}", wait=True), range(4))
        assert [step.error for each in added for step in each.consolidation.steps if step.error] == []
    assert len(databases(clients[0]) - before) == 1
    held = [indexed(clients[0], owner) for owner in range(1, 5)]
    assert all(len(numbers) >= 3 for numbers in held)
    clients[1].add(["pears", "plums"], user_id="user0", wait=True)
    assert sum(len(indexed(clients[2], owner)) for owner in range(1, 5)) >= sum(map(len, held)) + 2
    found = clients[3].recall("figs", user_id="user0")
    assert (found.hits[0].text, found.degraded) == (NOTES[0], {})


def test_stores_share_a_server_and_nothing_else(served, tmp_path):
    first, second = served(), served(tmp_path / "store")
    first.add(NOTES, user_id="ana", wait=True)
    held = indexed(first)
    second.add("figs", user_id="ana", wait=True)
    count = len(databases(first))
    assert second.reindex().ok and len(databases(first)) == count
    assert indexed(first) == held and 0 < len(indexed(second)) < len(held)
    assert not (tmp_path / "store" / "chroma").exists()


def test_erasure_deletes_from_the_server_now_or_once_it_is_back(served, chroma):
    memory, other = served(), served()
    figs, bees, _ = memory.add(NOTES, user_id="ana", wait=True).stored
    held = indexed(memory)
    receipt = memory.forget(user_id="ana", ids=figs.message_id)
    assert "no longer serves" in receipt.pending["vector_index"]
    assert set(left := indexed(other)) < set(held) and held[0] not in left

    chroma.kill()
    assert "still on the vector server" in memory.forget(user_id="ana", ids=bees.message_id).pending["vector_index"]
    found = memory.recall("sails", user_id="ana")
    assert texts(found.hits)[0] == NOTES[2] and "Chroma server" in found.degraded["vector_index"]
    assert not other.compact()
    chroma.start()
    assert indexed(other) == left
    assert other.compact() and set(indexed(other)) < set(left)


def test_a_wiped_server_is_filled_again(served, chroma):
    memory = served()
    memory.add(NOTES, user_id="ana", wait=True)
    held = indexed(memory)
    chroma.wipe()
    assert memory.recall("figs", user_id="ana").hits[0].text == NOTES[0]
    assert memory.consolidate().ok and sorted(indexed(memory)) == sorted(held)


def test_a_silent_server_is_given_up_on(served):
    served().add(NOTES, user_id="ana", wait=True)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        found = served(chroma_url=url, chroma_seconds=0.2, chroma_token="figleaf").recall("figs", user_id="ana")
        with silent.accept()[0] as caller:
            assert b"Bearer figleaf" in caller.recv(4096)
    assert found.hits[0].text == NOTES[0] and "Timeout" in found.degraded["vector_index"]


def test_a_url_with_a_password_is_refused_unquoted(served):
    with pytest.raises(ConfigurationError, match="chroma_url") as caught:
        served(chroma_url="http://ana:figleaf@127.0.0.1")
    assert "figleaf" not in str(caught.value)
