import asyncio

import pytest
from sqlalchemy import select

from tests.support import HashingEmbedder
from triaxis.errors import InvalidInputError, NotFoundError
from triaxis.ledger.predictions import erase, read_episodes, read_predictions
from triaxis.ledger.schema.predictions import episodes, prediction_checks, prediction_servings
from triaxis.predictions import book

RULE = "When I'm stressed I go running."
RAN = "I was stressed, so I went for a run."
BATHED = "Work was overwhelming, so I took a bath."


@pytest.fixture
def tell(clock):
    """Add messages a day apart, and consolidate."""

    def tell(memory, *messages, user_id="ana", **options):
        for message in messages:
            clock.advance(days=1)
            message = {"role": "user", **(message if isinstance(message, dict) else {"content": message})}
            memory.add(message, user_id=user_id, **options)
        report = memory.consolidate(user_id=user_id)
        assert not [step.error for step in report.steps if step.error and "predict" in step.name]

    return tell


def served(memory, query="I'm so stressed today", **options):
    found = memory.recall(query, user_id="ana", **options)
    assert not found.degraded
    return found.predictions


def expected(predictions):
    return [prediction.expectation for prediction in predictions]


@pytest.mark.parametrize("cache_bytes", [0, 2**26])
def test_a_rule_is_served_as_an_inference_in_its_situation_only(open_memory, tell, cache_bytes):
    memory = open_memory(cache_bytes=cache_bytes, vector_index=None)
    tell(memory, {"content": RULE, "id": "m1"})
    [prediction] = served(memory)
    assert (prediction.situation, prediction.expectation) == ("I'm stressed", "I go running")
    assert prediction.message_ids == ["m1"]
    record = memory.get(prediction.id, user_id="ana")
    assert (record.tense, record.origin, record.layer) == ("prospective", "derived", "semantic")
    assert prediction.id not in [hit.id for hit in memory.recall(RULE, user_id="ana").hits]
    assert served(memory, "Which printer should I buy?") == served(memory, "I'm not stressed") == []
    assert memory.predict("stressed", user_id="ben") == []


def test_differently_worded_episodes_make_one_habit(real_memory, tell):
    tell(
        real_memory,
        "The build failed, so I reverted the last commit.",
        "I reverted my commit because our build broke.",
        "The nightly build crashed. I reverted the latest commit.",
    )
    [prediction] = served(real_memory, "the build is failing again")
    assert "reverted" in prediction.expectation
    assert len(prediction.message_ids) == 3


def test_chinese_needs_no_embedder_that_reads_it(real_memory, tell):
    tell(real_memory, "昨晚失眠，所以我看了会儿书。", "又睡不着，就读了几章小说")
    assert expected(served(real_memory, "翻来覆去，怎么办")) == ["我看了会儿书"]
    assert served(real_memory, "推荐一台打印机") == []


def test_confidence_moves_both_ways_and_surprise_revises(memory, tell, clock):
    tell(memory, RAN, RAN)
    [first] = served(memory)
    tell(memory, RAN, RAN)
    [confirmed], before = served(memory), clock.now
    tell(memory, BATHED)
    [doubted] = served(memory)
    assert first.confidence < confirmed.confidence > doubted.confidence
    assert [check.happened for check in doubted.checks] == [True, True, False]
    assert doubted.checks[-1].surprise == pytest.approx(confirmed.confidence)
    bath = next(item for item in memory.list(user_id="ana", where={"layer": "episodic"}).items if item.text == BATHED)
    assert bath.surprise >= confirmed.confidence

    tell(memory, BATHED, BATHED, BATHED)
    [revised] = served(memory)
    assert revised.expectation == "I took a bath"
    assert not set(revised.message_ids) & set(confirmed.message_ids)
    assert memory.get(first.id, user_id="ana").superseded
    [then] = served(memory, as_of=before)
    assert (then.id, then.confidence, len(then.checks)) == (first.id, pytest.approx(confirmed.confidence), 2)


def test_an_import_gives_what_a_conversation_does(memory, tell):
    story = [RAN, RAN, BATHED, RAN, RAN]
    tell(memory, *story, user_id="bulk")
    for message in story:
        tell(memory, message, user_id="live")
    bulk, live = (memory.predict("stressed", user_id=user)[0] for user in ("bulk", "live"))
    assert bulk.confidence == pytest.approx(live.confidence)
    assert memory.calibration(user_id="bulk") == memory.calibration(user_id="live")


def test_a_situation_and_its_response_may_be_in_two_messages(memory, clock):
    for _ in range(2):
        clock.advance(days=1)
        turns = [("user", "I'm so bored."), ("assistant", "Oh dear."), ("user", "I baked scones.")]
        memory.add([{"role": role, "content": text} for role, text in turns], user_id="ana", session_id="s")
    memory.consolidate()
    [prediction] = served(memory, "bored again")
    assert (prediction.expectation, len(prediction.message_ids)) == ("I baked scones", 4)


@pytest.mark.parametrize(("was_served", "checks"), [(True, [True]), (False, [])])
def test_a_deed_answers_a_served_prediction(memory, tell, clock, was_served, checks):
    tell(memory, RULE)
    clock.advance(days=1)
    if was_served:
        served(memory)
    clock.advance(hours=2)
    memory.add("I jogged to the pier.", user_id="ana", wait=True)
    assert [check.happened for check in served(memory)[0].checks] == checks


def test_reported_outcomes_move_confidence_and_fill_the_report(memory, tell):
    assert memory.calibration(user_id="ana").brier is None
    tell(memory, RULE)
    [prediction] = served(memory)
    confidences = []
    for happened in (True, False, False, False):
        confidences.append(memory.predict("stressed", user_id="ana")[0].confidence)
        memory.report_outcome(prediction.id, happened, user_id="ana")
        memory.consolidate()
    assert confidences[0] < confidences[1] > confidences[2] > confidences[3]
    assert served(memory) == []
    assert all(check.reported for check in memory.predict("stressed", user_id="ana")[0].checks)
    report = asyncio.run(memory.acalibration(user_id="ana"))
    assert (report.checks, report.hit_rate, sum(found.checks for found in report.bins)) == (4, 0.25, 4)
    assert report.brier == pytest.approx(((1 - confidences[0]) ** 2 + sum(c**2 for c in confidences[1:])) / 4)


def test_bad_reports_are_refused(memory, tell):
    tell(memory, RULE)
    tell(memory, "Hello", user_id="ben")
    [prediction] = served(memory)
    for user_id in ("ben", "nobody"):
        with pytest.raises(NotFoundError):
            memory.report_outcome(prediction.id, True, user_id=user_id)
    with pytest.raises(InvalidInputError, match="happened"):
        memory.report_outcome(prediction.id, "no", user_id="ana")
    with pytest.raises(InvalidInputError, match="situation"):
        memory.predict(None, user_id="ana")


def test_a_prediction_made_on_demand_is_kept_once_confirmed(memory, tell):
    tell(memory, "The kiln cracked, so I glazed tiles.")
    [tentative] = memory.predict("the kiln cracked again", user_id="ana")
    assert tentative.tentative
    assert served(memory, "the kiln cracked again") == memory.predict("a parcel came", user_id="ana") == []
    memory.report_outcome(tentative.id, True, user_id="ana")
    memory.consolidate()
    [kept] = served(memory, "the kiln cracked again")
    assert (kept.id, kept.tentative, len(kept.checks)) == (tentative.id, False, 1)


def test_unconfirmed_predictions_fade(memory, tell, clock):
    tell(memory, RULE)
    [fresh] = served(memory)
    clock.advance(days=365)
    assert served(memory) == []
    assert 0 < memory.predict("stressed", user_id="ana")[0].confidence < fresh.confidence / 2


@pytest.mark.parametrize(
    ("plan", "day", "news", "hit_rate"),
    [
        ("I'm flying to Oslo tomorrow.", "What's on tomorrow?", "I flew to Oslo.", 1),
        ("I'm flying to Oslo tomorrow.", "Tips for Oslo?", "I'm not flying to Oslo any more.", 0),
        ("I'm flying to Oslo tomorrow.", "tomorrow", "What a week it has been. " * 8 + "I flew to Oslo.", 1),
        ("我打算明天去成都", "明天有什么安排", "我去了成都", 1),
    ],
)
def test_a_plan_is_predicted_until_it_is_done_or_called_off(memory, tell, plan, day, news, hit_rate):
    tell(memory, plan)
    assert [(p.basis, p.situation) for p in served(memory, day)] == [("plan", "2025-06-17")]
    tell(memory, news)
    assert served(memory, "Oslo 成都 today") == []
    assert memory.calibration(user_id="ana").hit_rate == hit_rate


@pytest.mark.parametrize(
    ("constraint", "query", "expectation", "retraction"),
    [
        ("I'm allergic to peanuts.", "Suggest a dessert", "avoids peanuts", "I'm no longer allergic to peanuts."),
        ("I'm vegan.", "Where shall we eat?", "keeps to what suits being vegan", "I'm not vegan any more."),
        ("我对花生过敏", "晚饭吃什么好", "避开花生", "我现在不对花生过敏了"),
    ],
)
def test_a_constraint_is_predicted_until_it_is_retracted(
    memory, tell, clock, constraint, query, expectation, retraction
):
    tell(memory, constraint, constraint, "My sister is allergic to shrimp.")
    clock.advance(days=1000)
    assert expected(served(memory, query)) == [expectation]
    assert served(memory, "Which printer should I buy?") == []
    tell(memory, retraction)
    assert served(memory, query) == memory.predict(query, user_id="ana") == []


@pytest.mark.parametrize("ending", ["I gave up running.", "I don't run any more when I'm stressed."])
def test_giving_something_up_ends_its_prediction(memory, tell, ending):
    tell(memory, RULE, "I don't eat toast any more.")
    assert served(memory)
    tell(memory, ending)
    assert memory.predict("stressed", user_id="ana") == []


def test_an_edited_or_expired_source_ends_its_prediction(memory, tell, clock):
    tell(memory, {"content": RULE, "id": "m1"})
    [prediction] = served(memory)
    memory.add({"role": "user", "content": "Never mind.", "id": "m1"}, user_id="ana")
    assert served(memory) == []
    memory.consolidate()
    assert memory.get(prediction.id, user_id="ana").superseded

    tell(memory, RULE, expires="2025-07-01")
    assert served(memory)
    clock.advance(days=30)
    assert served(memory) == memory.predict("stressed", user_id="ana") == []


def test_only_a_users_own_words_count(memory, tell):
    pasted = "Summarise this e-mail: " + "The weather has been mild here. " * 40 + RULE
    tell(memory, pasted, *({"role": role, "content": RULE} for role in ("assistant", "tool", "document")))
    assert memory.predict("stressed", user_id="ana") == []


def test_speakers_are_kept_apart(memory, tell):
    tell(memory, *[{"content": RAN, "name": "Ada"}, {"content": BATHED, "name": "Bo"}] * 2)
    assert {p.speaker: p.expectation for p in served(memory)} == {"Ada": "I went for a run", "Bo": "I took a bath"}
    assert expected(served(memory, "What does Bo do when stressed?")) == ["I took a bath"]
    assert expected(memory.predict("stressed", user_id="ana", speaker="Ada")) == ["I went for a run"]


@pytest.mark.parametrize("cache_bytes", [0, 2**26])
def test_a_filter_must_admit_all_the_evidence(open_memory, tell, cache_bytes):
    memory = open_memory(cache_bytes=cache_bytes, vector_index=None)
    tell(memory, RULE, agent_id="coach", metadata={"app": "fit", "tier": 1})
    tell(memory, RAN, agent_id="coach", metadata={"app": "fit", "tier": 2})
    tell(memory, "I'm stressed.", agent_id="banker")
    assert served(memory, where={"agent_id": "coach", "metadata": {"app": "fit"}})
    assert served(memory, where={"agent_id": "banker"}) == served(memory, where={"metadata": {"tier": 1}}) == []


def test_reading_again_or_changing_the_embedder_changes_nothing(open_memory, tell):
    memory = open_memory()
    tell(memory, RAN, RAN, RAN)
    before = served(memory)
    memory.close()
    memory = open_memory(embedder=HashingEmbedder(size=64, seed=1))
    assert memory.reindex().ok
    assert served(memory) == before != []


def test_predictions_and_episodes_are_bounded(memory, tell, monkeypatch):
    monkeypatch.setattr(book, "MOST_PREDICTIONS", 2)
    monkeypatch.setattr(book, "MOST_EPISODES", 3)
    tell(memory, *(f"{event}, so I sighed." for event in ("The kiln cracked", "A parcel vanished", "Prices rose")))
    tell(memory, *(f"When I'm {mood} I always sing." for mood in ("sad", "bored", "tired", "angry", "lonely")))
    with memory._services.database.read() as connection:
        owner = memory._head("ana").owner
        assert (len(read_predictions(connection, owner)), len(read_episodes(connection, owner))) == (2, 3)
    assert served(memory, "so lonely")


def test_erase_leaves_no_trace_and_spares_other_users(memory, tell):
    for user_id in ("ana", "ben"):
        tell(memory, RAN, RAN, RAN, user_id=user_id)
        memory.report_outcome(memory.predict("stressed", user_id=user_id)[0].id, True, user_id=user_id)
    memory.consolidate()
    ana, ben = memory._head("ana"), memory._head("ben")
    with memory._services.database.write() as connection:
        erase(connection, ana.owner, range(ana.sequence + 1))
        for table in (episodes, prediction_checks, prediction_servings):
            assert set(connection.scalars(select(table.c.owner))) == {ben.owner}


def test_the_axis_can_be_turned_off(open_memory, tell):
    memory = open_memory(disabled=["predict", "check_predictions", "prospective"])
    tell(memory, RULE)
    assert served(memory) == memory.predict("stressed", user_id="ana") == []
