"""What `add` stores, and what makes two messages the same."""

from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support import archived, episodes, listed, texts


def message(content, id=None, role="user", **fields):
    return {"role": role, "content": content, "id": id, **fields}


def test_a_message_keeps_all_that_it_came_with(memory, clock):
    said = message("I keep bees", "m1", name="Ana", at="2024-03-01T09:00+08:00", metadata={"b": 2})
    added = memory.add(said, user_id="ana", session_id="s", agent_id="bot", metadata={"a": 1, "b": 0})
    record = memory.get(added.stored[0].memory_ids[0], user_id="ana")
    assert (record.text, record.speaker, record.session_id, record.agent_id) == ("I keep bees", "Ana", "s", "bot")
    assert (record.message_ids, record.metadata, record.origin) == (["m1"], {"a": 1, "b": 2}, "stated")
    assert (record.at.isoformat(), record.recorded_at) == ("2024-03-01T09:00:00+08:00", clock.now)


def test_a_naive_time_is_utc(memory):
    memory.add("hello", user_id="ana", at=datetime.fromisoformat("2024-03-01T09:00"))
    assert listed(memory)[0].at == datetime(2024, 3, 1, 9, tzinfo=UTC)


def test_the_same_id_and_content_is_stored_once_in_each_session(memory):
    memory.add(message("figs", "m"), user_id="ana", session_id="s")
    again = memory.add(message("figs", "m"), user_id="ana", session_id="s")
    assert (again.stored, [skipped.reason for skipped in again.skipped]) == ([], ["duplicate"])
    assert not memory.add(message("figs", "m"), user_id="ana", session_id="t").stored[0].revised
    assert not memory.add(message("figs", "m"), user_id="ben", session_id="s").stored[0].revised


def test_without_an_id_a_repeat_is_real(memory):
    memory.add(["yes", "yes"], user_id="ana")
    memory.add("yes", user_id="ana")
    assert texts(archived(memory)) == ["yes"] * 3


def test_changed_content_supersedes_and_ranks_first(memory, clock):
    memory.add(message("My locker is number 12", "m"), user_id="ana")
    before = clock.now
    clock.advance(days=1)
    assert memory.add(message("My locker is number 21", "m"), user_id="ana").stored[0].revised
    assert [(hit.text[-2:], hit.superseded) for hit in episodes(memory, "locker")] == [("21", False), ("12", True)]
    assert [(hit.text[-2:], hit.superseded) for hit in episodes(memory, "locker", as_of=before)] == [("12", False)]
    assert memory.get("m", user_id="ana").text == "My locker is number 21"


@pytest.mark.parametrize("method", ["add", "add_history"])
def test_a_batch_that_revises_itself_can_be_sent_again(memory, method):
    for _ in range(3):
        getattr(memory, method)([message(text, "m") for text in "aab"], user_id="ana", session_id="s")
        assert [(record.text, record.superseded) for record in archived(memory)] == [("a", True), ("b", False)]


def test_an_expired_message_can_be_added_again(memory, clock):
    memory.add(message("I am at gate 4", "m"), user_id="ana", expires=timedelta(hours=1))
    clock.advance(hours=2)
    memory.add(message("I am at gate 4", "m"), user_id="ana", expires=timedelta(hours=1))
    assert [(hit.text, hit.superseded) for hit in episodes(memory, "gate")] == [("I am at gate 4", False)]


def test_message_shapes(memory):
    added = memory.add(
        [
            message([{"type": "text", "text": "My hive"}, {"type": "image_url", "image_url": {"url": "data:,"}}]),
            {"role": "assistant", "tool_calls": [{"id": "call"}]},
            message(None, role="assistant"),
            message([{"type": "reasoning", "text": "hmm"}, "Nice hive"], 7, role="AI", name=""),
        ],
        user_id="ana",
    )
    assert [(record.role, record.text) for record in listed(memory)] == [
        ("user", "My hive"),
        ("assistant", "Nice hive"),
    ]
    assert [(skipped.index, skipped.reason) for skipped in added.skipped] == [(1, "empty"), (2, "empty")]
    assert memory.get("7", user_id="ana").origin == "derived"


def test_a_system_prompt_is_archived_but_never_recalled(memory):
    memory.add([message("You advise on bees.", role="system"), "thanks", "I keep bees"], user_id="ana", wait=True)
    found = texts(memory.recall("You advise on bees.", user_id="ana").hits)
    assert "I keep bees" in found
    assert not any("advise" in text for text in found)
    assert texts(archived(memory, role="system")) == ["You advise on bees."]


@pytest.mark.parametrize("text", ["I adopted a cat yesterday", "我昨天领养了一只猫"])
@pytest.mark.parametrize("at", ["2021-03-10", "2021-03-10T01:00+09:00", "2021-03-10T23:00-08:00"])
def test_a_back_filled_event_is_dated_from_its_message(memory, text, at):
    memory.add(text, user_id="ana", at=at)
    assert listed(memory)[0].event_start.date() == date(2021, 3, 9)


def test_metadata_cannot_change_the_owner(memory):
    memory.add(message("I keep bees", user_id="ben"), user_id="ada", metadata={"user_id": "ben", "owner": 2})
    assert texts(episodes(memory, "bees", "ada")) == ["I keep bees"]
    assert memory.recall("bees", user_id="ben", where={"metadata": {"user_id": "ben"}}).hits == []


def test_a_long_message_is_recalled_by_passage_and_keeps_its_speaker(memory):
    filler = " ".join(f"Paragraph {number} covers routine matters." for number in range(100))
    text = f"{filler} The valve needs a titanium gasket. {filler}"
    added = memory.add(message(text, "long", role="assistant", name="Max"), user_id="ana")
    [hit] = episodes(memory, "titanium gasket")
    assert "titanium gasket" in hit.text
    assert len(hit.text) < len(text) / 3
    assert (hit.role, hit.speaker, hit.message_ids) == ("assistant", "Max", ["long"])
    assert len(added.stored[0].memory_ids) > 10
    assert memory.get("long", user_id="ana").text == text
