"""Filters, paging, `get`, expiry and `as_of`, with and without the cache."""

from datetime import timedelta

import pytest

from tests.support import episodes, listed, texts
from triaxis import InvalidInputError


@pytest.fixture(params=[{}, {"cache_bytes": 0}], ids=["resident", "excerpt"])
def memory(request, open_memory):
    return open_memory(**request.param)


def test_recall_and_list_filter_alike(memory):
    rows = [
        ("user", "s", "x", {"n": 1, "tags": ["red"], "done": True}),
        ("assistant", "s", "y", {"n": 5, "shop": {"city": "Porto"}, "done": 1}),
        ("user", "t", None, {"n": 9.0}),
        ("tool", None, "x", {"n": "5"}),
    ]
    for number, (role, session, agent, metadata) in enumerate(rows):
        said = {"role": role, "content": f"figs {number}", "at": f"2025-01-0{number + 1}"}
        memory.add(said, user_id="ana", session_id=session, agent_id=agent, metadata=metadata)
    for where, expected in [
        ({"session_id": "s"}, "01"),
        ({"session_id": ["s", "t"], "role": "user"}, "02"),
        ({"session_id": []}, ""),
        ({"agent_id": "x"}, "03"),
        ({"layer": "procedural"}, ""),
        ({"start": "2025-01-02", "end": "2025-01-04"}, "12"),
        ({"metadata": {"n": {"$gte": 3, "$lte": 7}}}, "1"),
        ({"metadata": {"n": 9}}, "2"),
        ({"metadata": {"n": {"$in": [1, "5"]}}}, "03"),
        ({"metadata": {"n": {"$nin": [1, 5], "$ne": 9}}}, "3"),
        ({"metadata": {"done": True}}, "0"),
        ({"metadata": {"tags": {"$contains": "red"}}}, "0"),
        ({"metadata": {"shop": {"city": "Porto"}}}, "1"),
    ]:
        wanted = [f"figs {number}" for number in expected]
        assert texts(listed(memory, **where)) == wanted, where
        assert sorted(texts(episodes(memory, "figs", where=where))) == wanted, where


def test_filters_apply_before_the_limit(memory):
    memory.add("Something else", user_id="ana", metadata={"priority": 5})
    for priority in (1, 9):
        memory.add([f"figs {n}" for n in range(60)], user_id="ana", metadata={"priority": priority}, wait=True)
    where = {"layer": "episodic", "metadata": {"priority": {"$gte": 3, "$lte": 7}}}
    assert texts(episodes(memory, "figs", where=where, limit=1)) == ["Something else"]
    assert texts(memory.list(user_id="ana", where=where, limit=1).items) == ["Something else"]


@pytest.mark.parametrize("layer", ["episodic", "archival"])
def test_writes_do_not_shift_later_pages(memory, layer):
    memory.add(list("abcdef"), user_id="ana")
    first = memory.list(user_id="ana", where={"layer": layer}, limit=3)
    memory.add("g", user_id="ana")
    second = memory.list(user_id="ana", where={"layer": layer}, limit=3, cursor=first.cursor)
    assert (texts(first.items + second.items), second.cursor) == (list("fedcba"), None)
    with pytest.raises(InvalidInputError, match="cursor"):
        memory.list(user_id="ana", cursor="page two")


def test_an_unknown_user_or_id_has_nothing(memory):
    memory.add("figs", user_id="ana")
    assert memory.get("nothing", user_id="ana") is None
    assert memory.list(user_id="ben").items == memory.recall("figs", user_id="ben").hits == []


def test_expiry_follows_the_clock_and_not_now(memory, clock):
    [stored] = memory.add("The door code is 4411", user_id="ana", expires=timedelta(hours=1), wait=True).stored
    then = clock.now
    assert episodes(memory, "door code", now="2030-01-01")
    clock.advance(hours=1)
    assert memory.recall("door code", user_id="ana", now=then, as_of=then).hits == []
    assert memory.list(user_id="ana").items == listed(memory, layer="archival") == []
    assert memory.get(stored.memory_ids[0], user_id="ana") is memory.get(stored.message_id, user_id="ana") is None


def test_as_of_reads_the_past_and_now_does_not_filter(memory):
    memory.add("figs in bloom", user_id="ana", at="2024-06-01")
    memory.add("figs planted", user_id="ana", at="2024-01-01")
    assert texts(episodes(memory, "figs", as_of="2024-01-01")) == ["figs planted"]
    assert len(episodes(memory, "figs", now="2020-01-01")) == 2


def test_unspaced_scripts_are_stored_intact_and_found_by_keyword(memory):
    said = {
        "林小雨": "我姐姐叫林小雨",
        "金沢": "金沢に住んでいます",
        "เชียงใหม่": "ฉันอยู่ที่เชียงใหม่ค่ะ",
        "부산": "저는 부산에서 살아요",
    }
    memory.add(list(said.values()), user_id="ana")
    for query, text in said.items():
        assert [hit.text for hit in episodes(memory, query) if hit.relevant] == [text]


def test_a_date_in_the_query_finds_the_day(memory):
    memory.add("I adopted a cat yesterday", user_id="ana", at="2021-03-10")
    memory.add("I painted the shed", user_id="ana", at="2021-08-10")
    context = memory.recall("What happened on 9 March 2021?", user_id="ana").context()
    assert "cat" in context
    assert "shed" not in context
