"""What is believed depends on what was said and when, never on how it arrived."""

from datetime import timedelta
from itertools import product
from uuid import uuid4

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.knowledge.telling import tell
from triaxis.facts import Revision, read_statements, revise
from triaxis.knowledge import weighing
from triaxis.knowledge.keys import keys_of

SAYINGS = [
    "I live in Ghent",
    "I moved to Porto",
    "I moved to Oslo in 2019",
    "I no longer live in Ghent",
    "I used to live in Porto",
    "I enjoy jogging",
    "I can't stand jogging now",
    "I go jogging every morning",
    "I quit jogging",
    "I use Vim",
    "I switched from Vim to Zed",
    "I work at Acme",
    "I left Acme",
    "Always use emojis",
    "Never use emojis",
    "I'm unemployed now",
    "I'm a nurse",
    "My name is Ana",
    "My name is Bea",
    "My favourite colour is red",
    "My favourite colour is blue",
    "I'm vegan",
    "I'm pescatarian now",
]
HISTORIES = st.sampled_from([SAYINGS, SAYINGS[:5], SAYINGS[5:9]]).flatmap(
    lambda sayings: st.lists(st.tuples(st.sampled_from(sayings), st.sampled_from([0, 0, 1, 3])), min_size=3, max_size=7)
)


def story(memory, user_id):
    facts = memory.facts(user_id=user_id, history=True)
    sources = {fact.id: sorted(fact.message_ids) for fact in facts}
    return sorted(
        (sources[fact.id], fact.text, str(fact.valid_from), str(fact.valid_to), sources.get(fact.superseded_by, []))
        for fact in facts
    )


@settings(max_examples=25)
@given(history=HISTORIES, data=st.data())
def test_the_order_of_arrival_does_not_matter(open_memory, clock, history, data):
    with open_memory(disabled=["embed", "appraise", "index_terms"]) as memory:
        in_order, shuffled = str(uuid4()), str(uuid4())
        turns = [
            ({"role": "user", "id": str(day), "content": text, "at": f"2025-01-0{day}"}, timedelta(life) or None)
            for day, (text, life) in enumerate(history, 1)
        ]
        for message, life in turns:
            memory.add(message, user_id=in_order, expires=life)
        memory.consolidate(user_id=in_order)
        for message, life in data.draw(st.permutations(turns)):
            tell(memory, message, user_id=shuffled, expires=life)
        for _ in range(3):
            assert story(memory, shuffled) == story(memory, in_order)
            clock.advance(days=2)


def test_keys_bring_together_every_pair_that_revision_relates():
    statements = [statement for saying in SAYINGS for statement in read_statements(saying)]
    related = [pair for pair in product(statements, repeat=2) if revise(*pair) is not Revision.INDEPENDENT]
    assert len(related) > len(statements) + 15
    for earlier, later in related:
        old, new = keys_of(None, earlier), keys_of(None, later)
        assert old.filed & new.earlier, (earlier, later)
        assert old.later & new.filed, (earlier, later)


def test_a_new_fact_is_compared_with_few_others(memory, monkeypatch):
    tell(memory, [text for n in range(150) for text in (f"I love dish{n}", f"I live in Town{n}", "I keep bees")])
    compared = []
    monkeypatch.setattr(weighing, "revise", lambda *pair: compared.append(pair) or revise(*pair))
    tell(memory, ["I love figs", "I moved to Porto", "I keep bees"])
    assert len(compared) == 2
