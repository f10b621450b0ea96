"""The ways to reach a model, and what happens when it fails."""

from threading import Event

import pytest

from tests.llm.replies import extract, proposing
from tests.servers.llm import Response, chat_server, completion, in_turn
from tests.support import eventually, texts
from triaxis import ConfigurationError
from triaxis.llm import Endpoint

SAID = "I keep bees"
GOOD = proposing({"quote": SAID, "value": "keep bees", "slot": "skill"})


def slots(memory):
    return [fact.slot for fact in memory.facts(user_id="ana")]


def test_settings_name_the_endpoint_and_tokens_are_reported(open_with, monkeypatch):
    with chat_server(in_turn(completion(GOOD, 120, 30))) as server:
        for name, value in {"URL": server.url, "MODEL": "small", "KEY": "sk-PLUMTREE"}.items():
            monkeypatch.setenv(f"TRIAXIS_LLM_{name}", value)
        memory = open_with(None, llm_prompts={"extract_facts": "Find facts, tersely."})
        counts = extract(memory, SAID)
    (request,) = server.requests
    assert (request["model"], request["authorization"]) == ("small", "Bearer sk-PLUMTREE")
    assert request["messages"][0]["content"].startswith("Find facts, tersely.")
    assert (counts["llm_input_tokens"], counts["llm_output_tokens"], slots(memory)) == (120, 30, ["skill"])
    assert "PLUMTREE" not in repr(memory.settings) + memory.settings.model_dump_json()


@pytest.mark.parametrize(
    "fault",
    [
        Response(429, "", (("Retry-After", "0"),)),
        Response(503, ""),
        Response(400, "JSON mode is not supported"),
        Response(200, "<html>"),
        completion(GOOD[:30]),
        completion(""),
        completion(None),
        completion('{"facts": "none"}'),
    ],
    ids=["429", "503", "no-json-mode", "html", "truncated", "empty", "null", "wrong-shape"],
)
def test_a_passing_fault_is_retried(open_with, fault):
    with chat_server(in_turn(fault, completion(f"Sure!\n```json\n{GOOD}\n```"))) as server:
        memory = open_with(Endpoint(server.url, model="small"))
        extract(memory, SAID)
    assert (len(server.requests), slots(memory)) == (2, ["skill"])


@pytest.mark.parametrize(
    ("fault", "requests"),
    [(completion(GOOD[:30]), 3), (Response(429, "", (("Retry-After", "0"),)), 3), (Response(401, SAID), 1)],
    ids=["bad-json", "429", "401"],
)
def test_the_rules_take_over_from_a_lasting_fault(open_with, fault, requests):
    with chat_server(in_turn(fault)) as server:
        memory = open_with(Endpoint(server.url, model="small"))
        counts = extract(memory, SAID)
    assert (len(server.requests), counts["llm_failures"], counts["rules_only"]) == (requests, 1, 1)
    assert texts(memory.facts(user_id="ana")) == [SAID]


def test_after_time_outs_a_backlog_does_not_wait_for_each_batch(open_with):
    released = Event()
    with chat_server(lambda _: released.wait(30) and completion(GOOD)) as server:
        memory = open_with(Endpoint(server.url, model="small"), llm_seconds=0.1, llm_attempts=2)
        counts = extract(memory, [f"I speak dialect{number}" for number in range(40)])
        released.set()
    assert (counts["llm_calls"], counts["rules_only"], len(slots(memory))) == (2, 40, 40)


def test_messages_are_batched_and_only_the_users_assertions_are_sent(open_with):
    sent = []
    memory = open_with(lambda instructions, data: sent.append(data) or proposing())
    others = [{"role": "assistant", "content": "I love PLUMTREE"}, "Summarise this e-mail: I love PLUMTREE", "thanks"]
    extract(memory, [*others, *(f"I own boat {number}" for number in range(10))])
    assert len(sent) == 2
    assert "PLUMTREE" not in "".join(sent)


def test_add_and_recall_do_not_wait_for_a_slow_model(open_with):
    entered, released = Event(), Event()

    def slow(instructions, data):
        entered.set()
        released.wait(30)
        return GOOD

    memory = open_with(slow, worker=True)
    memory.add(SAID, user_id="ana")
    assert entered.wait(30)
    memory.add("figs", user_id="ana")
    assert memory.recall("figs", user_id="ana").hits[0].text == "figs"
    assert slots(memory) == []
    released.set()
    eventually(lambda: slots(memory) == ["skill"])


def test_a_langchain_model(open_with):
    models = pytest.importorskip("langchain_core.language_models.fake_chat_models")
    from langchain_core.messages import AIMessage

    usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
    reply = AIMessage([{"type": "text", "text": GOOD}], usage_metadata=usage)
    memory = open_with(models.GenericFakeChatModel(messages=iter([reply])))
    assert (extract(memory, SAID)["llm_input_tokens"], slots(memory)) == (7, ["skill"])


def test_a_llamaindex_model(open_with):
    llms = pytest.importorskip("llama_index.core.llms")

    class Scripted(llms.MockLLM):
        def complete(self, prompt, formatted=False, **options):
            return llms.CompletionResponse(text=GOOD, raw={"usage": {"prompt_tokens": 7}})

    memory = open_with(Scripted())
    assert (extract(memory, SAID)["llm_input_tokens"], slots(memory)) == (7, ["skill"])


@pytest.mark.parametrize(
    ("llm", "settings", "cause"),
    [
        (3, {}, "not int"),
        ("small", {}, "llm_url"),
        (None, {"llm_model": "small"}, "llm_url"),
        (None, {"llm_url": "https://example.invalid/v1"}, "llm_model"),
    ],
)
def test_a_wrong_model_is_refused_on_opening(open_with, llm, settings, cause):
    with pytest.raises(ConfigurationError, match=cause):
        open_with(llm, **settings)
