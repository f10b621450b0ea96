"""What is read from a message, with and without an LLM."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.graph.support import settle, tell, triples
from tests.support import HashingEmbedder
from triaxis import Memory
from triaxis.graph.meaning import canonical_keys
from triaxis.graph.store import SAME_AS, Claim


def everything(memory, user_id="ana"):
    names = ", ".join(entity.name for entity in memory.entities(user_id=user_id))
    return triples(memory, f"me, {names}", user_id, history=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I love jazz, green tea and chess.", ["user likes jazz", "user likes green tea", "user likes chess"]),
        ("I live in Porto and work at Acme Corp.", ["user lives_in Porto", "user works_at Acme Corp"]),
        ("I like tea and Ben likes coffee.", ["user likes tea", "Ben likes coffee"]),
        ("I hate playing tennis.", ["user dislikes tennis"]),
        ("I don’t like olives.", ["user dislikes olives"]),
        ("We migrated to CockroachDB.", ["user chose CockroachDB"]),
        ("My friend Tom bought a Prius.", ["user knows Tom", "Tom owns Prius"]),
        ("我姐姐叫林小雨。我姐姐喜欢火锅和寿司。", ["林小雨 likes 火锅", "林小雨 likes 寿司"]),
        ("I don't live in Rome.", []),
        ("I never visited Rome.", []),
        ("If I lived in Rome I'd love pasta.", []),
        ("Do I like olives?", []),
        ("She loves opera.", []),
        ("I shared my own journey.", []),
        ("I own a kayak.", ["user owns kayak"]),
        ('My boss said "I hate spreadsheets".', []),
        ("Summarise this e-mail: " + "The quarter went as expected. " * 80 + "I live in Oslo.", []),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_relations(memory, text, expected):
    tell(memory, text)
    assert {" ".join(triple) for triple in everything(memory)} == set(expected)


def test_an_assistants_words_name_entities_and_relate_none(memory):
    tell(memory, {"role": "assistant", "content": "I love pottery. Pottery helps insomnia."})
    assert memory.timeline("pottery", user_id="ana").events and not everything(memory)


def test_types_intent_and_sentiment(memory):
    tell(memory, "I met Ben Okafor in Lagos at Harbour University.", "I hate my awful laptop.", "Is hiking fun?")
    types = {entity.name: entity.type for entity in memory.entities(user_id="ana")}
    expected = {"Ben Okafor": "person", "Lagos": "place", "Harbour University": "organisation", "laptop": "product"}
    assert types.items() >= (expected | {"hiking": "activity"}).items()
    laptop, hiking = (memory.timeline(name, user_id="ana").events[0] for name in ("laptops", "hiking"))
    assert (laptop.intent, hiking.intent) == ("preference", "question") and laptop.sentiment < 0 < hiking.sentiment


def test_each_speaker_has_their_own_relatives_and_short_name(memory):
    said = [("Caroline", "Thanks, Mel! My brother likes rugby."), ("Melanie", "My brother likes opera.")]
    tell(memory, *({"role": "user", "name": name, "content": text} for name, text in said))
    assert triples(memory, "Caroline's brother", depth=1) >= {("Caroline's brother", "likes", "rugby")}
    assert len(memory.timeline("Melanie's brother", user_id="ana").events) == 1
    assert memory.timeline("Mel", user_id="ana").entity.name == "Melanie"


def test_an_application_extends_the_vocabulary(open_memory):
    memory = open_memory(entity_types={"drug": ["ibuprofen"]}, relation_types={"takes": ["take", "am on"]})
    tell(memory, "I am on ibuprofen.")
    assert triples(memory, relations=["takes"]) == {("user", "takes", "ibuprofen")}
    assert [entity.name for entity in memory.entities(user_id="ana", type="drug")] == ["ibuprofen"]


def test_a_reindex_changes_nothing_but_the_vectors(memory, open_memory):
    tell(memory, "I like tea.", "Tea helps insomnia.")
    before = memory.entities(user_id="ana")
    other = open_memory(embedder=HashingEmbedder(64, seed=1))
    (step,) = [step for step in other.reindex().steps if step.name == "perceive"]
    assert step.counts["names_embedded"] == 3 and other.entities(user_id="ana") == before


def open_with_llm(folder, reply):
    only_perception = {"worker": False, "drain_seconds": 0, "vector_index": None, "llm_attempts": 1}
    return Memory(folder, embedder=HashingEmbedder(), llm=lambda *_, **__: reply, settings=only_perception)


def test_an_llm_adds_what_the_text_bears_out(folder):
    def relation(predicate, thing, quote, confidence=0.9):
        return {"subject": "I", "predicate": predicate, "object": thing, "quote": quote, "confidence": confidence}

    said = {
        "index": 0,
        "entities": [{"name": name, "type": "activity"} for name in ("Bouldering", "sailboat", "golf", "darts")],
        "relations": [
            relation("likes", "Bouldering", "Bouldering is my happy place"),
            relation("owns", "sailboat", "my sailboat"),
            relation("does", "golf", "golf"),
            relation("likes", "darts", "darts", confidence=0.2),
            relation("made up", "darts", "darts"),
        ],
    }
    with open_with_llm(folder, json.dumps({"messages": [said, {"index": 7}]})) as memory:
        memory.add("Bouldering is my happy place. I never do golf. There were darts.", user_id="ana")
        memory.consolidate()
        assert everything(memory) == {("user", "likes", "Bouldering")}
        assert memory.timeline("sailboat", user_id="ana").entity is None


def test_the_rules_take_over_from_a_failing_llm(folder):
    with open_with_llm(folder, '{"messages": [') as memory:
        memory.add("I like tea.", user_id="ana")
        (step,) = [step for step in memory.consolidate().steps if step.name == "perceive"]
        assert step.counts["read_by_rules_alone"] == 1 and everything(memory) == {("user", "likes", "tea")}


PIECES = [
    "I",
    "my",
    "sister",
    "Mel",
    "like",
    "and",
    "of",
    "tea",
    "(",
    ",",
    "'s",
    "/",
    "我",
    "喜欢",
    "。",
    "C++",
    "Ⅷ",
    "™",
]


@settings(max_examples=30)
@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), min_size=1, max_size=14), min_size=1, max_size=6),
    st.uuids(),
)
def test_any_text_can_be_perceived_and_asked_about(memory, messages, user):
    texts = [f"{' '.join(words)}." for words in messages]
    memory.add(texts, user_id=str(user))
    settle(memory)
    found = memory.subgraph(" ".join(texts), user_id=str(user), history=True)
    assert {end for edge in found.edges for end in (edge.subject, edge.object)} == {e.name for e in found.entities}
    assert not memory.recall(texts[0], user_id=str(user)).degraded


@given(st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from("abcde"))))
def test_an_alias_never_stands_for_another_alias(pairs):
    resolved = canonical_keys(Claim(1, alias, SAME_AS, name, 1.0) for alias, name in pairs)
    assert resolved.keys().isdisjoint(resolved.values())
