"""Recall follows the current fact."""

import pytest

from tests.knowledge.telling import tell
from tests.support import texts

GHENT, PORTO = "I live in Ghent", "I moved to Porto"


def moved(memory, old=GHENT):
    tell(memory, PORTO, "2025-06-01")
    tell(memory, [old, "The soup needs salt", "Where do penguins live?"], "2025-01-10")


@pytest.mark.parametrize("query", ["Where do I live?", "Is it raining in Ghent, where I live?"])
def test_the_current_fact_outranks_the_old_one(either, query):
    moved(either)
    found = either.recall(query, user_id="ana")
    assert (found.hits[0].text, found.hits[0].superseded, found.hits[0].relevant) == (PORTO, False, True)
    assert [hit.superseded for hit in found.hits if hit.text == GHENT] == [True]
    assert f"superseded] {GHENT}" in found.context()
    assert found.hits[0].score == pytest.approx(sum(found.hits[0].why.values()))


def test_that_is_the_doing_of_facts(open_memory):
    memory = open_memory(disabled=["facts"])
    moved(memory)
    assert memory.recall("Is it raining in Ghent, where I live?", user_id="ana").hits[0].text == GHENT


def test_before_and_as_of_reach_the_old_one(either):
    moved(either)
    first = either.recall("Where did I live before?", user_id="ana").hits[0]
    assert (first.text, first.superseded) == (GHENT, True)
    then = either.recall("Where do I live?", user_id="ana", as_of="2025-03-01")
    assert (then.hits[0].text, then.hits[0].superseded) == (GHENT, False)
    assert "Porto" not in then.context()


def test_a_successor_that_a_filter_hides_stays_hidden(either):
    tell(either, GHENT, "2025-01-10", agent_id="a")
    tell(either, PORTO, "2025-06-01", agent_id="b")
    found = either.recall("Where do I live? Ghent?", user_id="ana", where={"agent_id": "a"})
    assert (texts(found.hits), found.profile) == ([GHENT], [])


def test_what_still_holds_in_an_outdated_message_is_served_as_current(either):
    moved(either, f"{GHENT} and I keep bees")
    first = either.recall("bees", user_id="ana").hits[0]
    assert (first.text, first.superseded) == ("I keep bees", False)


def test_a_hit_keeps_the_rest_of_its_message_and_cites_it_alone(either):
    long = "I keep bees. The hives stand behind the old school, by the river."
    tell(either, [long, "I keep bees"])
    hits = either.recall("keep bees", user_id="ana").hits
    assert sorted((hit.text, len(hit.message_ids)) for hit in hits) == [("I keep bees", 1), (long, 1)]


def test_the_personal_layer_can_be_searched_alone(either):
    moved(either)
    hits = either.recall("Ghent", user_id="ana", where={"layer": "personal"}).hits
    assert [(hit.text, hit.layer, hit.superseded) for hit in hits] == [
        (PORTO, "personal", False),
        (GHENT, "personal", True),
    ]


@pytest.mark.parametrize(
    "query", ["帮我推荐一个组件库", "Which component library should we pick?", "Vue 有什么好的表格插件"]
)
def test_a_team_that_moved_to_react_gets_react_first(real_memory, query):
    tell(real_memory, ["我们团队最喜欢用 Vue", "今天午饭吃了面条"], "2025-01-10")
    tell(real_memory, "我们已经全面转向 React", "2025-06-01")
    found = real_memory.recall(query, user_id="ana")
    assert "React" in found.hits[0].text
    assert "React" in found.context()
