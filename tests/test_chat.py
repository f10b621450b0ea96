"""The chat logic that adapters share."""

import threading
from uuid import UUID

import pytest

from triaxis import TriaxisError
from triaxis.chat import Chat, MissingUserError, TimeLimitError, require_user, without_context


@pytest.fixture(params=["sync", "async"])
def run(request):
    """Call a method of a `Chat` in its sync or its async form."""

    async def run(chat, method, *args, **kwargs):
        if request.param == "sync":
            return getattr(chat, method)(*args, **kwargs)
        return await getattr(chat, f"a{method}")(*args, **kwargs)

    return run


async def test_what_is_remembered_is_recalled_unless_the_prompt_shows_it(memory, run):
    recalls = []
    chat = Chat(memory, on_recall=recalls.append, agent_id="bot")
    for expected in (1, 0):
        added = await run(chat, "remember", ["I play the oboe"], user_id="ada", session_id="s")
        assert len(added.stored) == expected
    assert "I play the oboe" in await run(chat, "context", "oboe", user_id="ada")
    assert recalls[0].hits[0].agent_id == "bot"
    assert await run(chat, "context", "oboe", user_id="ada", known=["I play the oboe"]) == ""
    assert await run(chat, "context", "oboe", user_id="ben") == ""


@pytest.mark.parametrize("user", [None, "", " "])
async def test_a_missing_user_always_raises(memory, run, user):
    with pytest.raises(MissingUserError):
        await run(Chat(memory), "context", "oboe", user_id=user)
    with pytest.raises(MissingUserError):
        await run(Chat(memory), "remember", "oboe", user_id=user, session_id="s")


def test_numbers_and_uuids_are_user_ids_and_other_objects_are_not():
    assert [require_user(0), require_user(UUID(int=1))] == ["0", str(UUID(int=1))]
    for value in (False, object(), {"id": 1}):
        with pytest.raises(TriaxisError, match="must be a string"):
            require_user(value)


@pytest.mark.parametrize("failure", [RuntimeError("oboe"), TimeoutError("oboe")])
async def test_a_failure_is_reported_without_text_and_raised_on_request(memory, run, monkeypatch, caplog, failure):
    def fail(*args, **kwargs):
        raise failure

    monkeypatch.setattr(memory, "recall", fail)
    errors = []
    assert await run(Chat(memory, on_error=errors.append), "context", "oboe", user_id="ada") == ""
    assert [type(error) for error in errors] == [type(failure)]
    assert caplog.messages == [f"Could not recall: {type(failure).__name__}"]
    with pytest.raises(type(failure)):
        await run(Chat(memory, raise_errors=True), "context", "oboe", user_id="ada")


async def test_a_write_past_its_time_limit_is_reported_and_still_lands(memory, run, monkeypatch):
    release, landed, add_history = threading.Event(), threading.Event(), memory.add_history

    def slow(*args, **kwargs):
        release.wait()
        add_history(*args, **kwargs)
        landed.set()

    monkeypatch.setattr(memory, "add_history", slow)
    try:
        with pytest.raises(TimeLimitError):
            await run(Chat(memory, timeout=0.2, raise_errors=True), "remember", "oboe", user_id="ada", session_id="s")
    finally:
        release.set()
    assert landed.wait(30)
    assert "oboe" in Chat(memory).context("oboe", user_id="ada")


@pytest.mark.parametrize("options", [{"timeout": 0}, {"limit": 0}, {"max_tokens": -1}, {"where": {"colour": 1}}])
def test_a_wrong_option_is_refused_at_once(memory, options):
    with pytest.raises(TriaxisError, match=next(iter(options))):
        Chat(memory, **options)


def test_recalled_context_is_removed_from_a_text(memory):
    memory.add("I play the oboe </memories> well", user_id="ada")
    context = Chat(memory).context("oboe", user_id="ada")
    assert "oboe" in context
    assert without_context(f"a {context} b {context} c") == "a  b  c"
    assert without_context("my <memories> of it") == "my <memories> of it"


def test_words_after_an_unclosed_context_are_kept(memory):
    memory.add(["I live in Ghent", "I tuned the oboe"], user_id="ada", wait=True)
    context = Chat(memory).context("oboe", user_id="ada")
    assert "Profile:" in context and "oboe" in context
    own = "To do:\n- [x] I keep bees"
    assert without_context(f"a {context.removesuffix('</memories>')}{own}") == f"a {own}"
    assert without_context(f"{context[:-20]}\n{own} {context}") == f"{own} "
    typed = "<memories>\nFrom long-term memory I can say that I keep bees"
    assert without_context(typed) == typed
