"""Explicit and implicit feedback, and reflections."""

from datetime import timedelta

import pytest

from tests.support import episodes, listed, texts
from triaxis import InvalidInputError, NotFoundError

NOTES = ["The spare key is under the blue pot", "The spare key is under the grey pot"]
QUERY = "Where is the spare key?"


def stock(memory):
    for index, note in enumerate(NOTES):
        memory.add(note, user_id="ana", session_id=f"old-{index}", wait=True)
    return memory


def recall(memory, query=QUERY, **options):
    return memory.recall(query, user_id="ana", **options)


def share(memory, hit):
    return next(each for each in episodes(memory, QUERY) if each.id == hit.id).why.get("feedback", 0)


def reflections(memory):
    return listed(memory, layer="procedural")


@pytest.mark.parametrize("cache_bytes", [2**26, 0])
@pytest.mark.parametrize(("outcome", "place"), [("helpful", 1), ("irrelevant", 0), ("harmful", 0)])
@pytest.mark.parametrize(("disabled", "learns"), [(["reflection"], True), (["feedback"], False)])
def test_feedback_reorders_rivals(open_memory, disabled, learns, outcome, place, cache_bytes):
    memory = stock(open_memory(disabled=disabled, cache_bytes=cache_bytes, vector_index=None))
    before = texts(episodes(memory, QUERY))
    for _ in range(3):
        found = recall(memory)
        judged = next(hit for hit in found.hits if hit.text == before[place])
        memory.feedback(found.id, outcome, user_id="ana", hit_ids=[judged.id])
    assert texts(episodes(memory, QUERY)) == (before[::-1] if learns else before)


@pytest.mark.parametrize(("outcome", "bound"), [("helpful", 2.0), ("irrelevant", 0.5), ("harmful", 0.5)])
def test_weights_are_clamped(memory, outcome, bound):
    hit = recall(stock(memory)).hits[0]
    for _ in range(6):
        result = memory.feedback(recall(memory).id, outcome, user_id="ana", hit_ids=[hit.id])
    assert result.weights == {hit.id: bound}


async def test_a_verdict_counts_once_and_can_be_replaced(memory):
    found = recall(stock(memory))
    for outcome, weight in [("helpful", 1.3), ("helpful", 1.3), ("harmful", 0.5), ("helpful", 1.3)]:
        assert set((await memory.afeedback(found.id, outcome, user_id="ana")).weights.values()) == {weight}
    assert [row.superseded for row in reflections(memory)] == [True]
    assert "did harm" not in recall(memory).context()


def test_a_verdict_on_a_fact_holds_for_the_episode_that_it_came_from(memory):
    memory.add("I love steak restaurants", user_id="ana", wait=True)
    memory.feedback(recall(memory, "steak restaurants").id, "harmful", user_id="ana")
    assert [hit.layer for hit in recall(memory, "steak restaurants").hits if hit.relevant] == ["procedural"]


def test_praise_does_not_carry_a_memory_into_unrelated_recalls(memory):
    memory.feedback(recall(stock(memory)).id, "helpful", user_id="ana")
    hits = recall(memory, "violin lessons").hits
    assert hits
    assert not any("feedback" in hit.why for hit in hits)


def test_bad_arguments_are_named_and_change_nothing(memory):
    found = recall(stock(memory))
    memory.add("hello", user_id="ben")
    for user in ("ben", "nobody"):
        with pytest.raises(NotFoundError, match="no recall"):
            memory.feedback(found.id, "harmful", user_id=user)
    for outcome, hit_ids, cause in [
        ("great", None, "outcome"),
        ([], None, "outcome"),
        ("harmful", found.hits[0].id, "hit_ids"),
        ("harmful", [found.hits[0].id, "other"], r"hit_ids\[1\]"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            memory.feedback(found.id, outcome, user_id="ana", hit_ids=hit_ids)
    assert recall(memory).hits == found.hits


@pytest.mark.parametrize(("disabled", "reflects"), [([], True), (["reflection"], False)])
def test_a_reflection_comes_back_on_similar_queries_only(open_memory, disabled, reflects):
    memory = open_memory(embedder=None, disabled=disabled)
    steak = "The steak restaurant on Mill Lane was a great place for dinner"
    memory.add([steak, "The tram to the airport leaves hourly"], user_id="ana", wait=True)
    memory.feedback(recall(memory, "Recommend a restaurant for dinner").id, "harmful", user_id="ana")
    memory.consolidate()

    context = recall(memory, "Which restaurant should we pick for dinner tonight?").context()
    assert ("inferred, not said by user] “Recommend a restaurant for dinner”" in context) is reflects
    assert (steak not in context) is reflects
    assert "did harm" not in recall(memory, "When does the airport tram leave?").context()
    assert steak in recall(memory, "What is on Mill Lane?").context()


def test_reflections_are_deduplicated_and_capped_per_day(open_memory, clock):
    memory = stock(open_memory(reflections_per_day=2))

    def reflect(query):
        return memory.feedback(recall(memory, query).id, "irrelevant", user_id="ana").reflection_id

    assert reflect("spare key") == reflect("The spare keys?") is not None
    assert reflect("blue pot")
    assert reflect("grey pot") is None
    clock.advance(days=1)
    assert reflect("grey pot")
    assert [(row.origin, row.depth) for row in reflections(memory)] == [("derived", 1)] * 3


def test_a_reflection_inherits_scope_and_expiry(memory, clock):
    memory.add(NOTES[0], user_id="ana", agent_id="house", expires=timedelta(days=1), wait=True)
    memory.feedback(recall(memory).id, "irrelevant", user_id="ana")
    assert [row.agent_id for row in reflections(memory)] == ["house"]
    clock.advance(days=2)
    assert not recall(memory).hits


def turn(memory, text):
    found = recall(memory, text, session_id="chat", where={"session_id": ["old-0", "old-1"]})
    memory.add([text, {"role": "assistant", "content": "Here you are."}], user_id="ana", session_id="chat", wait=True)
    return found


@pytest.mark.parametrize(
    ("reply", "sign"),
    [
        ("Thanks, that helps", 1),
        ("Is that spare key made of brass?", 1),
        ("No, that's wrong", -1),
        ("不对，你记错了", -1),
        ("No problem. Book a violin lesson", 0),
    ],
)
@pytest.mark.parametrize(("disabled", "learns"), [([], 1), (["implicit_feedback"], 0)])
def test_the_next_message_is_feedback(open_memory, disabled, learns, reply, sign):
    memory = stock(open_memory(disabled=disabled))
    hit = turn(memory, QUERY).hits[0]
    assert share(memory, hit) == 0
    turn(memory, reply)
    assert (share(memory, hit) > 0) - (share(memory, hit) < 0) == sign * learns


def test_a_reply_in_another_session_or_much_later_is_no_feedback(memory, clock):
    hit = turn(stock(memory), QUERY).hits[0]
    memory.add("No, that's wrong", user_id="ana", session_id="other", wait=True)
    clock.advance(hours=5)
    memory.add("No, that's wrong", user_id="ana", session_id="chat", wait=True)
    assert share(memory, hit) == 0


def test_an_echo_earns_less_than_one_explicit_verdict(memory):
    hit = recall(stock(memory)).hits[0]
    for index in range(20):
        turn(memory, f"Thanks, and the spare key under pot {index}?")
    found = recall(memory, where={"session_id": ["old-0", "old-1"]})
    assert memory.feedback(found.id, "helpful", user_id="ana").weights[hit.id] == pytest.approx(1.2 + 0.3)
    assert memory.get(hit.id, user_id="ana").confidence == hit.confidence
