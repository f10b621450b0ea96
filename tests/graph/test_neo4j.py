"""Neo4j as a projection: it may crash, be wiped, or be shared, and the ledger puts it right."""

import random
import shutil
import sys
from pathlib import Path
from subprocess import run

import pytest

from tests.graph.support import erase_about, failures, reader_name, server_contents, settle, tell, triples
from triaxis import ConfigurationError
from triaxis_eval.graph import differing_subgraphs
from triaxis_neo4j import graph as backend

THINGS = ["tea", "jazz", "yoga", "chess", "pottery", "Porto", "Ghent", "Acme Corp", "back pain", "insomnia"]
SENTENCES = ["I like {}.", "I hate {}.", "I moved to {}.", "Mel tried {} and {}.", "That is why {} helps {}."]


@pytest.fixture
def served(open_memory, neo4j):
    return open_memory(vector_index=None, **neo4j.settings)


def chatter(count):
    dice = random.Random(0)
    return ["My sister Melanie is here."] + [
        dice.choice(SENTENCES).format(*dice.sample(THINGS, 2)) for _ in range(count)
    ]


def test_both_backends_give_the_same_subgraphs_and_hits(served, open_memory):
    tell(served, *chatter(150))
    plain = open_memory(vector_index=None)
    assert reader_name(served) == "Neo4jGraph" and triples(served, "Mel")
    assert differing_subgraphs(served, plain, "ana", ["What do I like?", "my sister", *THINGS[:4]]) == 0
    assert served.timeline("Porto", user_id="ana") == plain.timeline("Porto", user_id="ana")


def test_with_the_cache_off_recall_reads_its_neighbourhood_from_neo4j(open_memory, neo4j):
    memory = open_memory(vector_index=None, cache_bytes=0, **neo4j.settings)
    tell(memory, "My sister Melanie is here.", session_id="first")
    tell(memory, "Mel adores kayaks.", session_id="second")
    tell(memory, *[f"The sister ship number {n} docked near {THINGS[n % 10]}." for n in range(200)], session_id="third")
    found = memory.recall("What about my sister?", user_id="ana")
    assert found.hits and not found.degraded

    # Only a recall that asks Neo4j can notice that its copy was tampered with.
    neo4j.query("MATCH (m:Memory {id: $id}), (c:TriaxisCopy {scope: m.scope}) SET c.stamp = 'x'", id=first_id(memory))
    assert "lost or changed" in memory.recall("What about my sister?", user_id="ana").degraded["graph"]
    settle(memory)
    assert not memory.recall("What about my sister?", user_id="ana").degraded


def first_id(memory):
    return memory.timeline("Melanie", user_id="ana").events[0].memory.id


def test_a_crash_during_a_write_loses_nothing_and_an_erasure_meanwhile_is_carried_out(open_memory, neo4j, monkeypatch):
    memory = open_memory(vector_index=None, cache_bytes=0, **neo4j.settings)
    tell(memory, "I like tea.", "Tea helps my asthma.")
    tell(memory, "I collect plumtrees.", user_id="ben")
    assert "asthma" in server_contents(neo4j, memory) and "plumtrees" in server_contents(neo4j, memory)

    class Crashing(dict):
        def __getitem__(self, name):
            if name == "claims":
                neo4j.kill()
            return super().__getitem__(name)

    with monkeypatch.context() as patch:
        patch.setattr(backend.cypher, "WRITE", Crashing(backend.cypher.WRITE))
        memory.add("I love jazz.", user_id="ana")
        failed = failures(memory, user_id="ana")
    assert list(failed) == ["sync_graph"] and "Neo4j is unavailable" in failed["sync_graph"]

    memory.add("I play chess.", user_id="ana")
    erase_about(memory, "asthma")
    erase_about(memory, "plumtrees", user_id="ben")
    assert failures(memory)
    recalled, around = memory.recall("chess", user_id="ana"), memory.subgraph("me", user_id="ana")
    assert "chess" in recalled.hits[0].text and "Neo4j is unavailable" in recalled.degraded["graph"]
    assert len(around.edges) == 3 and "Neo4j is unavailable" in around.degraded["graph"]

    neo4j.start()
    settle(memory)
    assert reader_name(memory) == "Neo4jGraph"
    assert {thing for _, _, thing in triples(memory)} == {"tea", "jazz", "chess"}
    contents = server_contents(neo4j, memory)
    assert "asthma" not in contents and "plumtree" not in contents


def test_a_write_whose_answer_was_lost_is_repeated_without_effect(served, neo4j, monkeypatch):
    tell(served, "I like tea.")
    write = backend.Neo4jGraph.write

    def unanswered(*arguments, **options):
        write(*arguments, **options)
        raise TimeoutError

    with monkeypatch.context() as patch:
        patch.setattr(backend.Neo4jGraph, "write", unanswered)
        served.add("I love jazz.", user_id="ana")
        assert failures(served)
    before = server_contents(neo4j, served).count("jazz")
    settle(served)
    assert server_contents(neo4j, served).count("jazz") == before > 0


def test_a_wiped_server_is_noticed_and_filled_again(served, neo4j):
    tell(served, "I like tea.")
    tell(served, "I like gin.", user_id="ben")
    neo4j.wipe()
    found = served.subgraph("me", user_id="ana")
    assert len(found.edges) == 1 and "lost" in found.degraded["graph"]
    settle(served)
    assert [reader_name(served, user) for user in ("ana", "ben")] == ["Neo4jGraph"] * 2
    assert triples(served, user_id="ben") == {("user", "likes", "gin")}
    assert len(neo4j.query("SHOW CONSTRAINTS")) == 3


def test_a_server_that_is_configured_later_gets_the_whole_graph(memory, open_memory, neo4j):
    tell(memory, "I like tea.")
    served = open_memory(**neo4j.settings)
    assert triples(served) == {("user", "likes", "tea")}
    settle(served)
    assert reader_name(served) == "Neo4jGraph" and triples(served) == {("user", "likes", "tea")}


def test_two_stores_share_a_server_without_meeting(served, open_memory, neo4j, tmp_path):
    other = open_memory(tmp_path / "other", vector_index=None, **neo4j.settings)
    tell(served, "I like tea.")
    tell(other, "I like gin.")
    assert reader_name(served) == reader_name(other) == "Neo4jGraph"
    assert (triples(served), triples(other)) == ({("user", "likes", "tea")}, {("user", "likes", "gin")})


def test_a_copied_store_never_reads_what_its_twin_wrote(served, open_memory, neo4j, folder, tmp_path):
    tell(served, "I like tea.")
    served.close()
    shutil.copytree(folder, tmp_path / "twin")
    first, twin = (open_memory(place, vector_index=None, **neo4j.settings) for place in (folder, tmp_path / "twin"))
    tell(first, "I like jazz.")
    tell(twin, "I like gin.")
    for memory, own in ((twin, "gin"), (first, "jazz")):
        assert {edge.object for edge in memory.subgraph("me", user_id="ana").edges} == {"tea", own}


@pytest.mark.parametrize("url", ["http://127.0.0.1", "bolt://neo4j:hunter2@127.0.0.1", ""])
def test_a_bad_url_is_refused_without_being_quoted(open_memory, url):
    with pytest.raises(ConfigurationError, match="neo4j_url") as raised:
        open_memory(neo4j_url=url)
    assert "hunter2" not in str(raised.value)


def test_the_example_chatbot_runs_on_chroma_and_neo4j(neo4j, folder, monkeypatch):
    for name, value in neo4j.settings.items():
        if value:
            monkeypatch.setenv(f"TRIAXIS_{name.upper()}", value)
    script = Path(__file__).parents[2] / "examples" / "graph_chatbot.py"
    lines = ["My sister Melanie lives in Porto.", "Where does Mel live?"]
    done = run(
        [sys.executable, script, "--store", folder, "--user", folder.parent.name, *lines],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Melanie lives in Porto (" in done.stdout and "degraded" not in done.stdout
    assert neo4j.query("MATCH (e:Entity {user: $user, name: 'Porto'}) RETURN e", user=folder.parent.name)
