"""ChatGPT's, Claude's and mem0's files."""

import json
from datetime import UTC, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.support import archived


def test_chatgpt_gives_the_visible_turns_of_the_active_branch(load, samples, said, open_memory):
    report = load(samples / "chatgpt.json").json
    assert said() == [("user", "I live in Évora."), ("assistant", "A fine town."), ("user", "I keep bees.")]
    skipped = {skip["place"].split()[-1] for skip in report["skipped"]}
    assert skipped == {"system", "custom", "hidden", "typo", "note", "result", "thought"}
    first, undated, _ = archived(open_memory())
    assert (first.id, first.session_id, first.metadata) == ("ask", "bees", {"title": "Bees"})
    assert first.at == datetime(2024, 3, 14, 9, 30, 10, 500_000, UTC)
    assert undated.at == datetime(2024, 3, 14, 9, 30, 13, 500_000, UTC)


def test_chatgpt_without_a_current_node_follows_the_latest_leaf_and_survives_a_cycle(load, samples, said):
    (chat,) = json.loads((samples / "chatgpt.json").read_text())
    del chat["current_node"]
    chat["mapping"]["root"]["parent"] = "hidden"
    load([chat])
    assert said() == [("user", "I live in Elvas.")]


def test_claude_gives_the_active_branch_and_attachments_as_documents(load, samples, said):
    assert len(load(samples / "claude.json").json["skipped"]) == 2
    assert said() == [("user", "I live in Évora."), ("document", "I am diabetic."), ("assistant", "A fine town.")]


def test_an_older_claude_export_is_a_plain_list(load, said):
    turns = [{"uuid": "a", "sender": "human", "text": "Hello"}, {"uuid": "b", "sender": "assistant", "text": "Hi"}]
    load([{"uuid": "c", "chat_messages": turns}])
    assert said() == [("user", "Hello"), ("assistant", "Hi")]


def test_a_zip_its_folder_and_its_files_are_the_same(load, samples, tmp_path):
    with ZipFile(path := tmp_path / "export.zip", "w", ZIP_DEFLATED) as archive:
        archive.write(samples / "chatgpt.json", "conversations-000.json")
        archive.writestr("conversations-001.json", (samples / "chatgpt.json").read_text().replace('"bees"', '"more"'))
        archive.writestr("__MACOSX/._conversations-000.json", b"\0\5")
        archive.writestr("user.json", "{}")
        archive.extractall(tmp_path / "unpacked")
    assert load(path).json["stored"] == 6
    assert load(tmp_path / "unpacked").json["duplicates"] == 6
    assert load(samples / "chatgpt.json").json["duplicates"] == 3


@pytest.mark.parametrize("name", ["chatgpt.json", "claude.json", "mem0.json", "messages.jsonl", "chat.csv"])
def test_a_second_run_stores_nothing_and_another_user_gets_all(load, samples, name):
    assert load(samples / name).json["stored"] == 3
    again = load(samples / name).json
    assert (again["stored"], again["duplicates"]) == (0, 3)
    assert load(samples / name, "--user", "ben").json["stored"] == 3


def test_mem0s_notes_are_derived_and_keep_their_scope(load, samples, open_memory):
    report = load(samples / "mem0.json").json
    assert [skip["reason"] for skip in report["skipped"]] == ["it has expired"]
    memory = open_memory()
    memory.consolidate()
    allergy, home = (each for each in memory.recall("hello", user_id="ana").profile if each.origin == "derived")
    assert (allergy.agent_id, allergy.session_id, allergy.metadata) == ("chef", "dinner", {"topic": "food"})
    assert allergy.at == datetime(2024, 3, 14, 9, 30, tzinfo=UTC)
    assert home.expires == datetime(2100, 1, 1, tzinfo=UTC)
    assert [fact.message_ids for fact in memory.facts(user_id="ana")] == [["m4"]]


@pytest.mark.parametrize("rows", [19, 20, 21])
def test_exactly_twenty_rows_of_mem0_earn_a_warning(load, rows):
    result = load([{"id": n, "memory": f"Note {n}", "created_at": "2024-01-01"} for n in range(rows)])
    assert result.json["stored"] == rows
    assert ("top_k" in result.err) == (rows == 20)


def test_a_file_of_several_users_gives_only_one_of_them(load, said):
    rows = [{"id": user, "memory": f"Name is {user}", "user_id": user} for user in ("Ben", "Cy")]
    assert "--from-user" in load(rows).err
    assert load(rows, "--from-user", "Cy").json["stored"] == 1
    assert said() == [("assistant", "Name is Cy")]
