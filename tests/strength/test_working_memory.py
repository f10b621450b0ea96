"""A session's focus completes the queries that lean on it, and leaves the others alone."""

from datetime import timedelta

import pytest

PAST = {
    "Lisbon": "Lisbon wore me out with all those hills",
    "Kyoto": "My cousin Hana has a spare room in Kyoto",
    "Oslo": "Oslo was far too expensive last winter",
    "other": "The second drawer of my desk is stuck",
}
PAST_TEXTS = tuple(PAST.values())
LISTS = [
    "Three ideas:\n1. **Lisbon** – sunny and cheap.\n2. **Kyoto** – calm in autumn.\n3. **Oslo** – fjords.",
    "Three ideas:\n- Lisbon\n- Kyoto\n- Oslo",
    "You have 3 options: 1) Lisbon 2) Kyoto 3) Oslo",
    "Sure, happy to help. Well, you could try Lisbon, Kyoto or Oslo.",
]


def chat(memory, question, answer, past=PAST_TEXTS, **options):
    for index, text in enumerate(past):
        memory.add(text, user_id="ana", session_id=f"old-{index}")
    memory.add([question, {"role": "assistant", "content": answer}], user_id="ana", session_id="now", **options)
    return memory


def best(memory, query, **options):
    hits = memory.recall(query, user_id="ana", session_id="now", **options).hits
    return next(hit.text for hit in hits if hit.session_id != "now")


@pytest.mark.parametrize("cache_bytes", [2**26, 0])
@pytest.mark.parametrize(("disabled", "follows"), [([], True), (["working_memory"], False)])
def test_the_second_one(open_memory, disabled, follows, cache_bytes):
    memory = open_memory(embedder=None, disabled=disabled, cache_bytes=cache_bytes, vector_index=None)
    chat(memory, "Where could I go on holiday?", LISTS[0])
    assert (best(memory, "what about the second one?") == PAST["Kyoto"]) is follows
    assert (PAST["Kyoto"] in memory.recall("And the second?", user_id="ana", session_id="now").context()) is follows


@pytest.mark.parametrize("answer", LISTS)
def test_lists_and_places_come_in_many_forms(real_memory, answer):
    chat(real_memory, "Where could I go on holiday?", answer)
    for query, city in [
        ("Tell me more about the first one", "Lisbon"),
        ("option 2 please", "Kyoto"),
        ("Is the second city any good?", "Kyoto"),
        ("and the last one?", "Oslo"),
    ]:
        real_memory.add(query, user_id="ana", session_id="now")
        assert best(real_memory, query) == PAST[city], query


@pytest.mark.parametrize("answer", ["可以考虑：1. 成都 2. 杭州 3. 青岛", "我推荐成都、杭州和青岛。"])
def test_chinese(real_memory, answer):
    past = ["成都的火锅太辣了", "我表姐住在杭州", "青岛的海风很大", "第二个抽屉坏了"]
    assert best(chat(real_memory, "假期去哪里玩？", answer, past), "第二个怎么样？") == past[1]


def test_a_pronoun_takes_the_last_subject(real_memory):
    past = ["Hana works as a vet", "Marta works as a pilot", "Jo works as a baker"]
    chat(real_memory, "I'm having dinner with Marta", "Enjoy the evening!", past)
    real_memory.add("Thanks!", user_id="ana", session_id="now")
    assert best(real_memory, "Where does she work?") == past[1]


@pytest.mark.parametrize(
    "query",
    [
        "Which drawer of my desk is stuck?",
        "When was the first time I saw Oslo?",
        "What was the last book I read?",
        "Who is my cousin and where is she?",
        "Where did Hana hide her key?",
        "Is it raining in Lisbon?",
        "What about the stuck drawer in the desk in the upstairs office?",
        "我的第二个孩子叫什么名字，在哪个学校上学？",
    ],
)
def test_a_self_contained_query_is_left_alone(open_memory, query):
    memory = open_memory(disabled=["domain_focus"])
    chat(memory, "Where could I go on holiday?", LISTS[0], wait=True)
    assert memory.recall(query, user_id="ana", session_id="now").hits == memory.recall(query, user_id="ana").hits


def test_turns_that_the_recall_may_not_see_give_no_focus(real_memory, clock):
    clock.advance(days=-1)
    chat(real_memory, "Hello", "Hello")
    earlier = clock.now
    clock.advance(days=1)
    chat(real_memory, "Where could I go?", LISTS[0], past=(), expires=timedelta(hours=1))
    query = "what about the second one?"

    def names_kyoto(**options):
        hits = real_memory.recall(query, user_id="ana", session_id="now", **options).hits
        return next(hit for hit in hits if hit.text == PAST["Kyoto"]).relevant

    assert names_kyoto()
    assert not names_kyoto(as_of=earlier)
    assert not names_kyoto(where={"role": "user"})
    clock.advance(hours=2)
    assert not names_kyoto()
