"""Erasure in LangGraph's checkpoints and store."""

import os

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.graph import START, MessagesState, StateGraph

from tests.privacy.traces import in_files, words
from tests.support import archived
from triaxis_langgraph import TriaxisSaver, TriaxisStore

pytestmark = pytest.mark.xdist_group("presidio")

SECRET = "My locker word is Plumtree, and my password is hunter2"


class Cipher:
    def __init__(self):
        self._aes = AESGCM(AESGCM.generate_key(128))

    def encrypt(self, plaintext):
        nonce = os.urandom(12)
        return "aes", nonce + self._aes.encrypt(nonce, plaintext, None)

    def decrypt(self, ciphername, ciphertext):
        return self._aes.decrypt(ciphertext[:12], ciphertext[12:], None)


def chatbot(memory, **options):
    graph = StateGraph(MessagesState).add_node("reply", lambda state: {"messages": [AIMessage("Noted.")]})
    return graph.add_edge(START, "reply").compile(checkpointer=TriaxisSaver(memory, **options))


def config(thread="t", user="ana"):
    return {"configurable": {"thread_id": thread, "user_id": user}}


def contents(bot, thread="t"):
    return [message.content for message in bot.get_state(config(thread)).values.get("messages", [])]


@pytest.mark.parametrize(
    "given",
    [
        SECRET,
        [("user", SECRET)],
        [{"role": "user", "content": SECRET}],
        [HumanMessage(SECRET)],
        [HumanMessage([{"type": "text", "text": part} for part in (SECRET[:28], SECRET[28:])])],
    ],
    ids=["text", "pair", "dict", "message", "parts"],
)
def test_a_thread_has_every_copy_blanked_and_goes_on(memory, folder, given):
    bot = chatbot(memory)
    bot.invoke({"messages": "Hello."}, config())
    bot.invoke({"messages": given}, config())
    bot.checkpointer.copy_thread("t", "copy")
    assert in_files(folder, "plumtree|hunter2") == {"plumtree", "hunter2"}

    assert memory.forget(user_id="ana", about="Plumtree").blanked_threads == ["copy", "t"]
    assert in_files(folder, "plumtree|hunter2") == set()
    for thread in ("t", "copy"):
        bot.invoke({"messages": "Go on."}, config(thread))
        assert contents(bot, thread) == ["Hello.", "Noted.", "[erased]", "Noted.", "Go on.", "Noted."]
    assert len(list(bot.get_state_history(config()))) == 9
    assert "erased" not in words(memory) and in_files(folder, "plumtree") == set()


def test_a_blanked_turn_keeps_its_tool_calls_and_its_namesakes(memory):
    call = AIMessage("Looking up Plumtree.", id="a", tool_calls=[{"id": "c", "name": "look", "args": {}}])
    history = [
        HumanMessage("yes", id="y1"),
        call,
        ToolMessage("Found.", tool_call_id="c"),
        HumanMessage("yes", id="y2"),
    ]
    bot = chatbot(memory, remember=False)
    bot.invoke({"messages": history}, config())
    turns = [{"role": message.type, "content": message.content, "id": message.id} for message in history]
    memory.add(turns, user_id="ana", session_id="t")
    memory.forget(user_id="ana", ids=["y1", "a"])
    assert contents(bot) == ["[erased]", "[erased]", "Found.", "yes", "Noted."]
    assert bot.get_state(config()).values["messages"][1].tool_calls == call.tool_calls


def test_a_session_or_a_user_takes_their_threads_and_items(memory, folder):
    bot, store = chatbot(memory), TriaxisStore(memory)
    for user, thread, word in (("ana", "t", "plumtree"), ("ana", "u", "figleaf"), ("ben", "v", "oakapple")):
        bot.invoke({"messages": word}, config(thread, user))
        store.put(("users", user, thread), "note", {"text": word})
    receipt = memory.forget(user_id="ana", session_id="t")
    assert (receipt.deleted_threads, receipt.items) == (["t"], 1)
    assert in_files(folder, "plumtree|figleaf|oakapple") == {"figleaf", "oakapple"}
    assert memory.forget(user_id="ana", session_id="v").is_empty
    memory.forget(user_id="ana", everything=True)
    assert in_files(folder, "plumtree|figleaf|oakapple") == {"oakapple"}
    assert (contents(bot, "u"), contents(bot, "v")) == ([], ["oakapple", "Noted."])


def test_erasure_empties_the_caches_of_item_searches_and_of_the_saver(memory):
    bot, store = chatbot(memory), TriaxisStore(memory)
    bot.invoke({"messages": "plumtree"}, config())
    store.put(("users", "ana"), "note", {"text": "plumtree"})
    assert store.search(("users", "ana"), query="plumtree")
    assert memory.items.cached_bytes and bot.checkpointer._codecs._recent
    memory.forget(user_id="ana", everything=True)
    assert not memory.items.cached_bytes and not bot.checkpointer._codecs._recent


@pytest.mark.parametrize("unlocked", [True, False])
def test_an_encrypted_thread_round_trips_and_is_erased(memory, folder, unlocked):
    serde = EncryptedSerializer(cipher := Cipher())
    bot = chatbot(memory, serde=serde)
    bot.invoke({"messages": SECRET}, config())
    assert contents(bot)[0] == SECRET and in_files(folder, "hunter2") == set()

    memory.checkpoints._ciphers.clear()  # as in a process that has no saver
    if unlocked:
        memory.checkpoints.unlock(cipher)
    receipt = memory.forget(user_id="ana", ids=archived(memory)[0].id)
    assert ("checkpoints" in receipt.pending) != unlocked
    assert "Plumtree" not in repr(list(bot.checkpointer.list(config())))
    bot.invoke({"messages": "Go on."}, config())
    assert contents(bot) == ["[erased]", "Noted.", "Go on.", "Noted."]
