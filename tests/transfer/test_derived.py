"""Notes that another tool's model wrote."""

import pytest

from tests.support import texts
from triaxis.transfer.derived import MOST_IN_PROFILE, read_note


def note(text, id, at="2024-01-01"):
    return {"role": "user", "content": text, "id": id, "at": at}


def profile(memory):
    return memory.recall("hello", user_id="ana").profile


@pytest.mark.parametrize(
    ("text", "subject", "slot"),
    [
        ("Is vegetarian", "self", "diet"),
        ("The user lives in Ghent.", "self", "home"),
        ("Currently works as a nurse", "self", "occupation"),
        ("User's name is Ana", "self", "name"),
        ("Name is Ana", "self", "name"),
        ("Allergic to peanuts", "self", "allergy"),
        ("Sister lives in Lyon", "sister", "home"),
        ("用户对花生过敏", "self", "allergy"),
        ("James lives in Oslo", "self", "other"),
    ],
)
def test_a_note_is_read_as_if_the_user_had_said_it(text, subject, slot):
    statement = read_note(text)
    assert (statement.clause, statement.subject, statement.slot) == (text, subject, slot)


@pytest.mark.parametrize("settings", [{}, {"cache_bytes": 0}])
def test_a_note_is_labelled_and_yields_to_the_user(open_memory, settings):
    memory = open_memory(**settings)
    memory.add_derived(note("Lives in Ghent", "1"), user_id="ana")
    memory.consolidate()
    assert memory.facts(user_id="ana") == []
    assert "inferred, not said by user] Lives in Ghent" in memory.recall("hello", user_id="ana").context()
    memory.add("I moved to Porto.", user_id="ana", wait=True)
    assert [(entry.origin, "Porto" in entry.text) for entry in profile(memory)] == [("stated", True)]


def test_a_note_can_be_revised_corrected_and_forgotten(memory):
    memory.add_derived([note("Plays oboe", "1"), note("Name is Anna", "2"), note("Owns a kayak", "3")], user_id="ana")
    memory.add_derived(note("Plays cello", "1", "2024-02-01"), user_id="ana")
    name = next(each for each in memory.inferences(user_id="ana") if each.slot == "name")
    memory.correct(name.id, "Ana", user_id="ana")
    memory.forget(user_id="ana", ids=["3"])
    assert memory.consolidate().ok
    assert sorted(texts(profile(memory))) == ["Ana", "Plays cello"]


def test_the_profile_keeps_only_the_most_important_notes(memory):
    memory.add_derived(note("Is allergic to peanuts", "allergy"), user_id="ana")
    for batch in range(2):
        notes = [note(f"Visited museum {n}", str(n), "2024-02-01") for n in range(20 * batch, 20 * batch + 20)]
        memory.add_derived(notes, user_id="ana")
    assert len(profile(memory)) == MOST_IN_PROFILE
    assert "Is allergic to peanuts" in texts(profile(memory))
