"""Backups between any two places, and the move from a folder to PostgreSQL."""

import json

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from tests.hosts.test_postgres import noise
from tests.servers.postgres import PASSWORD
from tests.support import archived, texts
from triaxis import InvalidInputError, LimitError, StorageError
from triaxis.checkpoints.records import Address, Blob
from triaxis.items.records import Put
from triaxis.ledger import copying
from triaxis.ledger.schema import metadata
from triaxis_cli.commands.backup import app

pytestmark = [pytest.mark.xdist_group("hosts"), pytest.mark.folder_only]

REBUILT = {"store_info", "jobs", "cursors"}


def fill(memory, mark):
    memory.add([f"I live in {mark}.", "My sister Ada works at Acme."], user_id="ana", session_id=mark, wait=True)
    memory.add("我住在金沢", user_id=mark, wait=True)
    memory.items.write([Put(("notes", mark), key, {"text": mark}) for key in "ab"])
    memory.items.write([Put(("notes", mark), "a", {"text": "changed"})])
    values = {"state": Blob.of("bytes", b"\0\xff" + mark.encode())}
    memory.checkpoints.put(Address(mark, "", "1"), body=b"\0", metadata=b"{}", values=values)


def contents(memory):
    tables = [table for table in metadata.sorted_tables if table.name not in REBUILT]
    with memory.services.database.read() as connection:
        return {t.name: connection.execute(select(t).order_by(*t.primary_key)).all() for t in tables}


def test_a_store_goes_round_both_databases_whole_and_works_on_each(open_memory, postgres, tmp_path):
    memory = open_memory(vector_index=None)
    fill(memory, "Ghent")
    places = [tmp_path / "copy", postgres.place(), postgres.place(), tmp_path / "back"]
    for place, city in zip(places, ["Porto", "Oslo", "Leeds", "Turin"], strict=True):
        copy = memory.backup(place)
        original, memory = memory, open_memory(place, vector_index=None)
        assert contents(memory) == contents(original)
        assert copy.rows.keys() == metadata.tables.keys() and PASSWORD not in copy.place
        fill(memory, city)
        assert [fact.value for fact in memory.facts(user_id="ana") if fact.text.startswith("I live")] == [city]
    assert len(memory.items.search(("notes",), where={"text": "changed"})) == 5
    assert memory.checkpoints.get("Ghent", "").values["state"].data == b"\0\xffGhent"


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(open_memory, place, tmp_path, monkeypatch):
    memory, writer = (open_memory(place, vector_index=None, lock_seconds=2) for _ in range(2))
    fill(memory, "Ghent")
    memory.services.flush()
    before, copy_table = contents(memory), copying._copy

    def copy_and_write(*arguments):
        count = copy_table(*arguments)
        writer.add("meanwhile", user_id="ana")
        return count

    monkeypatch.setattr(copying, "_copy", copy_and_write)
    memory.backup(tmp_path / "copy")
    assert contents(open_memory(tmp_path / "copy")) == before != contents(memory)


def test_a_copy_that_differs_is_not_kept(open_memory, postgres):
    memory, place = open_memory(), postgres.url + "?schema=lossy"
    memory.add("I keep bees", user_id="ana")
    target = open_memory(place)
    postgres.query("""
        CREATE FUNCTION lossy.spoil() RETURNS trigger AS $$ BEGIN NEW.text = 'x'; RETURN NEW; END $$ LANGUAGE plpgsql;
        CREATE TRIGGER spoil BEFORE INSERT ON lossy.messages FOR EACH ROW EXECUTE FUNCTION lossy.spoil()
    """)
    with pytest.raises(StorageError, match="messages differs"):
        memory.backup(place)
    assert not any(contents(target).values())


def test_a_store_is_never_overwritten(open_memory, place, tmp_path):
    memory, other = open_memory(tmp_path / "other"), open_memory(place)
    other.add("I keep bees", user_id="ana")
    for source in (memory, other):
        with pytest.raises(InvalidInputError, match="already holds"):
            source.backup(place)
    assert texts(archived(other)) == ["I keep bees"]


def test_after_a_move_no_write_can_be_left_in_the_folder(open_memory, postgres, tmp_path):
    memory, straggler, place = open_memory(), open_memory(), postgres.place()
    fill(memory, "Ghent")
    memory.move(place)
    with pytest.raises(StorageError, match="moved"):
        straggler.add("too late", user_id="ana")
    moved = open_memory(place)
    assert contents(moved) == contents(straggler)
    assert list(moved.forget(user_id="ana", everything=True).pending) == ["ledger_server"]
    assert straggler.recall("Ghent", user_id="ana").hits  # which leaves something in its buffers
    straggler.backup(tmp_path / "undone")
    assert open_memory(tmp_path / "undone").add("back again", user_id="ana").stored


def test_a_move_that_fails_leaves_the_folder_working(memory, postgres, tmp_path):
    memory.items.write([Put(("notes",), noise(1000), {"a": 1})])
    with pytest.raises(LimitError):
        memory.move(postgres.place())
    with pytest.raises(InvalidInputError, match="postgresql://"):
        memory.move(str(tmp_path / "elsewhere"))
    assert memory.add("I keep bees", user_id="ana").stored


def test_the_commands(open_memory, folder, postgres, tmp_path):
    open_memory().add("I keep bees", user_id="ana")
    place, run = postgres.place(), CliRunner().invoke
    backup = run(app, ["backup", str(tmp_path / "copy"), "--store", str(folder), "--json"])
    assert json.loads(backup.stdout)["rows"]["messages"] == 1
    move = run(app, ["move", place, "--store", str(tmp_path / "copy")])
    assert "verified" in move.stdout and PASSWORD not in move.stdout
    assert texts(archived(open_memory(place))) == ["I keep bees"]
