"""What readers see, and what they cannot do."""

import gc
import inspect
import weakref

import pytest
from pydantic_core import to_json

from triaxis import ConfigurationError, InvalidInputError, Memory
from triaxis.privacy.guard import Guard
from triaxis.privacy.known import KnownValues
from triaxis.privacy.reader import READS, ClearanceError, anonymised

pytestmark = pytest.mark.xdist_group("presidio")

ADDRESS = "zofia@example.org"
CALLS = {
    "recall": ["my email address"],
    "get": ["m1"],
    "predict": ["I get an invoice"],
    "subgraph": ["Marta"],
    "timeline": ["Marta"],
}
# These hold counts and single words, and no address.
WITHOUT_TEXT = {"audit", "calibration", "domains", "inferences"}


@pytest.fixture
def filled(memory):
    said = [
        {"role": "user", "id": "m1", "content": f"My email address is {ADDRESS}.", "metadata": {"from": ADDRESS}},
        f"My sister Marta writes from {ADDRESS}.",
        f"Whenever I get an invoice, I forward it to {ADDRESS}.",
    ]
    memory.add(said, user_id="ana", wait=True)
    memory.set_block("contact", f"Reach her at {ADDRESS}", user_id="ana")
    return memory


def test_no_read_shows_a_restricted_reader_what_a_full_one_sees(filled):
    shown = set()
    for name in READS:
        full, restricted = (
            to_json(getattr(filled.reader(clearance), name)(*CALLS.get(name, []), user_id="ana")).decode().lower()
            for clearance in ("full", "restricted")
        )
        assert ADDRESS not in restricted, name
        if ADDRESS in full:
            assert "[email_address_" in restricted, name
            shown.add(name)
    assert shown >= {"recall", "get", "list", "facts", "blocks", "predict", "timeline"}


async def test_a_restricted_recall_still_makes_a_context_and_changes_nothing(filled):
    found = await filled.reader().arecall("my email address", user_id="ana")
    assert "My email address is [EMAIL_ADDRESS_" in found.context() and ADDRESS not in found.context()
    assert ADDRESS in filled.get(found.hits[0].id, user_id="ana").text


def test_a_value_known_by_its_context_is_hidden_where_it_stands_alone(memory):
    shown = anonymised(lambda: ["Ring me on 555 0142", "555 0142"], memory.services.part(Guard), "ana")
    assert shown[0] == f"Ring me on {shown[1]}" and "555" not in shown[1]


@pytest.mark.parametrize("address", ["quillfeather@example.org", "Ann.Quillfeathers+bills@example.org"])
def test_no_part_of_a_value_shows_in_what_is_made_from_fragments(memory, address):
    reader = memory.reader()
    memory.add("I live in Ghent.", user_id="ana", wait=True)
    assert "Ghent" in [entity.name for entity in reader.entities(user_id="ana")]
    said = [f"{topic} {n}" for topic in (f"mail to {address}", "bread dough oven") for n in range(25)]
    memory.add([f"I use {address}", *said], user_id="ana", wait=True)

    def telling(reader):
        calls = CALLS | {"subgraph": [f"my {address}"], "timeline": ["quillfeather"]}
        results = {name: getattr(reader, name)(*calls.get(name, []), user_id="ana") for name in READS}
        return {name for name, result in results.items() if b"quillfeather" in to_json(result).lower()}

    assert telling(memory) >= {"entities", "domains"}
    assert telling(reader) == set()
    assert any("dough" in domain.label for domain in reader.domains(user_id="ana"))


def test_a_word_of_a_value_stays_in_quoted_text_and_is_forgotten_with_the_value(memory):
    memory.add([{"role": "user", "id": "m1", "content": "Write to ghent@example.org"}], user_id="ana")
    memory.add("I live in Ghent.", user_id="ana", wait=True)
    reader = memory.reader()
    assert reader.list(user_id="ana", where={"layer": "episodic"}).items[0].text == "I live in Ghent."
    assert "Ghent" not in [entity.name for entity in reader.entities(user_id="ana")]
    held = weakref.ref(memory.services.part(KnownValues).of("ana"))
    memory.forget(user_id="ana", ids=["m1"])
    gc.collect()
    assert held() is None
    memory.consolidate()
    assert "Ghent" in [entity.name for entity in reader.entities(user_id="ana")]


def test_a_result_of_an_unknown_type_is_withheld(memory):
    with pytest.raises(ClearanceError, match="withheld"):
        anonymised(lambda: [ADDRESS.encode()], memory.services.part(Guard), "ana")


@pytest.mark.parametrize("clearance", ["full", "restricted"])
def test_a_reader_has_nothing_but_reads(memory, clearance):
    others = {name for name in dir(Memory) if name[0] != "_" and name not in READS and name[1:] not in READS}
    assert {"add", "aadd", "forget", "services", "items", "reader"} <= others
    for name in others:
        with pytest.raises(ClearanceError):
            getattr(memory.reader(clearance), name)
    assert all("user_id" in inspect.signature(getattr(Memory, name)).parameters for name in READS)


def test_a_restricted_reader_cannot_spell_out_metadata_with_ranges(filled):
    with pytest.raises(ClearanceError, match="range"):
        filled.reader().list(user_id="ana", where={"metadata": {"from": {"$gt": "m"}}})


def test_a_clearance_that_cannot_be_kept_is_refused(open_memory):
    with pytest.raises(InvalidInputError, match="clearance"):
        open_memory().reader("secret")
    with pytest.raises(ConfigurationError, match="detector"):
        open_memory(detector=None).reader()
