"""`health`, `repair` and `triaxis doctor`."""

import json
import shutil

import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from tests.servers.neo4j import neo4j  # noqa: F401
from tests.support import HashingEmbedder
from triaxis import Memory
from triaxis.consolidation.index_vectors import IndexVectors
from triaxis.items import Put
from triaxis.model.health import Drift
from triaxis_cli.commands.doctor import app

pytestmark = pytest.mark.folder_only  # these tests choose their own database

SAID = ["I live in Porto.", "My sister Marta keeps bees.", "Marta and I talked about figs.", "It rained in Leeds."]
FIRST = "owner = 1 AND number = (SELECT min(number) FROM memories WHERE owner = 1)"


def filled(memory):
    for user_id in ("ana", "ben"):
        memory.add(SAID, user_id=user_id, wait=True)
    return memory


def damage(memory, statement):
    with memory.services.database.write() as connection:
        assert connection.execute(text(statement)).rowcount


def drifted(health):
    return {name: drift for name, drift in health.drift.items() if drift.users}


def test_a_sound_store_reports_each_part(memory):
    health = filled(memory).health(deep=True)
    states = {name: check.status for name, check in health.checks.items()}
    working = dict.fromkeys(["ledger", "embedder", "vector_index", "pii", "queue"], "ok")
    assert (health.ok, states) == (True, working | {"graph_server": "off", "llm": "off"})
    assert health.drift == dict.fromkeys(["vectors", "postings", "vector_index"], Drift())
    assert "presidio" in health.checks["pii"].detail


async def test_queued_work_is_lag_and_not_drift(open_memory, place):
    memory = filled(open_memory(place, vector_index=None))
    memory.add("figs", user_id="ana")
    health = await memory.ahealth(deep=True)
    assert (health.ok, health.queue.depth, health.queue.lag_seconds > 0) == (True, 1, True)
    damage(memory, "UPDATE jobs SET due_at = due_at - 3600000000")
    assert memory.health().checks["queue"].status == "degraded"


@pytest.mark.parametrize(
    ("statement", "index", "missing", "extra"),
    [
        (f"DELETE FROM vectors WHERE {FIRST}", "vectors", 1, 0),
        (f"UPDATE vectors SET vector = substr(vector, 1, 8) WHERE {FIRST}", "vectors", 1, 1),
        ("INSERT INTO vectors SELECT owner, 9999, vector FROM vectors WHERE owner = 1 LIMIT 1", "vectors", 0, 1),
        (f"DELETE FROM postings WHERE term = 'porto' AND {FIRST}", "postings", 1, 0),
        ("INSERT INTO postings VALUES (1, 'stray', 9999, 1, 1)", "postings", 0, 1),
    ],
)
def test_drift_in_the_ledger_is_found_and_repaired(open_memory, place, statement, index, missing, extra):
    memory = filled(open_memory(place, vector_index=None))
    before = memory.stats()
    damage(memory, statement)
    health = memory.health(deep=True)
    assert (health.ok, drifted(health)) == (False, {index: Drift(users=1, missing=missing, extra=extra)})
    assert (memory.repair().ok, memory.stats()) == (True, before)


def test_vectors_that_chroma_never_got_are_found_and_repaired(memory, monkeypatch):
    filled(memory)
    with monkeypatch.context() as patch:
        patch.setattr(IndexVectors, "run", lambda self, batch: None)
        memory.add("figs", user_id="ana", wait=True)
    assert drifted(memory.health(deep=True)) == {"vector_index": Drift(users=1, missing=1)}
    assert memory.repair().ok


def test_a_deleted_chroma_folder_is_reported_and_repaired(open_memory, folder):
    filled(open_memory()).close()
    shutil.rmtree(folder / "chroma")
    memory = open_memory()
    assert memory.health().checks["vector_index"].status == "degraded"
    health = memory.repair()
    assert (health.ok, health.queue.depth, health.drift["vector_index"]) == (True, 0, Drift())


@pytest.mark.xdist_group("neo4j")
def test_links_deleted_from_neo4j_are_found_and_repaired(open_memory, neo4j):  # noqa: F811
    memory = open_memory(vector_index=None, **neo4j.settings)
    memory.add(SAID, user_id="the-doctors-patient", wait=True)
    assert memory.health(deep=True).drift["graph_server"] == Drift()
    neo4j.query("MATCH ({user: 'the-doctors-patient'})-[link]->() DELETE link")
    assert drifted(memory.health(deep=True))["graph_server"].missing > 0
    assert memory.repair().ok


def test_backends_that_are_down_are_reported_and_not_raised(folder):
    def down(*_):
        raise ConnectionError("PLUMTREE")

    with Memory(folder, embedder=down, llm=down, settings={"worker": False, "llm_attempts": 1}) as memory:
        health = memory.health(deep=True)
    assert {name for name, check in health.checks.items() if check.status == "failed"} == {"embedder", "llm"}
    assert "PLUMTREE" not in health.model_dump_json()
    assert memory.health().checks["ledger"].status == "failed"


def test_another_embedder_is_reported(open_memory):
    filled(open_memory(vector_index=None))
    assert "reindex" in open_memory(embedder=HashingEmbedder(seed=1)).health().checks["embedder"].detail


def test_doctor_fails_until_it_has_repaired(open_memory, folder, monkeypatch):
    monkeypatch.setenv("TRIAXIS_DISABLED", '["index_vectors"]')
    with open_memory(embedder=None) as memory:
        damage(filled(memory), "DELETE FROM postings")
    found = CliRunner().invoke(app, ["--store", str(folder)])
    assert (found.exit_code, "--repair" in found.output) == (1, True)
    repaired = CliRunner().invoke(app, ["--store", str(folder), "--repair", "--json"])
    assert (repaired.exit_code, json.loads(repaired.stdout)["ok"]) == (0, True)


def test_consolidate_and_reindex_embed_the_items(open_memory):
    def embedded(report):
        return sum(step.processed for step in report.steps if step.name == "embed_items")

    memory = open_memory(vector_index=None)
    memory.items.write([Put(("notes",), "one", {"text": "figs"})])
    assert (embedded(memory.consolidate()), embedded(memory.consolidate())) == (1, 0)
    assert embedded(open_memory(embedder=HashingEmbedder(seed=1), vector_index=None).reindex()) == 1
