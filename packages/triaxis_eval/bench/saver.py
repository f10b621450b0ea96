"""A long chat thread under TriaxisSaver, beside LangGraph's own checkpointers."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

from triaxis import Memory
from triaxis_langgraph.saver import TriaxisSaver

_MESSAGE_CHARS = 200
_TIMED_TURNS = 20


@dataclass(frozen=True)
class SaverCost:
    """The size of all of a store's files once it is closed, and the median time of the thread's last turns."""

    store_bytes: int
    turn_ms: float


def bench_saver(
    *, turns: int = 200, remember: bool = False, clock: Callable[[], float] = perf_counter
) -> dict[str, SaverCost]:
    """Run the same `add_messages` thread under each checkpointer, with their default settings.

    The checkpointers take each turn one after another, so that a busy machine slows them alike.

    Returns:
        The costs of `triaxis`, `sqlite` and, for reference, `in_memory`, which has no files. With `remember`,
        also of a saver that feeds long-term memory, whose background work then slows them all.
    """
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "sqlite").mkdir()
        with (
            Memory(folder / "triaxis") as memory,
            Memory(folder / "remembering") as remembering,
            SqliteSaver.from_conn_string(str(folder / "sqlite" / "checkpoints.db")) as sqlite,
        ):
            chats = {
                "triaxis": _chat(TriaxisSaver(memory, remember=False)),
                **({"remembering": _chat(TriaxisSaver(remembering, user_id="ana"))} if remember else {}),
                "sqlite": _chat(sqlite),
                "in_memory": _chat(InMemorySaver()),
            }
            times = [{name: _time(turn, clock) for name, turn in chats.items()} for _ in range(turns)]
        last = times[-_TIMED_TURNS:]
        return {name: SaverCost(_size(folder / name), 1000 * median(turn[name] for turn in last)) for name in chats}


def _chat(saver: BaseCheckpointSaver[Any]) -> Callable[[], object]:
    """Return a function that takes one turn: a new question, and a new answer."""
    letters = random.Random(0)

    def text() -> str:
        return "".join(letters.choices(ascii_lowercase + " ", k=_MESSAGE_CHARS))

    builder = StateGraph(MessagesState).add_node("reply", lambda state: {"messages": [AIMessage(text())]})
    graph = builder.add_edge(START, "reply").compile(checkpointer=saver)
    return lambda: graph.invoke({"messages": [HumanMessage(text())]}, {"configurable": {"thread_id": "chat"}})


def _time(turn: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    turn()
    return clock() - start


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
