"""Invariant 6: decay and feedback lower rank, and never delete."""

from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import archived, episodes, listed

NOTES = ["The kiln is in the shed", "I had soup by the kiln", "My aunt died in the shed", "thanks", "I quit my job"]
QUERIES = ["kiln", "Suggest a soup and a quiet place", "What is in the shed?", "job", "thanks"]
STEPS = st.tuples(
    st.integers(0, 4000), st.sampled_from(QUERIES), st.sampled_from(["helpful", "irrelevant", "harmful", None])
)
users = (f"user-{index}" for index in count())


@settings(max_examples=20)
@given(notes=st.lists(st.sampled_from(NOTES), min_size=1, unique=True), steps=st.lists(STEPS, min_size=1, max_size=6))
def test_whatever_time_and_feedback_do_every_memory_can_still_be_found(memory, clock, notes, steps):
    user = next(users)
    memory.add(notes, user_id=user, wait=True)
    before = listed(memory, user), archived(memory, user)
    for days, query, outcome in steps:
        clock.advance(days=days)
        found = memory.recall(query, user_id=user)
        if outcome and found.hits:
            result = memory.feedback(found.id, outcome, user_id=user, hit_ids=[hit.id for hit in found.hits])
            assert all(0.5 <= weight <= 2 for weight in result.weights.values())
        memory.consolidate(user_id=user)

        first = memory.recall(query, user_id=user).hits
        memory.consolidate(user_id=user)
        again = memory.recall(query, user_id=user).hits
        assert [(hit.id, hit.relevant) for hit in again] == [(hit.id, hit.relevant) for hit in first]

    assert (listed(memory, user), archived(memory, user)) == before
    for note in notes:
        assert note in [hit.text for hit in episodes(memory, note, user)]
