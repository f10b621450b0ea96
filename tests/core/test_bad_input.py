"""Bad input works or raises an error that names the cause, and a batch is stored whole or not at all."""

import itertools
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from tests.support import archived, episodes, listed, texts
from triaxis import ConfigurationError, InvalidInputError, LimitError, Memory, StorageError


def nested(depth):
    return {"a": nested(depth - 1) if depth > 1 else 1}


@pytest.mark.parametrize("user_id", [None, "", "  ", 7, b"ana", "a\0", "\ud800", "a" * 513])
def test_every_call_refuses_a_bad_user_id(memory, user_id):
    for call in (memory.add, memory.recall, memory.get):
        with pytest.raises(InvalidInputError, match="user_id"):
            call("hello", user_id=user_id)
    with pytest.raises(InvalidInputError, match="user_id"):
        memory.list(user_id=user_id)
    with pytest.raises(InvalidInputError, match="user_id"):
        memory.add_history("hello", user_id=user_id, session_id="s")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "wizard", "content": "PLUMTREE"}, "unknown role 'wizard'"),
        ({"content": "PLUMTREE"}, "role"),
        ({"role": "user", "text": "PLUMTREE"}, "content"),
        ({"role": "user", "content": 5}, "content"),
        ({"role": "user", "content": b"PLUMTREE"}, "content"),
        ({"role": "user", "content": "PLUMTREE", "at": "2025-02-30"}, "ISO 8601"),
        ({"role": "user", "content": "PLUMTREE", "id": "a\0"}, "NUL"),
        (None, "dictionary"),
    ],
)
def test_one_bad_message_refuses_its_batch(memory, message, cause):
    with pytest.raises(InvalidInputError, match=rf"messages\[1\].*{cause}") as raised:
        memory.add(["fine", message], user_id="ana")
    assert "PLUMTREE" not in str(raised.value)
    assert archived(memory) == []


@pytest.mark.parametrize(
    "option",
    [
        {"at": "last Tuesday"},
        {"at": 1700000000},
        {"at": "0001-01-01"},
        {"expires": "soon"},
        {"expires": timedelta(days=-1)},
        {"expires": timedelta.max},
        {"session_id": ""},
        {"agent_id": 4},
        {"metadata": ["a"]},
        {"metadata": {"a": float("nan")}},
        {"metadata": {"a": b"bytes"}},
        {"metadata": {1: "a"}},
        {"metadata": {"a": "\ud800"}},
        {"metadata": {"a": 2**70}},
    ],
    ids=ascii,
)
def test_a_bad_option_is_named(memory, option):
    with pytest.raises(InvalidInputError, match=next(iter(option))):
        memory.add("hello", user_id="ana", **option)
    assert archived(memory) == []


@pytest.mark.parametrize(
    "option",
    [
        {"limit": 0},
        {"limit": True},
        {"limit": 10**9},
        {"now": "never"},
        {"as_of": 3},
        {"where": "episodic"},
        {"where": {"priority": 3}},
        {"where": {"layer": "attic"}},
        {"where": {"layer": "archival"}},
        {"where": {"metadata": {"n": {"$near": 3}}}},
        {"where": {"metadata": {"n": {"gte": 3}}}},
        {"where": {"metadata": {"n": {"$in": 3}}}},
        {"where": {"metadata": {"n": {"$gt": None}}}},
    ],
    ids=ascii,
)
def test_a_bad_recall_option_is_named(memory, option):
    with pytest.raises(InvalidInputError, match=next(iter(option))):
        memory.recall("hello", user_id="ana", **option)


def test_nul_and_lone_surrogates_in_text_are_replaced(real_memory):
    assert real_memory.add("I grow\0 figs \ud83d", user_id="ana", wait=True).consolidation.ok
    assert texts(episodes(real_memory, "figs\0\udc00")) == ["I grow\ufffd figs \ufffd"]


@pytest.mark.parametrize("at", ["0002-01-01T00:00+14:00", "1969-12-31", "9998-12-31T23:59-12:00"])
def test_times_at_the_ends_of_the_calendar_work(memory, at):
    said = ["figs last year", "figs next year", "figs 5 years ago", "figs in 5 years"]
    memory.add(said, user_id="ana", at=at)
    assert texts(listed(memory)) == said
    assert "figs" in memory.recall("figs next year or last year", user_id="ana", now=at).context()


@pytest.mark.parametrize("query", ["", "   ", "?!", "the", '" OR 1=1 --', "\\(*["])
def test_a_query_without_words_works(memory, query):
    memory.add("I grow figs", user_id="ana")
    assert memory.recall(query, user_id="ana").degraded == {}


@pytest.mark.parametrize(
    ("limit", "at_limit", "past_limit"),
    [
        ({"message_chars": 5}, {"messages": "a" * 5}, {"messages": "a" * 6}),
        ({"batch_messages": 2}, {"messages": ["a"] * 2}, {"messages": itertools.repeat("a")}),
        ({"batch_chars": 4}, {"messages": ["aa", "bb"]}, {"messages": ["aa", "bbb"]}),
        ({"metadata_depth": 3}, {"metadata": nested(3)}, {"metadata": nested(4)}),
        ({"metadata_bytes": 9}, {"metadata": {"a": "b"}}, {"metadata": {"a": "bb"}}),
    ],
)
def test_limits_are_exact_and_name_their_setting(open_memory, limit, at_limit, past_limit):
    memory = open_memory(limits=limit)
    with pytest.raises(LimitError, match=f"limits.{next(iter(limit))}"):
        memory.add(**{"messages": "a"} | past_limit, user_id="ana")
    assert archived(memory) == []
    assert memory.add(**{"messages": "a"} | at_limit, user_id="ana").stored


def test_metadata_that_holds_itself_is_refused(memory):
    loop = {}
    loop.update(dict.fromkeys("abcdefgh", loop))
    with pytest.raises(LimitError, match="metadata"):
        memory.add("hello", user_id="ana", metadata=loop)


@pytest.mark.folder_only
def test_a_write_that_fails_at_its_last_step_leaves_nothing(memory, folder):
    memory.add("kept", user_id="ana")
    with closing(sqlite3.connect(folder / "ledger.sqlite3")) as database:
        database.execute("CREATE TRIGGER fault BEFORE UPDATE ON owners BEGIN SELECT RAISE(ABORT, 'disk full'); END")
        with pytest.raises(StorageError, match="disk full"):
            memory.add(["lost", "lost too"], user_id="ana")
        database.execute("DROP TRIGGER fault")
    memory.add("later", user_id="ana")
    assert texts(archived(memory)) == texts(listed(memory)) == ["kept", "later"]


@pytest.mark.folder_only
def test_a_store_that_stays_locked_raises(open_memory, folder):
    memory = open_memory(lock_seconds=0.05)
    with closing(sqlite3.connect(folder / "ledger.sqlite3")) as database:
        database.execute("BEGIN IMMEDIATE")
        with pytest.raises(StorageError, match="locked"):
            memory.add("hello", user_id="ana")


@pytest.mark.folder_only
def test_a_folder_that_cannot_be_written_is_named(open_memory, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match=r"Cannot keep a store in .*file"):
        open_memory(tmp_path / "file" / "store")


@pytest.mark.folder_only
def test_a_damaged_ledger_is_named_and_left_alone(open_memory, folder):
    folder.mkdir()
    (folder / "ledger.sqlite3").write_text("not a database" * 100)
    with pytest.raises(StorageError, match="not a database"):
        open_memory()
    assert (folder / "ledger.sqlite3").read_text() == "not a database" * 100


@pytest.mark.parametrize("place", ["", None, "a\0b", ":memory:"])
@pytest.mark.folder_only
def test_a_place_must_be_a_path(place):
    with pytest.raises(ConfigurationError, match="place"):
        Memory(place)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"settings": {"cache_bytes": -1}}, "cache_bytes"),
        ({"settings": {"cash_bytes": 1}}, "cash_bytes"),
        ({"settings": {"vector_index": "abacus"}}, "abacus.*chroma"),
        ({"settings": "fast"}, "settings"),
        ({"embedder": "some-model"}, "embedding_model"),
    ],
)
def test_bad_configuration_is_named(folder, options, cause):
    with pytest.raises(ConfigurationError, match=cause):
        Memory(folder, **options)
