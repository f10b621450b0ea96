"""Isolation, durability, the append-only archive, and working offline."""

import socket
from uuid import uuid4

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import archived, episodes, listed, run_python, texts

LOOK_ALIKES = [
    "li_wu",
    "li-wu",
    "li_wu2",
    "li%",
    "Li_Wu",
    "li.wu@example.org",
    "li_wu ",
    "li/wu",
    "li'--",
    "é",
    "e\u0301",
]
NAMES = st.lists(st.text("aA%_./'\" \\", max_size=3), min_size=2, max_size=4, unique=True)
TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=30)
WRITES = st.tuples(
    st.sampled_from(["add", "add_history"]),
    st.lists(
        st.fixed_dictionaries(
            {
                "role": st.sampled_from(["user", "assistant", "system"]),
                "content": st.sampled_from(["yes", "I live in Ghent", "I moved to Porto", ""]),
                "id": st.sampled_from([None, "1", "2"]),
            }
        ),
        max_size=4,
    ),
    st.booleans(),
)


@pytest.mark.parametrize("cache_bytes", [0, 2**24])
@settings(max_examples=8)
@given(names=NAMES)
@example(names=LOOK_ALIKES)
def test_each_user_sees_only_their_own(open_memory, cache_bytes, names):
    prefix = uuid4().hex
    with open_memory(cache_bytes=cache_bytes) as memory:
        said = {prefix + name: f"figs {number}" for number, name in enumerate(names)}
        ids = {
            user: memory.add({"role": "user", "content": text, "id": "m"}, user_id=user).stored[0].memory_ids[0]
            for user, text in said.items()
        }
        for user, text in said.items():
            assert texts(episodes(memory, "figs", user)) == texts(listed(memory, user)) == [text]
            assert (memory.get("m", user_id=user).text, memory.get("m", user_id=user).superseded) == (text, False)
            assert [other for other, id in ids.items() if memory.get(id, user_id=user)] == [user]


@settings(max_examples=20)
@given(said=st.lists(TEXT, min_size=1, max_size=4))
def test_what_add_stored_is_seen_at_once_by_every_reader(open_memory, memory, said):
    user_id = str(uuid4())
    with open_memory() as cached, open_memory(cache_bytes=0) as uncached:
        for number, text in enumerate(said):
            [stored] = memory.add(f"marker{number} {text}", user_id=user_id).stored
            for reader in (cached, uncached):
                assert [stored.message_id] in [hit.message_ids for hit in episodes(reader, f"marker{number}", user_id)]
                assert reader.get(stored.message_id, user_id=user_id).text == f"marker{number} {text}"


def test_an_add_survives_its_process_dying_at_once(memory, folder):
    code = """
import os, sys
from triaxis import Memory
memory = Memory(sys.argv[1], settings={"worker": False})
memory.add("I grow figs", user_id="ana")
os._exit(0)
"""
    run_python(code, folder)
    assert texts(episodes(memory, "figs")) == ["I grow figs"]


@settings(max_examples=30)
@given(writes=st.lists(WRITES, max_size=6))
def test_the_archive_only_grows_and_every_message_is_accounted_for(open_memory, writes):
    user_id, before = str(uuid4()), []
    with open_memory(vector_index=None) as memory:
        for method, messages, wait in writes:
            added = getattr(memory, method)(messages, user_id=user_id, session_id=user_id, wait=wait)
            after = [record.model_dump(exclude={"superseded"}) for record in archived(memory, user_id)]
            assert after[: len(before)] == before
            assert len(after) - len(before) == len(added.stored) == len(messages) - len(added.skipped)
            before = after


@settings(max_examples=15)
@given(calls=st.lists(st.tuples(st.sampled_from(["add", "recall"]), TEXT), max_size=6))
def test_add_and_recall_leave_all_consolidation_pending(open_memory, calls):
    user_id = str(uuid4())
    with open_memory(vector_index=None) as memory:
        for method, text in calls:
            getattr(memory, method)(text, user_id=user_id)
        stored = len(listed(memory, user_id))
        steps = {step.name: step.processed for step in memory.consolidate(user_id=user_id).steps}
        assert min(steps["embed"], steps["index_terms"]) >= stored


def test_the_defaults_need_no_network_once_the_model_is_fetched(real_memory, monkeypatch):
    real_memory.add("warm up", user_id="first", wait=True)
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: attempts.append(arguments))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **options: attempts.append(arguments))

    @settings(max_examples=10)
    @given(text=TEXT)
    def remember(text):
        user_id = str(uuid4())
        assert real_memory.add(f"figs {text}", user_id=user_id, wait=True).consolidation.ok
        found = real_memory.recall("figs", user_id=user_id)
        assert ("figs" in found.context(), found.degraded, attempts) == (True, {}, [])

    remember()
