"""Opening a store on PostgreSQL, and what differs from a folder."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from traceback import format_exception

import pytest
from sqlalchemy import func, insert, select

from tests.servers.postgres import PASSWORD
from tests.support import archived, episodes, run_python, texts
from triaxis import ConfigurationError, InvalidInputError, LimitError, Memory, StorageError, StoreVersionError
from triaxis.items.records import Put
from triaxis.ledger.places import open_database
from triaxis.ledger.schema.base import owners

pytestmark = [pytest.mark.xdist_group("hosts"), pytest.mark.folder_only]


def noise(length, seed=0):
    """Return letters of four bytes each, which do not compress."""
    choose = random.Random(seed)
    return "".join(chr(choose.randrange(0x20000, 0x2A000)) for _ in range(length))


def test_a_url_alone_needs_no_folder_and_no_index(open_memory, postgres, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    memory = open_memory(postgres.url, cache_bytes=0)
    assert memory.add(["I keep bees", "I grow figs"], user_id="ana", wait=True).consolidation.ok
    assert episodes(memory, "figs")[0].text == "I grow figs"
    assert not memory.services.indexing.reconcile()
    assert list(tmp_path.iterdir()) == []
    assert postgres.query("SELECT count(*) FROM triaxis.messages") == [(2,)]
    assert postgres.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
    assert archived(open_memory(postgres.place())) == []


def test_many_processes_may_create_one_store_at_once(open_memory, postgres):
    place = postgres.place()
    code = """
import os, sys
import alembic.command, triaxis.ledger.postgres
from tests.support import HashingEmbedder
from triaxis import Memory
for text in "abcdef":
    if not os.fork():
        settings = {"worker": False, "drain_seconds": 0, "detector": None}
        with Memory(sys.argv[1], embedder=HashingEmbedder(), settings=settings) as memory:
            memory.add(text, user_id="ana")
        os._exit(0)
assert [os.wait()[1] for _ in range(6)] == [0] * 6
"""
    run_python(code, place)
    assert sorted(texts(archived(open_memory(place)))) == list("abcdef")


def test_a_role_that_was_only_given_a_schema_can_keep_a_store(open_memory, postgres):
    postgres.query(f"CREATE ROLE tenant LOGIN PASSWORD '{PASSWORD}'; CREATE SCHEMA rented AUTHORIZATION tenant")
    memory = open_memory(postgres.url.replace("//triaxis", "//tenant") + "?schema=rented")
    assert memory.add("I keep bees", user_id="ana").stored


def test_a_missing_or_newer_store_is_refused(open_memory, postgres):
    place = postgres.url + "?schema=newer"
    settings = open_memory(place).settings
    with pytest.raises(StorageError, match="There is no store"):
        open_database(postgres.place(), settings, create=False)
    postgres.query("UPDATE newer.format_version SET version_num = '99'")
    with pytest.raises(StoreVersionError, match="Upgrade"):
        open_memory(place)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://triaxis:figleaf@{server}/postgres", "authentication failed"),
        ("postgres://triaxis@{server}/postgres?password=figleaf", "authentication failed"),
        ("postgresql://triaxis:a@figleaf@{server}/postgres", "Percent-encode"),
        ("postgresql://triaxis:figleaf", "cannot be read"),
        ("postgresql://triaxis:figleaf@{server}/postgres?schema=a;b", "schema"),
        ("postgresql://triaxis:figleaf@{server}/postgres?colour=red", "colour"),
        ("postgresql:/triaxis:figleaf@{server}/postgres", "place"),
        ("mysql://triaxis:figleaf@{server}/postgres", "place"),
    ],
)
def test_errors_name_the_cause_and_never_the_password(postgres, url, cause):
    with pytest.raises((ConfigurationError, StorageError), match=cause) as caught:
        Memory(url.format(server=f"127.0.0.1:{postgres.port}"))
    assert "figleaf" not in "".join(format_exception(caught.value))


def test_errors_quote_no_row(open_memory, postgres):
    memory = open_memory(postgres.place())
    memory.add("hello", user_id="figleaf")
    again = {"kind": "user", "name": "figleaf", "sequence": 0, "epoch": 0}
    with pytest.raises(StorageError, match="duplicate") as caught, memory.services.database.write() as connection:
        connection.execute(insert(owners), again)
    assert "figleaf" not in "".join(format_exception(caught.value))


def test_a_missing_extra_is_named_in_one_line(postgres, monkeypatch):
    place = postgres.place()
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ConfigurationError, match=r'^[^\n]*pip install "triaxis\[postgres\]"$'):
        Memory(place)


def test_threads_share_a_bounded_pool(open_memory, postgres):
    memory = open_memory(postgres.place() + "&application_name=bounded", postgres_connections=2, cache_bytes=0)
    database = memory.services.database

    def use(number):
        memory.add(f"note {number}", user_id=f"user{number % 3}")
        with database.read(), database.read():
            sessions = postgres.query("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'bounded'")
        return sessions[0][0]

    with ThreadPoolExecutor(12) as pool:
        assert max(pool.map(use, range(24))) <= 6


def test_a_full_pool_raises_in_time(open_memory, postgres):
    memory = open_memory(postgres.place(), postgres_connections=1, lock_seconds=0.2)
    with ExitStack() as held:
        pool = held.enter_context(ThreadPoolExecutor(1))
        held.enter_context(memory.services.database.read())
        with pytest.raises(StorageError, match="busy"):
            pool.submit(memory.add, "figs", user_id="ana").result()


def test_add_raises_while_the_server_is_down_and_works_afterwards(open_memory, postgres):
    place = postgres.place()
    memory, idle = open_memory(place), open_memory(place)
    memory.add("before", user_id="ana")
    postgres.kill()
    with pytest.raises(StorageError):
        memory.add("during", user_id="ana")
    postgres.start()
    memory.add("after", user_id="ana")
    assert sorted(texts(archived(idle))) == ["after", "before"]


def test_text_sorts_and_sums_come_back_as_in_a_folder(open_memory, place):
    memory, names = open_memory(place), ["a", "B", "_c", "é", "a-b", "ab", "Z"]
    for name in names:
        memory.add("hello", user_id=name)
    with memory.services.database.read() as connection:
        assert connection.scalars(select(owners.c.name).order_by(owners.c.name)).all() == sorted(names)
        assert type(connection.scalar(select(func.sum(owners.c.sequence)))) is int


def test_the_longest_ids_and_words_fit_the_indexes(open_memory, postgres):
    memory = open_memory(postgres.place())
    word = "".join(random.Random(1).choices("bcdfghjklmnpqrstvwxz", k=4000))
    said = [f"My brother {word.title()} lives in {word.upper()}.\0", f"I love {noise(3000)}", "My sister lives in Oslo"]
    messages = [
        {"role": "user", "content": text, "id": noise(512, seed), "name": noise(512, 9)}
        for seed, text in enumerate(said)
    ]
    added = memory.add(messages, user_id=noise(512, 5), session_id=noise(512, 6), agent_id=noise(512, 7), wait=True)
    assert [step.error for step in added.consolidation.steps if step.error] == []
    assert memory.recall("Oslo", user_id=noise(512, 5)).hits


def test_what_postgres_cannot_hold_is_refused_by_name(open_memory, postgres):
    memory = open_memory(postgres.place())
    with pytest.raises(LimitError, match="too long for PostgreSQL"):
        memory.items.write([Put(("notes",), "short", {"a": 1}), Put(("notes",), noise(1000), {"a": 1})])
    with pytest.raises(InvalidInputError, match="NUL"):
        memory.checkpoints.delete_runs(["a\0b"])
    assert memory.items.search((), limit=2**70) == []


def test_the_receipt_says_what_the_server_keeps(open_memory, postgres):
    memory = open_memory(postgres.url + "?schema=erasing")
    memory.add(["My locker word is figleaf", "I sail"], user_id="ana", wait=True)

    def in_table_file():
        postgres.query("CHECKPOINT")
        [(data,)] = postgres.query("SELECT pg_read_binary_file(pg_relation_filepath('erasing.messages'))")
        return b"figleaf" in data

    receipt = memory.forget(user_id="ana", about="figleaf")
    assert list(receipt.pending) == ["ledger_server"] and "VACUUM (FULL, ANALYZE)" in receipt.pending["ledger_server"]
    assert texts(archived(memory)) == ["I sail"] and in_table_file()
    postgres.query("VACUUM (FULL, ANALYZE) erasing.messages")
    assert not in_table_file()
