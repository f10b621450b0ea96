"""Messages as JSON, JSON Lines and CSV, as people really save them."""

import io
import json
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import archived
from triaxis_cli.importers import json_stream
from triaxis_cli.importers.dates import read_time
from triaxis_cli.importers.records import FileError, Hints, RecordError

CLEAN = "date,role,content\n2024-03-14 09:30,user,Olá\n2024-03-14 09:31,assistant,Hello\n"


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("date,role,content", "Created At,SENDER,Message").replace("assistant", "Bot"),
        "Chat log, March\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("date", "date,time").replace("2024-03-14 ", "14/03/2024,"),
        CLEAN.replace("2024-03-14", "14 March 2024").rstrip(),
        CLEAN + "date,role,content\n",
    ],
)
def test_a_table_saved_another_way_is_the_same_table(load, text):
    assert load(CLEAN, name="log.csv").json["stored"] == 2
    report = load(text, name="log.csv").json
    assert (report["stored"], report["duplicates"], report["skipped"]) == (0, 2, [])


@pytest.mark.parametrize(
    ("spelling", "meaning"),
    [
        ("3/14/24 9:30 PM", "2024-03-14T21:30Z"),
        ("14.03.2024 09:30", "2024-03-14T09:30Z"),
        ("02/02/2024", "2024-02-02T00:00Z"),
        ("2024/01/02 09:30", "2024-01-02T09:30Z"),
        ("2024年1月2日 09:30", "2024-01-02T09:30Z"),
        ("Thu, 14 Mar 2024 09:30:00 GMT+2", "2024-03-14T07:30Z"),
        (1710408600, "2024-03-14T09:30Z"),
        ("1710408600000", "2024-03-14T09:30Z"),
        ("45365.5", "2024-03-14T12:00Z"),
        ("20240314", "2024-03-14T00:00Z"),
    ],
)
def test_dates_are_read(spelling, meaning):
    assert read_time(spelling, Hints(), "line 1") == datetime.fromisoformat(meaning)


@pytest.mark.parametrize("spelling", ["09:30", "March 2024", "14 March", "soon", "31/02/2024", "7", "9" * 99])
def test_part_of_a_date_is_not_made_whole(spelling):
    with pytest.raises(RecordError):
        read_time(spelling, Hints(), "line 1")


def test_an_ambiguous_date_stops_before_anything_is_stored(load, folder, open_memory):
    text = CLEAN + "01/02/2024 10:00,user,Bye\n"
    result = load(text, name="log.csv")
    assert result.code == 1
    assert "line 4: the date 01/02/2024 is ambiguous. Pass --date-order" in result.err
    assert not folder.exists()
    load(text, "--date-order", "dmy", "--timezone", "Asia/Tokyo", name="log.csv")
    assert archived(open_memory())[-1].at == datetime.fromisoformat("2024-02-01T10:00+09:00")
    with pytest.raises(FileError, match="--timezone"):
        read_time("14 March 2024 10:00 CST", Hints(), "line 1")


def test_another_encoding_is_named_not_guessed(load, said):
    for encoding in ("cp1252", "utf-16"):
        assert "--encoding" in load(CLEAN.encode(encoding), name="log.csv").err
        assert load(CLEAN.encode(encoding), "--encoding", encoding, name="log.csv").code == 0
    assert said() == [("user", "Olá"), ("assistant", "Hello")]


def test_named_speakers_are_people_unless_told(load, open_memory):
    load("sender,text,mood\nAna,Hi,glad\nHal,I am a computer,\n", "--assistant", "hal", name="log.csv")
    found = [(each.role, each.speaker, each.metadata) for each in archived(open_memory())]
    assert found == [("user", "Ana", {"mood": "glad"}), ("assistant", "Hal", {})]


def test_bad_records_are_reported_and_the_rest_is_stored(load, said, monkeypatch):
    monkeypatch.setenv("TRIAXIS_LIMITS__MESSAGE_CHARS", "20")
    bad = [{"role": "wizard", "content": "x"}, user("x", at="soon"), user(""), 7, user("x" * 21), user({"a": 1})]
    lines = [json.dumps(user("one")), '{"role": "user", "con', *map(json.dumps, bad), json.dumps(user("two \ud83d"))]
    report = load("\n".join(lines), name="log.jsonl").json
    assert sorted(skip["place"] for skip in report["skipped"]) == [f"line {n}" for n in range(2, 9)]
    assert said() == [("user", "one"), ("user", "two \ufffd")]


def test_repeats_without_ids_are_kept_once_each_as_a_file_grows(load, said):
    turns = [user("Shall we?"), user("yes"), user("yes")]
    assert load(turns).json["stored"] == 3
    assert load([*turns, user("yes")]).json["stored"] == 1
    assert load([user("Another day."), user("yes")]).json["stored"] == 2
    chats = "\n".join([json.dumps({"messages": turns})] * 2)
    assert load(chats, "--user", "ben", name="log.jsonl").json["stored"] == 6
    assert load(chats, "--user", "ben", name="log.jsonl").json["stored"] == 0


def test_row_numbers_never_replace_other_messages(load, open_memory):
    for _ in range(2):
        load([user("one", id=1), user("two", id=1)])
        load([user("three", id=1)])
    assert [(each.text, each.superseded) for each in archived(open_memory())] == [
        (text, False) for text in ("one", "two", "three")
    ]


def test_secrets_are_masked_and_leave_no_mark_on_ids(load, open_memory):
    for name, card in (("ana", "4111 1111 1111 1111"), ("ben", "5555 5555 5555 4444")):
        assert load([user(f"My card is {card}")], "--user", name).json["masked"] == 1
    (ana,), (ben,) = archived(open_memory()), archived(open_memory(), "ben")
    assert (ana.id, ana.session_id, ana.text) == (ben.id, ben.session_id, "My card is [CREDIT_CARD]")


def zipped(name, data):
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", lambda: "", "no message"),
        ("a.json", lambda: '[{"role": "user", "content": "x"},\n{"role": "us', "line 2 is not valid JSON"),
        ("a.json", lambda: '[{"role": "user", "content": "x"}', "cut short"),
        ("a.json", lambda: "[" * 1_000_000, "nested too deeply"),
        ("a.json", lambda: '{"name": "x"}', "lacks a role"),
        ("a.json", lambda: '[{"table": "memories", "number": 2, "role": "user", "text": "x"}]', "Triaxis export"),
        ("a.csv", lambda: "a,b\n1,2\n", "header"),
        ("a.csv", lambda: 'role,text\nuser,"open\nuser,next\n', "line 2: a quote opens"),
        ("a.png", lambda: b"\x89PNG\0\0", "is not utf-8 text"),
        ("a.zip", lambda: zipped("conversations.json", b" " * 2**25), "zip bomb"),
        ("a.zip", lambda: zipped("conversations.json", "[]")[:-30], "damaged"),
        ("a.xlsx", lambda: zipped("xl/workbook.xml", ""), "Excel"),
        ("a.db", lambda: b"SQLite format 3\0" + b"x" * 200, "cannot be read"),
    ],
)
def test_an_unreadable_file_names_the_cause_and_makes_no_store(load, folder, name, content, cause):
    result = load(content(), name=name)
    assert (result.code, folder.exists()) == (1, False)
    assert cause in result.err


VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.text(), st.lists, max_leaves=5)


@given(
    records=st.lists(st.fixed_dictionaries({"a": VALUES, "b": VALUES}), min_size=1, max_size=5),
    layout=st.sampled_from(["array", "lines", "wrapped"]),
    chunk=st.integers(20, 60),
)
def test_the_stream_agrees_with_the_standard_parser_wherever_chunks_end(monkeypatch, records, layout, chunk):
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    monkeypatch.setattr(json_stream, "_LARGE", 1)
    text = {
        "array": json.dumps(records, indent=1),
        "lines": "\n".join(map(json.dumps, records)),
        "wrapped": json.dumps({"results": records, "next": "x" * 100}),
    }[layout]
    assert [value for _, value in json_stream.JsonStream(io.StringIO(text), "", by_line=False)] == records
