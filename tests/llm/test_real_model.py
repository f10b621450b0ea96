"""A real, very small model behind a real client: its poor output must do no harm."""

import os

import pytest
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from tests.llm.replies import extract
from tests.servers.llm import chat_server
from tests.servers.llm_smol import MODEL, SmolLm
from triaxis.llm import Endpoint


@pytest.fixture(scope="module")
def model():
    try:
        return SmolLm(most_tokens=48)
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(f"{MODEL} cannot be downloaded: {type(error).__name__}")


def test_the_model_is_really_run(model):
    reply = model({"messages": [{"role": "user", "content": "What is the capital of France? Answer briefly."}]})
    assert "Paris" in reply.body


def test_its_output_does_no_harm(model, open_with):
    said = ["I live in Porto.", "I'm not diabetic.", "If I lived in Rome I would cycle.", "I keep bees"]
    with chat_server(model) as server:
        memory = open_with(Endpoint(server.url, model=MODEL), llm_attempts=2, llm_seconds=120)
        counts = extract(memory, said)
    assert counts["llm_calls"] == len(server.requests) > 0
    assert counts["llm_input_tokens"] > counts["llm_output_tokens"] > 0
    facts = memory.facts(user_id="ana")
    assert [(fact.text, fact.negated) for fact in facts] == [
        ("I live in Porto", False),
        ("I'm not diabetic", True),
        ("I keep bees", False),
    ]
    assert facts[0].slot == "home"
