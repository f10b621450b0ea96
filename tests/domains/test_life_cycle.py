"""Domains emerge, keep their ids, sleep and wake."""

import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.domains.topics import TOPICS, head, main_domain
from tests.support import HashingEmbedder, listed, run_python
from triaxis import ConfigurationError
from triaxis.arrays import unit
from triaxis.domains.atlas import Atlas
from triaxis.domains.life_cycle import LifeCycle
from triaxis.ledger import domains as ledger
from triaxis.ledger.memories import read_memories
from triaxis.ledger.vectors import read_vectors
from triaxis_eval.domains import simulated_year


def test_topics_become_domains_with_readable_labels(real_memory, fill):
    fill(real_memory, "cooking", "money", "guitar")
    domains = real_memory.domains(user_id="ana")
    assert [domain.size for domain in domains] == [12, 12, 12]
    money = main_domain(real_memory, "How are my finances?")
    assert len(words := money.label.split(", ")) == 3
    assert all(word in "mortgage savings interest taxes pension invoice budget loan" for word in words)
    assert asyncio.run(real_memory.adomains(user_id="ana")) == domains
    assert real_memory.domains(user_id="ben") == []


def test_records_and_hits_carry_their_memberships(memory, fill):
    fill(memory, "cooking", "money", "guitar")
    memory.add("soup garlic onions mortgage savings taxes", user_id="ana")
    memory.consolidate()
    both = listed(memory)[-1]
    assert both.domains.keys() == {main_domain(memory, query).id for query in ("soup garlic", "mortgage taxes")}
    assert sum(both.domains.values()) == pytest.approx(1, abs=0.01)
    assert memory.recall(both.text, user_id="ana").hits[0].domains == both.domains


def test_a_simulated_year_shows_every_event_and_then_holds_steady():
    figures = simulated_year()
    assert all(figures[event] for event in ("born", "split", "merged", "dormant", "woke")), figures
    assert figures["moved_most"] < 0.02


def test_ids_outlast_growth_and_a_change_of_embedder(open_memory, fill):
    memory = open_memory()
    fill(memory, "cooking", "money", each=8)
    cooking = main_domain(memory, "soup garlic").id
    assert fill(memory, "cooking", "guitar", each=8)["born"] == 1
    ids = {domain.id for domain in memory.domains(user_id="ana")}
    memory.close()

    memory = open_memory(embedder=HashingEmbedder(size=200, seed=1))
    assert memory.reindex().ok
    assert {domain.id for domain in memory.domains(user_id="ana")} == ids
    assert main_domain(memory, "soup garlic").id == cooking


def test_a_few_new_memories_are_placed_without_a_review(memory, fill):
    fill(memory, *TOPICS)
    assert not fill(memory, "guitar", each=2).get("reviews")
    assert main_domain(memory, "guitar chords").size == 14


def test_an_unused_domain_ranks_lower_until_it_is_used_again(memory, fill, clock):
    fill(memory, *TOPICS[:3], each=6)
    clock.advance(days=120)
    assert fill(memory, "cooking", "money", each=1)["dormant"] == 1
    assert main_domain(memory, "tulips compost").state == "dormant"
    best = memory.recall("tulips compost", user_id="ana").hits[0]
    assert best.relevant
    assert best.why["dormant"] < 0
    memory.consolidate()
    assert memory.domains(user_id="ana")[-1].state == "dormant", "two uses are not enough"
    memory.recall("tulips compost", user_id="ana")
    memory.consolidate()
    assert "dormant" not in memory.recall("tulips compost", user_id="ana").hits[0].why


def test_neither_an_absence_nor_a_future_date_sends_domains_to_sleep(memory, fill, clock):
    fill(memory, *TOPICS[:3])
    fill(memory, "cooking", each=1, at="2040-01-01")
    clock.advance(days=400)
    memory.consolidate()
    assert {domain.state for domain in memory.domains(user_id="ana")} == {"active"}


def test_declared_domains_take_what_fits_them_and_leave_the_rest(open_memory, fill):
    memory = open_memory(embedder=None, declared_domains={"Finance": "loans, tax and saving", "Law": "courts"})
    fill(memory, "money", "guitar")
    found = [(domain.label if domain.declared else None, domain.size) for domain in memory.domains(user_id="ana")]
    assert found == [("Finance", 12), (None, 12), ("Law", 0)]
    with pytest.raises(ConfigurationError, match="declared_domains"):
        open_memory(declared_domains={" ": "nothing"})


def test_labels_and_sizes_leave_out_what_has_expired(memory, fill, clock):
    fill(memory, "cooking", "money", each=5)
    memory.add([f"asthma inhaler wheezing {n}" for n in range(6)], user_id="ana", expires="2025-07-01")
    memory.consolidate()
    assert "asthma" in str(memory.domains(user_id="ana"))
    clock.advance(days=30)
    assert "asthma" not in str(memory.domains(user_id="ana"))
    assert [domain.size for domain in memory.domains(user_id="ana")] == [5, 5]


def test_erasure_leaves_no_place_centroid_or_rule(memory, fill):
    fill(memory, "cooking", "money", each=6)
    owner = head(memory).owner
    with memory.services.database.write() as connection:
        numbers = [row.number for row in read_memories(connection, owner) if row.kind == "passage"]
        ledger.write_rules(connection, owner, {}, {"soup": ledger.Rule(1, 0.9)})
        ledger.erase(connection, owner, numbers[:9])
        [left] = ledger.read_domains(connection, owner)
        np.testing.assert_allclose(left.centroid, read_vectors(connection, owner, numbers[9:])[1].mean(0), atol=1e-6)
        assert sorted(ledger.read_placements(connection, owner).numbers) == numbers[9:]
        assert ledger.read_rules(connection, owner) == {}
        ledger.erase(connection, owner, numbers[9:])
        assert ledger.read_domains(connection, owner) == []
        assert ledger.read_review(connection, owner) is None


def test_a_short_script_imports_no_clustering_library(folder):
    code = """if True:
        import sys
        from tests.support import HashingEmbedder
        from triaxis import Memory
        with Memory(sys.argv[1], embedder=HashingEmbedder(), settings={"vector_index": None}) as memory:
            memory.add([f"soup number {n}" for n in range(20)], user_id="ana")
            memory.recall("soup", user_id="ana")
        print("scipy.cluster" in sys.modules)
    """
    assert run_python(code, folder) == "False"


@given(st.integers(0, 1000), st.integers(1, 120), st.integers(1, 6), st.sampled_from([0, 0.3, 3]), st.booleans())
def test_any_vectors_get_sound_places(seed, size, topics, noise, crowded):
    chance = np.random.default_rng(seed)
    vectors = chance.normal(size=(topics, 32))[chance.integers(topics, size=size)]
    vectors = unit(unit(vectors + noise * chance.normal(size=(size, 32))) + crowded * 0.3).astype(np.float32)
    homes = np.zeros(size, np.intp)
    atlas = LifeCycle(vectors, homes, total=size, floor=0.74 * crowded).run({})
    placed = atlas.place(np.arange(size), vectors, homes)
    assert np.isfinite(atlas.centroids).all()
    for domains, affinities in zip(placed.domains, placed.affinities, strict=True):
        held = domains[domains != ledger.NOWHERE].tolist()
        assert held == domains[: len(held)].tolist()
        assert len(set(held)) == len(held)
        assert list(affinities) == sorted(affinities, reverse=True)


def test_a_memory_stays_home_unless_another_domain_is_clearly_nearer():
    atlas = Atlas([1, 2], np.eye(2), 0.0)
    vectors = unit(np.array([[1, 1.05], [1, 1.5]]))
    assert atlas.place(np.arange(2), vectors, np.array([1, 1])).domains[:, 0].tolist() == [1, 2]
