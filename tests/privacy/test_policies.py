"""What happens to personal data on its way in."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

from tests.privacy.traces import in_files
from tests.support import HashingEmbedder, archived, run_python, texts
from triaxis import ConfigurationError
from triaxis.privacy import DetectionError
from triaxis.privacy.guard import Guard

pytestmark = pytest.mark.xdist_group("presidio")

CARD = "4111111111111111"


class Listening(HashingEmbedder):
    def __init__(self):
        super().__init__()
        self.heard = []

    def embed_documents(self, texts):
        self.heard += texts
        return super().embed_documents(texts)


def test_secrets_are_masked_before_they_are_written_or_embedded(open_memory, folder):
    memory = open_memory(embedder=(embedder := Listening()))
    added = memory.add(["Hello.", f"My card is {CARD}, and my address is ana@example.org"], user_id="ana", wait=True)
    assert texts(archived(memory))[1] == "My card is [CREDIT_CARD], and my address is ana@example.org"
    assert [(found.index, found.type, found.count) for found in added.masked] == [(1, "CREDIT_CARD", 1)]
    assert [(found.index, found.type, found.count) for found in added.marked] == [(1, "EMAIL_ADDRESS", 1)]
    assert in_files(folder, f"{CARD}|ana@example") == {"ana@example"}
    assert "[CREDIT_CARD]" in " ".join(embedder.heard) and CARD not in " ".join(embedder.heard)


def test_metadata_is_masked_by_value_and_by_key(memory):
    metadata = {"paid": [{"with": int(CARD)}], "password": "swordfish", CARD: 1, "5555555555554444": 2, "n": 7}
    memory.add("Paid.", user_id="ana", metadata=metadata)
    stored = archived(memory)[0].metadata
    assert (stored["paid"], stored["password"], stored["n"]) == ([{"with": "[CREDIT_CARD]"}], "[CREDENTIAL]", 7)
    assert sorted(value for key, value in stored.items() if key.startswith("[CREDIT_CARD]")) == [1, 2]


def test_blocks_corrections_and_shared_knowledge_are_masked(memory, folder):
    memory.add("I live in Ghent.", user_id="ana", wait=True)
    memory.correct(memory.facts(user_id="ana")[0].id, f"I live in Porto, card {CARD}", user_id="ana")
    memory.set_block("billing", f"Charge {CARD}", user_id="ana")
    memory.add_knowledge(f"The firm's card is {CARD}", space="firm")
    assert in_files(folder, f"{CARD}|porto") == {"porto"}


def test_a_resent_history_is_matched_by_its_masked_text(memory):
    history = ["My password is hunter2", {"role": "assistant", "content": "Do not share that."}]
    assert memory.add_history(history, user_id="ana", session_id="s").masked
    again = memory.add_history([*history, "Fine."], user_id="ana", session_id="s")
    assert (len(again.stored), again.masked) == (1, [])


def test_a_stand_in_is_stable_for_one_user_and_differs_between_users(open_memory):
    for user_id, number in (("ana", "+351 912 345 678"), ("ana", "+351-912-345-678"), ("ben", "+351 912 345 678")):
        memory = open_memory(pii_policies={"PHONE_NUMBER": "anonymise"})
        memory.add(f"Try {number}", user_id=user_id)
    first, second = texts(archived(memory))
    assert first == second != texts(archived(memory, "ben"))[0]
    assert first.startswith("Try [PHONE_NUMBER_")
    assert memory.services.part(Guard).protect(first, "ana") == first


def test_policies_can_keep_a_secret_or_mask_a_contact(open_memory):
    memory = open_memory(pii_policies={"CREDIT_CARD": "mark", "email_address": "mask"})
    memory.add(f"{CARD} ana@example.org", user_id="ana")
    assert texts(archived(memory)) == [f"{CARD} [EMAIL_ADDRESS]"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"pii_policies": {"PERSON": "mask"}}, "nothing detects PERSON"),
        ({"spacy_model": "xx_not_installed"}, "neither an installed model"),
        ({"detector": "unknown"}, "No plugin"),
    ],
)
def test_protection_that_cannot_be_given_is_refused(open_memory, settings, cause):
    with pytest.raises(ConfigurationError, match=cause):
        open_memory(**settings).add("Hello.", user_id="ana")


def test_a_failing_detector_fails_the_write_without_quoting_it(memory, monkeypatch):
    def fail(self, text):
        raise ValueError(text)

    monkeypatch.setattr("triaxis_presidio.PresidioDetector.detect", fail)
    with pytest.raises(DetectionError) as raised:
        memory.add(f"Use {CARD}", user_id="ana")
    assert CARD not in str(raised.value) and raised.value.__context__ is None
    assert archived(memory) == []


def test_a_pattern_that_times_out_fails_the_write(memory, monkeypatch):
    monkeypatch.setattr("presidio_analyzer.pattern_recognizer.REGEX_TIMEOUT_SECONDS", 0)
    with pytest.raises(DetectionError, match="ran out of time"):
        memory.add("It is 536-22-8471", user_id="ana")
    assert archived(memory) == []


@pytest.fixture
def spacy_model():
    prefix = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "triaxis" / "spacy"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        if not any(prefix.rglob("config.cfg")):
            if not shutil.which("micromamba"):
                (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("micromamba fetches the spaCy model")
            create = ["micromamba", "create", "-y", "-q", "--no-deps", "-p", prefix, "-c", "conda-forge"]
            subprocess.run([*create, "spacy-model-en_core_web_sm"], check=True)
    return str(next(prefix.rglob("config.cfg")).parent)


def test_names_and_places_are_found_with_a_model(open_memory, spacy_model):
    memory = open_memory(spacy_model=spacy_model, pii_policies={"PERSON": "mask"})
    added = memory.add("I met Sarah Connor in Berlin.", user_id="ana")
    assert texts(archived(memory)) == ["I met [PERSON] in Berlin."]
    assert [found.type for found in added.marked] == ["LOCATION"]
    assert "Berlin" not in texts(archived(memory.reader()))[0]


def test_the_default_pipeline_runs_offline_and_its_files_are_private(real_memory, tmp_path):
    real_memory.add("This fetches the model, if need be.", user_id="ana", wait=True)
    code = """
import os, sys
attempts = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        attempts.append(event)
        raise OSError("the network is blocked")
sys.addaudithook(refuse)
os.umask(0)
from triaxis import Memory
with Memory(sys.argv[1]) as memory:
    said = ["I live in Porto.", "Write to ana@example.org or ring +351 912 345 678. My card is 4111111111111111."]
    assert memory.add(said, user_id="ana", wait=True).consolidation.ok
    assert "Porto" in memory.recall("Where do I live?", user_id="ana").context()
    assert memory.forget(user_id="ana", about="Porto", wait=True).message_ids
    modes = {entry.name: oct(entry.stat().st_mode) for entry in os.scandir(sys.argv[1])}
assert "chroma" in modes and all(mode.endswith("00") for mode in modes.values()), modes
print(attempts)
"""
    assert run_python(code, tmp_path / "offline") == "[]"
    assert stat.S_IMODE((tmp_path / "offline").stat().st_mode) == 0o700
