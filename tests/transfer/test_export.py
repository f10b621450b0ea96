"""Exporting a user, and restoring them."""

import io
import json
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import Column, Table, Text, insert, select

from tests.support import HashingEmbedder, archived, texts
from triaxis import InvalidInputError, NotFoundError
from triaxis.ledger import transfer
from triaxis.ledger.schema import metadata
from triaxis.ledger.schema.base import owner_column

SAMPLE = Path(__file__).with_name("version-1.jsonl")


def exported(memory, user_id="ana"):
    memory.export(file := io.BytesIO(), user_id=user_id)
    return file.getvalue()


def restore(memory, data, user_id="ben"):
    return memory.restore(io.BytesIO(data), user_id=user_id)


def rows(data):
    return [line for line in map(json.loads, data.splitlines()) if line.get("table") not in (None, "audit")]


def live(memory):
    """Give Ana a little of everything."""
    options = {"user_id": "ana", "session_id": "s", "agent_id": "coach", "metadata": {"tags": ["x"]}}
    memory.add({"role": "user", "content": "I keep wasps.", "id": "pets"}, at="2025-01-01T09:00+01:00", **options)
    memory.add({"role": "user", "content": "I keep bees.", "id": "pets"}, at="2025-01-02", **options)
    memory.add(["I live in Ghent.", "When I'm stressed I go running."], at="2025-02-01", **options)
    memory.add({"role": "user", "content": "A slip.", "id": "slip"}, expires="2999-01-01", **options)
    memory.add_derived("Is allergic to peanuts", user_id="ana")
    memory.set_block("persona", "Training for a marathon.", user_id="ana")
    memory.forget(user_id="ana", ids=["slip"])
    memory.consolidate()
    home = next(fact for fact in memory.facts(user_id="ana") if fact.slot == "home")
    memory.correct(home.id, "Porto", user_id="ana")
    memory.feedback(memory.recall("bees", user_id="ana").id, "harmful", user_id="ana")
    memory.report_outcome(memory.predict("I'm stressed", user_id="ana")[0].id, True, user_id="ana")
    assert memory.consolidate().ok


def seen(memory, user_id):
    return {
        "archive": archived(memory, user_id),
        "memories": memory.list(user_id=user_id).items,
        "facts": memory.facts(user_id=user_id, history=True),
        "inferences": memory.inferences(user_id=user_id),
        "blocks": memory.blocks(user_id=user_id),
        "calibration": memory.calibration(user_id=user_id),
        "predictions": memory.predict("I'm stressed", user_id=user_id),
        "domains": memory.domains(user_id=user_id),
        "context": memory.recall("Do I keep bees?", user_id=user_id).context(),
    }


@pytest.mark.parametrize("elsewhere", [False, True])
def test_nothing_is_lost(memory, open_memory, tmp_path, elsewhere):
    live(memory)
    data, target = exported(memory), open_memory(tmp_path / "other") if elsewhere else memory
    restore(target, data)
    assert rows(exported(target, "ben")) == rows(data)
    assert {"usage", "recalls", "prediction_checks", "tombstones", "fact_claims"} <= {r["table"] for r in rows(data)}
    assert target.consolidate().ok
    assert seen(target, "ben") == seen(memory, "ana")
    assert target.stats(user_id="ben").unembedded == 0


def test_version_1_opens_with_any_embedder_and_goes_on_learning(open_memory):
    memory = open_memory(embedder=HashingEmbedder(size=48, seed=3))
    memory.restore(SAMPLE, user_id="ana")
    assert memory.add("I moved to Oslo.", user_id="ana", at="2025-07-01", wait=True).consolidation.ok
    homes = [fact.value for fact in memory.facts(user_id="ana", history=True) if fact.slot == "home"]
    assert homes == ["Ghent", "Porto", "Oslo"]
    assert memory.calibration(user_id="ana").checks == 1
    assert "I keep bees." in texts(memory.recall("bees", user_id="ana").hits)


def test_every_table_is_exported_or_said_not_to_be():
    left = metadata.tables.keys() - {table.name for table in transfer.exported_tables()}
    unexplained = left - transfer.REBUILT - transfer.OF_THE_STORE
    assert [name for name in unexplained if not name.startswith(transfer.OF_FRAMEWORKS)] == []


def test_a_new_table_is_carried_and_masked_unasked(memory):
    table = Table("later", metadata, owner_column(), Column("note", Text))
    try:
        memory.add("Hello", user_id="ana")
        with memory.services.database.write() as connection:
            table.create(connection)
            connection.execute(insert(table).values(owner=1, note="Card 4111 1111 1111 1111"))
        restore(memory, exported(memory))
        with memory.services.database.read() as connection:
            assert connection.scalar(select(table.c.note).where(table.c.owner == 2)) == "Card [CREDIT_CARD]"
    finally:
        metadata.remove(table)


def test_a_second_run_changes_nothing_and_other_memories_are_never_replaced(memory):
    memory.add("I keep bees.", user_id="ana")
    memory.add("I sail.", user_id="cy")
    data = exported(memory)
    restore(memory, data)
    memory.add("I row.", user_id="ben")
    assert restore(memory, data).duplicates == 1
    with pytest.raises(InvalidInputError, match="other memories"):
        restore(memory, data, "cy")
    assert [texts(archived(memory, user)) for user in ("ben", "cy")] == [["I keep bees.", "I row."], ["I sail."]]


def test_a_backup_comes_back_after_forgetting_but_what_came_later_stays_erased(memory):
    memory.add_history("I keep bees.", user_id="ana", session_id="s")
    data = exported(memory)
    later = {"role": "user", "content": "I sail.", "id": "later"}
    memory.add_history(later, user_id="ana", session_id="t", wait=True)
    memory.recall("bees", user_id="ana")
    memory.forget(user_id="ana", everything=True)
    assert memory.users() == []
    restore(memory, data, "ana")
    memory.add_history(later, user_id="ana", session_id="t", wait=True)
    assert texts(archived(memory)) == ["I keep bees."]
    assert memory.recall("bees", user_id="ana").hits[0].text == "I keep bees."


@pytest.mark.folder_only
def test_an_export_is_no_way_round_masking(open_memory, tmp_path, folder):
    careless = open_memory(tmp_path / "careless", detector=None)
    said = ["My password is Plumtree77x and I live in Ghent.", "I have a card 4111 1111 1111 1111.", "I love Plum."]
    careless.add(said, user_id="ana", metadata={"password": "Quince88y"}, wait=True)
    careless.recall("Plumtree77x", user_id="ana")
    data, memory = exported(careless), open_memory()
    assert restore(memory, data).masked == 2
    assert memory.consolidate().ok
    assert "Ghent" in [fact.value for fact in memory.facts(user_id="ben")]
    memory.close()
    stored = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file()).lower()
    for secret in (b"plumtree", b"quince88y", b"4111 1111"):
        assert secret in data.lower()
        assert secret not in stored


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"table":"messages"', b'"table":"messages","owner":1', "line 2: messages.owner"),
        (b'"table":"messages"', b'"table":"owners"', "no table 'owners'"),
        (b'"table":"changes"', b'"table":"items"', "no table 'items'"),
        (b'"layer":"episodic"', b'"layer":"attic"', "memories.layer"),
        (b'"version":1', b'"version":99', "Upgrade"),
        (b'"number":1,', b'"number":900,', "past the header"),
        (b'"metadata":null', b'"metadata":' + b'{"a":' * 999 + b"1" + b"}" * 999, "nested"),
        (b'{"end"', b'{"end', "not a whole JSON object"),
        (b'"rows":', b'"rows":1', "does not match"),
    ],
    ids=range(9),
)
def test_a_damaged_export_stores_nothing(memory, old, new, cause):
    memory.add("I keep bees.", user_id="ana")
    with pytest.raises(InvalidInputError, match=cause):
        restore(memory, exported(memory).replace(old, new, 1))
    assert memory.users() == ["ana"]


def test_an_export_that_is_cut_short_or_repeats_a_row_is_refused(memory):
    memory.add(["One.", "Two."], user_id="ana")
    lines = exported(memory).splitlines(keepends=True)
    with pytest.raises(InvalidInputError, match="cut short"):
        restore(memory, b"".join(lines[:-1]))
    with pytest.raises(InvalidInputError, match="twice"):
        restore(memory, b"".join([*lines[:2], lines[1], *lines[3:]]))
    assert memory.users() == ["ana"]


def test_a_path_is_private_and_is_replaced_only_by_a_whole_export(memory, tmp_path):
    memory.add("I keep bees.", user_id="ana")
    memory.export(path := tmp_path / "ana.jsonl", user_id="ana")
    with pytest.raises(NotFoundError):
        memory.export(path, user_id="nobody")
    assert path.stat().st_mode & 0o077 == 0
    assert restore(memory, b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n")).stored == 1


@settings(max_examples=20)
@given(said=st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_any_text_comes_back_and_no_one_elses_goes_out(memory, said):
    name = uuid4()
    memory.add("Somebody else's business.", user_id=f"{name}%")
    memory.add(said, user_id=str(name))
    restore(memory, data := exported(memory, str(name)), f"{name} copy")
    assert b"business" not in data
    assert archived(memory, f"{name} copy") == archived(memory, str(name))


def test_users_and_stats(memory):
    memory.add(["I sail.", "Hello."], user_id="ben", session_id="s", at="2024-01-01")
    memory.add("Hello.", user_id="ana", session_id="s")
    memory.add_knowledge("Bees dance.", space="zoo")
    assert memory.users() == ["ana", "ben"]
    whole, ben = memory.stats(), memory.stats(user_id="ben")
    assert (whole.users, whole.sessions, whole.messages, whole.unembedded, whole.queued) == (2, 2, 3, 3, 2)
    assert (ben.users, ben.layers, ben.last.year) == (1, {"episodic": 2}, 2024)
    memory.consolidate()
    assert (memory.stats().unembedded, memory.stats().queued, memory.stats(user_id="zoo").messages) == (0, 0, 0)
