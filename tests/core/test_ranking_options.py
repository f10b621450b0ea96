"""Reciprocal rank fusion, pseudo-relevance feedback and the reranker hook."""

import pytest

from tests.support import episodes, texts

SAID = ["Figs ripen in the greenhouse", "The greenhouse needs a heater", "The bus was late", "Taxes are due"]


@pytest.fixture(autouse=True)
def stored(memory):
    memory.add([{"role": "user", "content": text, "session_id": text} for text in SAID], user_id="ana")


@pytest.mark.parametrize("fusion", ["learned", "rrf"])
def test_hits_are_ordered_and_their_shares_add_up(open_memory, fusion):
    hits = episodes(open_memory(fusion=fusion), "figs ripen")
    assert hits[0].text == SAID[0]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert [sum(hit.why.values()) for hit in hits] == pytest.approx([hit.score for hit in hits])


def test_rrf_gives_each_channels_first_place_the_same_share(open_memory):
    why = episodes(open_memory(fusion="rrf"), "figs ripen")[0].why
    assert why["vector"] == why["keyword"]


@pytest.mark.parametrize("cache_bytes", [0, 2**24])
def test_feedback_finds_what_shares_words_with_the_best_hit(open_memory, cache_bytes):
    def keyword_share(feedback):
        memory = open_memory(pseudo_relevance_feedback=feedback, cache_bytes=cache_bytes, fusion="rrf")
        return next(hit.why.get("keyword", 0) for hit in episodes(memory, "figs") if hit.text == SAID[1])

    assert keyword_share(True) > keyword_share(False) == 0


def test_a_reranker_sees_past_the_limit_and_reorders(open_memory):
    first, second, *_ = texts(episodes(open_memory(), "greenhouse"))
    memory = open_memory(reranker=lambda query, found: [float(text == second) for text in found])
    [hit] = episodes(memory, "greenhouse", limit=1)
    assert hit.text == second != first
    assert hit.why["reranker"] > 0


@pytest.mark.parametrize("reranker", [lambda *_: 1 / 0, lambda *_: [1.0], lambda *_: [float("nan")] * 4])
def test_a_faulty_reranker_leaves_the_order_and_is_reported(open_memory, memory, reranker):
    found = open_memory(reranker=reranker).recall("figs", user_id="ana", limit=2)
    assert texts(found.hits) == texts(memory.recall("figs", user_id="ana", limit=2).hits)
    assert list(found.degraded) == ["reranker"]
