"""Routing narrows the scan and informs the ranking, and loses nothing that a guard should catch."""

import json

import numpy as np
import pytest

from tests.domains.topics import TOPICS, head, main_domain
from tests.support import HashingEmbedder, texts
from triaxis import Memory
from triaxis.domains import rules
from triaxis.domains.overlay import DomainMap
from triaxis.domains.routers import Router
from triaxis.ledger.domains import read_rules


@pytest.fixture
def sparse(open_memory, fill):
    """A store that counts as large, with sixteen plain topics."""
    memory = open_memory(sparse_scan_from=0, embedder=HashingEmbedder(size=384))
    memory.add([f"x{topic} y{topic} z{topic} n{topic}n{n}" for topic in range(8) for n in range(12)], user_id="ana")
    fill(memory, *TOPICS)
    return memory


def test_a_small_store_is_routed_but_scanned_whole(memory, fill):
    fill(memory, *TOPICS)
    activation = memory.recall("soup garlic", user_id="ana").activation
    assert (len(activation.domains), activation.fraction, activation.fallback) == (4, 1, False)


def test_a_large_store_scans_only_the_active_domains(sparse):
    found = sparse.recall("soup garlic onions", user_id="ana")
    assert found.activation.fraction == pytest.approx(0.25, abs=0.02)
    # Were any other row scanned, this would make it the best match by vector.
    memories = sparse.services.cache.resident(head(sparse))
    domains = memories.overlay(DomainMap, sparse.services.database)
    active = [domains.membership(row).keys() & found.activation.domains for row in range(len(memories))]
    far = next(row for row in range(2, len(memories)) if not any(active[row - 2 : row + 3]))
    memories.vectors[far] = sparse.services.embeddings.query("soup garlic onions")
    planted = memories.memories[far].id
    assert planted not in [hit.id for hit in sparse.recall("soup garlic onions", user_id="ana", limit=40).hits]
    assert planted in [
        hit.id for hit in sparse.recall("soup garlic onions", user_id="ana", limit=40, as_of="2030-01-01").hits
    ]


def test_hits_outside_the_active_domains_get_exact_scores(sparse, open_memory):
    whole = open_memory(embedder=HashingEmbedder(size=384))
    query = "soup garlic onions risotto basil n0n5 n1n5 n2n5 n3n5 n4n5 n5n5"
    routed, exact = (memory.recall(query, user_id="ana", limit=30) for memory in (sparse, whole))
    assert routed.activation.fraction < 0.5
    shares = {hit.id: hit.why.get("vector") for hit in exact.hits}
    compared = [hit for hit in routed.hits if "n5" in hit.text]
    assert len(compared) == 6, "more domains than are active"
    for hit in compared:
        assert hit.why.get("vector") == pytest.approx(shares[hit.id], abs=1e-4)


def test_an_unsure_query_searches_everything(sparse):
    activation = sparse.recall("zeppelin harpsichord", user_id="ana").activation
    assert (activation.fraction, activation.fallback) == (1, True)


def test_new_stray_and_filtered_memories_are_never_missed(sparse, open_memory):
    memory = open_memory(sparse_scan_from=0, embedder=HashingEmbedder(size=384), disabled={"keyword", "graph"})
    query = "soup garlic onions basil zeppelin harpsichord quasar"
    memory.recall(query, user_id="ana")
    memory.add("zeppelin harpsichord quasar", user_id="ana", session_id="new")
    for _ in ("before it is placed", "after it is placed nowhere"):
        found = memory.recall(query, user_id="ana", limit=20)
        assert found.activation.fraction < 0.5
        assert "zeppelin harpsichord quasar" in texts(found.hits)
        memory.consolidate()
    memory.add([f"x{topic} y{topic} z{topic}" for topic in range(8)], user_id="ana", agent_id="far")
    memory.consolidate()
    found = memory.recall(query, user_id="ana", where={"agent_id": "far"})
    assert len(found.hits) == 8
    assert found.activation.fallback


@pytest.mark.parametrize("cache_bytes", [2**28, 0])
def test_the_session_decides_which_depression_is_meant(open_memory, cache_bytes):
    memory = open_memory(embedder=None, cache_bytes=cache_bytes, vector_index=None)
    health = "The depression got worse until my therapist changed the medication."
    economy = "The depression got worse as banks failed and unemployment soared."
    others = ["Counselling helps with anxiety.", "Wall Street crashed in October.", "We had pasta for dinner."]
    for number, text in enumerate([health, economy, *others]):
        memory.add(text, user_id="ana", session_id=f"old{number}")
    memory.add(
        ["I saw my psychiatrist today.", "Therapy is hard, but my mood is better."], user_id="ana", session_id="a"
    )
    memory.add(
        ["I am reading about 1929.", "The stock market and the economy collapsed."], user_id="ana", session_id="b"
    )
    memory.consolidate()
    for session, expected in (("a", health), ("b", economy)):
        hits = memory.recall("depression", user_id="ana", session_id=session, where={"layer": "episodic"}).hits
        assert hits[0].text == expected
        assert hits[0].why["focus"] > 0
    assert "pasta" in memory.recall("What did we eat?", user_id="ana", session_id="b").hits[0].text


def test_an_excerpt_is_routed_as_the_resident_user_is(memory, open_memory, fill):
    fill(memory, *TOPICS)
    uncached = open_memory(cache_bytes=0, vector_index=None, sparse_scan_from=0)
    assert uncached.recall("soup", user_id="ana").activation == memory.recall("soup", user_id="ana").activation


def test_routes_that_prove_right_harden_into_rules_for_the_table(memory, open_memory, fill, register_router):
    register_router("table", "triaxis.domains.routers:TableRouter")
    fill(memory, *TOPICS)
    by_table = open_memory(router="table")
    assert by_table.recall("risotto", user_id="ana").activation.fallback
    for _ in range(4):
        memory.recall("risotto secretword", user_id="ana")
    memory.consolidate()
    assert not by_table.recall("risotto", user_id="ana").activation.fallback
    assert main_domain(by_table, "risotto") == main_domain(memory, "soup garlic")
    with memory.services.database.read() as connection:
        assert list(read_rules(connection, head(memory).owner)) == ["risotto"]


def test_a_rule_that_stops_being_right_decays_and_gives_way():
    table = {}
    for _ in range(6):
        rules.learn(table, ["bank"], ["bank"], [1])
    rules.learn(table, ["bank"], ["bank"], [2, 1])
    assert rules.hardened(table) == {"bank": 1}
    seen = []
    for _ in range(10):
        rules.learn(table, ["bank"], ["bank"], [2])
        seen.append(rules.hardened(table).get("bank"))
    assert list(dict.fromkeys(seen)) == [1, None, 2]


def test_the_table_knows_declared_keywords(open_memory, fill, register_router):
    register_router("table", "triaxis.domains.routers:TableRouter")
    memory = open_memory(router="table", declared_domains={"Finance": "mortgage savings taxes Barclays"})
    fill(memory, *TOPICS)
    assert main_domain(memory, "Any news from Barclays?").label == "Finance"
    assert memory.recall("mortgage", user_id="ana").hits[0].why["routed"] > 0


def test_the_llm_router_sees_only_labels_that_pass_the_filter(memory, folder, fill, register_router):
    register_router("llm", "triaxis.domains.routers:LlmRouter")
    fill(memory, "cooking", "money", agent_id="home")
    fill(memory, "guitar", agent_id="band")
    money, seen = main_domain(memory, "mortgage taxes").id, []

    def llm(instructions, data):
        seen.append(json.loads(data))
        return json.dumps({"domains": ["invented", money]})

    def recall(**settings):
        with Memory(folder, embedder=HashingEmbedder(), llm=llm, settings={"worker": False} | settings) as routed:
            return routed.recall("What do I owe?", user_id="ana", where={"agent_id": "home"})

    recall()
    assert seen == []
    assert recall(router="llm").activation.domains[0] == money
    assert [len(asked["topics"]) for asked in seen] == [2]


class Broken(Router):
    def scores(self, search, domains):
        return np.full(len(domains.rows), np.nan)


@pytest.mark.parametrize(
    ("name", "cause"), [("broken", "finite score"), ("llm", "needs an LLM"), ("typo", "No plugin")]
)
def test_a_router_that_fails_leaves_a_full_search_and_says_so(open_memory, fill, register_router, name, cause):
    register_router("broken", f"{__name__}:Broken")
    register_router("llm", "triaxis.domains.routers:LlmRouter")
    memory = open_memory(router=name, sparse_scan_from=0)
    fill(memory, "cooking", "money")
    found = memory.recall("soup", user_id="ana")
    assert "soup" in found.hits[0].text.lower()
    assert found.activation.fraction == 1
    assert cause in found.degraded["routing"]
