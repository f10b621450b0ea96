"""Cold and painful memories: out of casual recall, and there when asked for."""

from datetime import timedelta

import numpy as np
import pytest

from triaxis.strength.retention import practice, retention, salience

SOUP = "I had lentil soup for lunch at the station"
CASUAL = "Suggest something warm and quick for lunch, maybe soup"
DIRECT = "What did I have for lunch at the station?"


def context(memory, query, **options):
    return memory.recall(query, user_id="ana", where={"layer": "episodic"}, **options).context()


@pytest.mark.parametrize("cache_bytes", [2**26, 0])
@pytest.mark.parametrize(("disabled", "fades"), [([], True), (["decay"], False)])
def test_a_faded_memory_leaves_casual_recall_and_is_found_when_asked_for(
    open_memory, clock, disabled, fades, cache_bytes
):
    memory = open_memory(embedder=None, disabled=disabled, cache_bytes=cache_bytes, vector_index=None)
    memory.add(SOUP, user_id="ana", wait=True)
    assert SOUP in context(memory, CASUAL)
    clock.advance(days=1000)
    assert (SOUP not in context(memory, CASUAL)) is fades
    assert ("cold" in memory.recall(CASUAL, user_id="ana").hits[0].why) is fades
    assert SOUP in context(memory, DIRECT)
    assert SOUP in context(memory, "lentil soup")


def test_now_and_as_of_anchor_decay(real_memory, clock):
    then = clock.now - timedelta(days=1000)
    real_memory.add(SOUP, user_id="ana", at=then, wait=True)
    assert SOUP not in context(real_memory, CASUAL)
    assert SOUP in context(real_memory, CASUAL, now=then + timedelta(days=1))
    assert SOUP in context(real_memory, CASUAL, as_of=then + timedelta(days=1))


def test_use_warms_a_cold_memory_and_a_passing_mention_does_not(real_memory, clock):
    real_memory.add(SOUP, user_id="ana", wait=True)
    clock.advance(days=1000)
    for query, warm in [(CASUAL, False), (DIRECT, True)]:
        context(real_memory, query)
        real_memory.consolidate()
        assert (SOUP in context(real_memory, CASUAL)) is warm


def test_what_matters_and_reference_knowledge_outlast_the_ordinary(real_memory, clock):
    allergy, recipe = "I am allergic to the lentils in soup", "Lentil soup for lunch keeps three days in a fridge"
    real_memory.add([SOUP, allergy, {"role": "document", "content": recipe}], user_id="ana", wait=True)
    clock.advance(days=1000)
    hits = {hit.text: hit for hit in real_memory.recall(CASUAL, user_id="ana").hits}
    assert "cold" in hits[SOUP].why
    assert [text for text, hit in hits.items() if "cold" in hit.why and hit.layer == "episodic"] == [SOUP]
    assert "cold" not in hits[recipe].why


def test_each_layers_rate_is_a_setting(open_memory, clock):
    memory = open_memory(embedder=None, stability_days={"episodic": 5000})
    memory.add([SOUP, {"role": "document", "content": "Soup is served at noon"}], user_id="ana", wait=True)
    clock.advance(days=1000)
    assert SOUP in context(memory, CASUAL)


def test_age_and_use_add_nothing_to_a_score(memory, clock):
    memory.add(["The kiln is in the shed", "The kiln needs a new shelf"], user_id="ana", wait=True)
    scores = set()
    for _ in range(20):
        scores.add(tuple((hit.id, hit.score) for hit in memory.recall("Where is the kiln?", user_id="ana").hits))
        memory.consolidate()
        clock.advance(days=30)
    assert len(scores) == 1


@pytest.mark.parametrize(("disabled", "tactful"), [([], True), (["tact"], False)])
def test_a_painful_memory_is_recalled_when_relevant_and_never_volunteered(open_memory, disabled, tactful):
    memory = open_memory(embedder=None, disabled=disabled)
    grief = "My brother died on a hiking trip in the Alps"
    memory.add(grief, user_id="ana", wait=True)
    assert ("died" not in memory.recall("Plan a summer hiking trip", user_id="ana").context()) is tactful
    assert grief in context(memory, "What happened to my brother?")
    assert grief in context(memory, "I feel so sad and lonely without my brother today")


def test_a_long_message_gives_its_relevant_part_without_its_painful_one(real_memory):
    grief = "My brother died on a hiking trip last summer. " + "We still have his boots by the door. " * 10
    plans = "Separately, the shop on Dock Road sells maps for hiking. " + "It opens at nine and shuts at five. " * 9
    real_memory.add(grief + plans, user_id="ana", wait=True)
    shown = context(real_memory, "Plan a summer hiking trip, with a shop for maps")
    assert "Dock Road" in shown
    assert "died" not in shown


def test_the_curve_is_slowed_by_importance_arousal_surprise_and_use():
    one = np.ones(1)

    def held(importance=0.3, intensity=0, surprise=0, uses=0, idle=30):
        stability = 30 * salience(importance * one, intensity * one, surprise * one)
        return retention(stability, uses * one, 60 * one, idle * one)[0]

    assert held() == pytest.approx(np.exp(-1))
    assert held(idle=-5) == 1
    assert min(held(importance=0.5), held(intensity=0.5), held(surprise=3), held(uses=1)) > held()
    assert held(uses=5) > held(uses=1)


def test_practice_is_close_to_act_rs_exact_sum():
    since = np.linspace(10, 200, 20)
    assert practice(np.array([20.0]), since[-1:], since[:1])[0] == pytest.approx(np.sum(since**-0.5), rel=0.06)
