"""Opening, closing and versioning a store, and the async twins."""

import gc
import inspect
import sqlite3
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.support import HashingEmbedder, archived, eventually, texts
from triaxis import Memory, StorageError, StoreVersionError
from triaxis.ledger import migrations
from triaxis.ledger.schema import metadata

METHODS = {name for name, _ in inspect.getmembers(Memory, inspect.isfunction) if not name.startswith("_")}


def test_the_migrations_build_the_schema(memory):
    with memory.services.database.read() as connection:
        assert (
            compare_metadata(MigrationContext.configure(connection, opts={"version_table": "format_version"}), metadata)
            == []
        )
    head = ScriptDirectory(str(Path(migrations.__file__).parent)).get_current_head()
    assert int(head) == migrations.FORMAT_VERSION


@pytest.mark.folder_only
def test_a_store_from_a_newer_version_is_refused(open_memory, folder):
    open_memory().close()
    with closing(sqlite3.connect(folder / "ledger.sqlite3")) as database, database:
        database.execute("UPDATE format_version SET version_num = ?", [migrations.FORMAT_VERSION + 1])
    with pytest.raises(StoreVersionError, match="Upgrade"):
        open_memory()


def test_many_may_create_one_store_at_once(open_memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: open_memory().add(text, user_id="ana"), "abcd"))
    assert sorted(texts(archived(open_memory()))) == list("abcd")


def test_a_closed_store_says_so(memory):
    memory.close()
    memory.close()
    for call in (memory.add, memory.recall):
        with pytest.raises(StorageError, match="closed"):
            call("figs", user_id="ana")


def test_settings_come_from_the_environment_unless_given(open_memory, monkeypatch):
    monkeypatch.setenv("TRIAXIS_LIMITS__MESSAGE_CHARS", "9")
    monkeypatch.setenv("TRIAXIS_FUSION", "rrf")
    settings = open_memory(fusion="learned").settings
    assert (settings.limits.message_chars, settings.fusion) == (9, "learned")


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts descriptors in /proc")
@pytest.mark.parametrize(("stores", "vector_index"), [(20, None), (4, "chroma")])
def test_closing_releases_memory_threads_and_descriptors(tmp_path, stores, vector_index):
    def use(name):
        with Memory(tmp_path / name, embedder=HashingEmbedder(), settings={"vector_index": vector_index}) as memory:
            memory.add("figs", user_id="ana", wait=True)
            assert memory.recall("figs", user_id="ana").hits
            return weakref.ref(memory.services)

    def held():
        return threading.active_count(), len(list(Path("/proc/self/fd").iterdir()))

    use("first")
    threads, descriptors = held()
    used = [use(str(number)) for number in range(stores)]
    eventually(lambda: held()[0] <= threads and held()[1] <= descriptors + 2, seconds=5)
    gc.collect()
    assert not any(services() for services in used)


@pytest.mark.parametrize("name", sorted(name for name in METHODS if not (name[0] == "a" and name[1:] in METHODS)))
def test_each_method_has_an_async_twin_with_its_signature(name):
    twin = getattr(Memory, f"a{name}")
    assert inspect.iscoroutinefunction(twin)
    assert inspect.signature(twin) == inspect.signature(getattr(Memory, name))


async def test_the_twins_do_the_same_work(open_memory):
    async with open_memory(vector_index=None) as memory:
        await memory.aadd_history(["figs", "bees"], user_id="ana", session_id="s")
        assert (await memory.aconsolidate()).ok
        assert await memory.alist(user_id="ana") == memory.list(user_id="ana")
        best = (await memory.arecall("figs", user_id="ana")).hits[0]
        assert (await memory.aget(best.id, user_id="ana")).text == "figs"
