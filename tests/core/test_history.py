"""`add_history` stores each turn once, however a framework resends the conversation."""

from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import archived, texts
from triaxis import InvalidInputError

IDS = {"stable": lambda word: word, "fresh": lambda word: str(uuid4()), "missing": lambda word: None}


@pytest.fixture(params=IDS)
def send(request, memory):
    """Send a history, one message to a word, and return how many were stored."""

    def send(words, user_id="ana"):
        history = [{"role": "user", "content": word, "id": IDS[request.param](word)} for word in words.split()]
        return len(memory.add_history(history, user_id=user_id, session_id="s").stored)

    return send


def state(memory, user_id="ana"):
    """Return the archive, with superseded messages in brackets."""
    return " ".join(f"({old.text})" if old.superseded else old.text for old in archived(memory, user_id))


@pytest.mark.parametrize(
    ("histories", "expected"),
    [
        pytest.param(["a b", "a b", "a b c d"], "a b c d", id="whole"),
        pytest.param(["a b c", "b c d", "d e", "f"], "a b c d e f", id="trimmed"),
        pytest.param(["a b c d", "a c d e", "a e f"], "a b c d e f", id="trimmed after the first"),
        pytest.param(["a b c d", "a b", "b c"], "a b c d", id="stale"),
        pytest.param(["a b c d", "S c d e", "S c d e f", "S c d e f g"], "a b c d S e f g", id="summarised"),
        pytest.param(["a b c d", "a b x", "a b x y"], "a b (c) (d) x y", id="branched"),
        pytest.param(["a b c d", "a b x y", "a b c d e"], "a b c d (x) (y) e", id="back"),
        pytest.param(["a b c d", "a b x y", "a b c d e", "a b x y z"], "a b (c) (d) x y (e) z", id="back and forth"),
    ],
)
def test_histories(memory, send, histories, expected):
    for history in histories:
        send(history)
    assert state(memory) == expected
    assert send(histories[-1]) == 0


@pytest.mark.parametrize("send", ["fresh", "missing"], indirect=True)
@pytest.mark.parametrize(
    ("histories", "expected"),
    [
        (["a yes", "a yes b yes", "a yes b yes yes"], "a yes b yes yes"),
        (["a yes b", "yes"], "a yes b yes"),
        (["hi a b", "hi c"], "hi a b c"),
        (["yes ok a yes ok", "yes ok b"], "yes ok a yes ok b"),
        (["yes a yes b c", "yes b x"], "yes a yes b (c) x"),
        (["a b yes ok", "a b x", "a b x yes ok"], "a b (yes) (ok) x yes ok"),
    ],
)
def test_repeats(memory, send, histories, expected):
    for history in histories:
        send(history)
    assert state(memory) == expected


def test_a_changed_system_prompt_is_archived_once(memory):
    for prompt, turns in [("old", "ab"), ("new", "abc"), ("new", "abcd"), ("new", "abcde")]:
        memory.add_history([{"role": "system", "content": prompt}, *turns], user_id="ana", session_id="s")
    assert state(memory) == "old a b new c d e"


def test_a_branch_leaves_alone_what_add_stored(memory, send):
    send("a b c")
    memory.add("note", user_id="ana", session_id="s")
    send("a b x")
    assert state(memory) == "a b (c) note x"


def test_an_edit_under_the_same_id_is_a_revision(memory):
    for text in ("tea", "coffee"):
        memory.add_history([{"role": "user", "content": text, "id": "1"}], user_id="ana", session_id="s")
    assert state(memory) == "(tea) coffee"


@pytest.mark.parametrize("user_id", ["ana", "ben"])
def test_a_copied_thread_is_not_stored_twice(memory, user_id):
    history = [{"role": "user", "content": word, "id": str(uuid4())} for word in "abc"]
    memory.add_history(history[:2], user_id="ana", session_id="original")
    memory.add_history(history, user_id=user_id, session_id="copy")
    assert texts(archived(memory, user_id, session_id="copy")) == ["c"]


def test_users_who_take_turns_in_a_thread_keep_their_own_words(memory, send):
    send("a b")
    send("a b x", "ben")
    send("a b x c")
    send("a b x c y", "ben")
    assert (state(memory), state(memory, "ben")) == ("a b c", "x y")


def test_users_who_only_share_a_session_id_lose_nothing(memory, send):
    send("a vegan b c")
    send("x vegan y z", "ben")
    assert state(memory, "ben") == "x vegan y z"


def test_a_history_is_of_one_session(memory):
    with pytest.raises(InvalidInputError, match="session"):
        memory.add_history([{"role": "user", "content": "a", "session_id": "t"}], user_id="ana", session_id="s")


TURN = st.tuples(st.sampled_from(["yes", "no", "go on"]), st.integers(0, 3), st.integers(0, 8))


@settings(max_examples=60)
@given(turns=st.lists(TURN, min_size=1, max_size=10), ids=st.sampled_from(list(IDS)))
def test_the_current_archive_is_the_conversation(memory, turns, ids):
    """Each turn may undo an exchange first, and the history sent may be trimmed. Users repeat themselves."""
    user_id, conversation = str(uuid4()), []
    for number, (text, undo, trim) in enumerate(turns):
        if undo == 3 and len(conversation) > 2:
            del conversation[-2:]
        start = min(trim, max(len(conversation) - 2, 0))
        conversation += [(f"q{number}", "user", text), (f"r{number}", "assistant", f"reply {number}")]
        history = [{"id": IDS[ids](key), "role": role, "content": text} for key, role, text in conversation[start:]]
        memory.add_history(history, user_id=user_id, session_id=user_id)
    current = [old.text for old in archived(memory, user_id) if not old.superseded]
    assert current == [text for _, _, text in conversation]
    assert memory.add_history(history, user_id=user_id, session_id=user_id).stored == []
