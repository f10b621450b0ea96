"""The graph channel, and the walk that it rests on."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.graph.support import tell
from triaxis.graph.pagerank import RESTART, personalised_pagerank
from triaxis.ledger.owners import find_head
from triaxis.model.times import to_micros
from triaxis.model.where import Where
from triaxis.recall.recaller import Recaller
from triaxis.recall.request import Request

THINGS = ["kettle", "ladder", "stapler", "carpet", "invoice", "lantern", "walnut", "bridge"]
FILLER = [f"The {thing} is there." for thing in THINGS]


def by_text(memory, query, feature, where=None):
    """Return one of the channel's features for each shortlisted passage, or `None` if it stepped aside."""
    services = memory.services
    with services.database.read() as connection:
        head = find_head(connection, "ana")
    request = Request(query, 10, services.clock(), to_micros(services.clock()), where=where)
    with Recaller(services, head, request).evidence() as evidence:
        if "graph" not in evidence.features:
            return None
        rows = [evidence.search.memories.memories[row] for row in evidence.shortlist.rows]
        values = evidence.features["graph"][feature]
        return {row.text: value for row, value in zip(rows, values, strict=True) if row.kind == "passage"}


def test_a_query_is_linked_to_entities_by_meaning(real_memory):
    tell(real_memory, *FILLER, "After the invoice and the carpet it was kickboxing, then the ladder.")
    closeness = by_text(real_memory, "Which martial arts have I done?", "other_words")
    assert "kickboxing" in max(closeness, key=closeness.get)


@pytest.mark.parametrize("cache_bytes", [0, 2**24])
def test_the_walk_reaches_a_memory_that_shares_no_word_with_the_query(open_memory, cache_bytes):
    memory = open_memory(cache_bytes=cache_bytes, vector_index=None)
    tell(memory, "Mel adores kayaks.", session_id="one", agent_id="private")
    tell(memory, *[f"What about {text.lower()} Number {n}." for n in range(25) for text in FILLER], session_id="two")
    assert not by_text(memory, "What about my sister?", "rank").get("Mel adores kayaks.")
    tell(memory, "My sister Melanie is here.", session_id="three")
    assert by_text(memory, "What about my sister?", "rank")["Mel adores kayaks."] > 0
    assert "Mel adores kayaks." not in by_text(memory, "What about my sister?", "rank", Where(session_id="three"))


def test_the_channel_steps_aside_for_a_small_graph_or_when_disabled(memory, open_memory):
    tell(memory, "I like tea.")
    assert by_text(memory, "tea", "rank") is None
    tell(memory, *FILLER)
    assert by_text(memory, "tea", "rank")["I like tea."] > 0
    assert by_text(open_memory(disabled=["graph"]), "tea", "rank") is None


@settings(max_examples=40)
@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 4)), min_size=1), st.integers(0, 99))
def test_the_walk_converges_on_the_solution_of_the_pagerank_equations(mentions, seed):
    memory, entity = np.array(sorted(mentions)).T
    dice = np.random.default_rng(seed)
    rarity, seeds, counts = dice.uniform(0.1, 1, 5), dice.uniform(size=11), np.bincount(entity, minlength=5)
    moves = np.zeros((11, 11))
    moves[6 + entity, memory], moves[memory, 6 + entity] = rarity[entity], 1
    moves /= np.maximum(moves.sum(axis=0), 1e-12)
    exact = np.linalg.solve(np.eye(11) - (1 - RESTART) * moves, RESTART * seeds)
    ranks = personalised_pagerank(
        memory, entity, rarity=rarity, counts=counts, memory_seeds=seeds[:6], entity_seeds=seeds[6:], rounds=20
    )
    assert ranks == pytest.approx(exact[:6])
