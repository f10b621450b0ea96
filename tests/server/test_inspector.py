"""The core's views for the inspector."""

from datetime import timedelta
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import texts
from triaxis.front.inspection import Inspector
from triaxis.inspection.plane import on_plane

STATEMENTS = ["I live in Ghent.", "I moved to Porto.", "I like tea.", "I love tea.", "I hate tea.", "I speak Tamil."]
USERS = (f"user-{number}" for number in count())


@pytest.fixture
def inspector(memory):
    return Inspector(memory, user_id="ana")


def all_facts(inspector, **options):
    pages = [inspector.facts(**options)]
    while pages[-1].cursor:
        pages.append(inspector.facts(**options, cursor=pages[-1].cursor))
    return [entry.fact for page in pages for entry in page.items]


@settings(max_examples=12)
@given(
    said=st.lists(st.tuples(st.sampled_from(STATEMENTS), st.integers(1, 90), st.booleans()), max_size=8),
    limit=st.integers(1, 3),
    history=st.booleans(),
)
def test_pages_add_up_to_the_facts(memory, clock, said, limit, history):
    user = next(USERS)
    for text, age, expires in said:
        memory.add(text, user_id=user, at=clock() - timedelta(days=age), expires=timedelta(days=1) if expires else None)
    memory.consolidate(user_id=user)
    clock.advance(days=2)
    inspector, expected = Inspector(memory, user_id=user), memory.facts(user_id=user, history=history)
    for search in ("", "TEA"):
        found = all_facts(inspector, search=search, limit=limit, history=history)
        matching = [fact for fact in expected if search.lower() in fact.text]
        assert sorted(found, key=lambda fact: fact.id) == sorted(matching, key=lambda fact: fact.id)


def test_facts_come_with_their_history(memory, inspector):
    memory.add("I live in Ghent.", user_id="ana", at="2025-01-05")
    memory.add("I moved to Évora.", user_id="ana", at="2025-05-05", wait=True)
    new, old = inspector.facts(history=True).items
    assert (texts(new.replaced), new.successor) == (["I live in Ghent"], None)
    assert (old.replaced, old.successor.id) == ([], new.fact.id)
    assert [entry.fact.id for entry in inspector.facts(search="home ÉVORA").items] == [new.fact.id]
    assert inspector.facts(search="%").items == []


def test_sources_follow_lineage_where_ids_repeat(memory, inspector):
    for session, text in [("a", "I like tea. It calms me."), ("b", "I love tea."), ("c", "Nice weather.")]:
        memory.add({"role": "user", "content": text, "id": "1"}, user_id="ana", session_id=session, wait=True)
    [entry] = inspector.facts(search="tea").items
    assert texts(inspector.sources(entry.fact.id)) == ["I like tea. It calms me.", "I love tea."]


def test_all_conflicts_are_listed(memory, inspector):
    memory.add([f"My birthday is on {day} May." for day in (4, 5, 6, 7)], user_id="ana", wait=True)
    assert len(inspector.conflicts()) == 6 > len(memory.recall("birthday", user_id="ana").conflicts)


def test_predictions_are_those_in_force(memory, inspector, clock):
    memory.add(["When I'm stressed I go running.", "I'm flying to Oslo on Friday."], user_id="ana", wait=True)
    assert {each.basis for each in inspector.predictions()} == {"statement", "plan"}
    clock.advance(days=30)
    assert inspector.predictions() == memory.predict("I'm stressed", user_id="ana")


def test_the_queue_empties(memory, inspector):
    memory.add(["I keep bees.", "I sail."], user_id="ana")
    assert inspector.queue().steps["embed"] == 2
    memory.consolidate()
    assert set(inspector.queue().steps.values()) == {0}


def test_the_queue_says_why_it_is_stuck(open_memory):
    def broken(texts):
        raise ConnectionError

    memory = open_memory(embedder=broken)
    memory.add("I keep bees.", user_id="ana", wait=True)
    queue = Inspector(memory, user_id="ana").queue()
    assert queue.steps["embed"] > 0
    assert queue.attempts > 0
    assert "embed" in queue.error


def test_domains_have_places_and_members(memory, inspector):
    topics = ["bread dough oven flour yeast crust", "guitar chord string fret amplifier riff"]
    memory.add([f"{topic} {number}" for topic in topics for number in range(30)], user_id="ana", wait=True)
    first, second = inspector.domain_map()
    assert {first.x, second.x} == {-1, 1}
    members = texts(inspector.members(first.id, limit=3))
    assert len(members) == 3
    assert all(first.label.split(", ")[0] in text for text in members)


def test_the_plane_keeps_similar_vectors_close():
    a, near, far, _ = np.array(on_plane([*np.array([[1, 0, 0], [1, 0.1, 0], [0, 0, 1], [0, 1, 0]])]))
    assert np.linalg.norm(a - near) < np.linalg.norm(a - far) / 4
    assert on_plane([]) == []
    assert on_plane([np.ones(3), np.ones(3)]) == on_plane([np.zeros(0), np.zeros(0)]) == [(0, 0), (0, 0)]


def test_what_has_expired_is_in_no_view(memory, inspector, clock):
    said = ["I live in Ghent.", "When I'm stressed I go running.", "My birthday is 4 May.", "My birthday is 5 May."]
    said += [f"bread dough oven flour yeast crust {number}" for number in range(60)]
    memory.add(said, user_id="ana", expires=timedelta(days=1), wait=True)
    fact, domain = inspector.facts().items[0].fact, inspector.domain_map()[0]

    def views():
        listed = [inspector.conflicts(), inspector.predictions(), inspector.mentioned(), inspector.domain_map()]
        return [*listed, inspector.facts(history=True).items, inspector.sources(fact.id), inspector.members(domain.id)]

    assert all(views())
    clock.advance(days=2)
    assert not any(views())
