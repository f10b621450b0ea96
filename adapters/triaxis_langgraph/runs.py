"""What is known of the run that a config belongs to."""

from dataclasses import dataclass, field
from threading import Lock

from cachetools import LRUCache
from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_CALL, NS_SEP

from triaxis_langgraph.users import runtime_of


@dataclass
class Run:
    """What the adapters share during one `invoke`, subgraphs included."""

    opening: frozenset[str] | None = None
    """The keys of the human messages that it seemed to begin with, once a node has looked."""
    given: frozenset[str] = frozenset()
    """The ids of its input's messages, if the saver saw them."""
    is_cut_short: bool = False
    """Whether middleware jumped to the end, perhaps ahead of a guardrail."""
    contexts: dict[tuple[object, ...], str] = field(default_factory=dict)
    """What was recalled, so that an agent's later steps need not recall again."""


# By each run's `RunControl`, which takes no weak reference.
_runs: LRUCache[object, Run] = LRUCache(2048)
_lock = Lock()


def run_of(config: RunnableConfig) -> Run:
    """Return the record of a config's run."""
    runtime = runtime_of(config)
    if runtime is None or runtime.control is None:
        return Run()
    with _lock:
        return _runs.setdefault(runtime.control, Run())


def is_subgraph_node(config: RunnableConfig) -> bool:
    """Whether a node's config comes from a subgraph."""
    return NS_SEP in config.get("configurable", {}).get("checkpoint_ns", "")


def is_called_by_node(graph_config: RunnableConfig) -> bool:
    """Whether a graph runs inside another's node. Even under a thread id of its own, it inherits the metadata."""
    return "langgraph_node" in graph_config.get("metadata", {})


def graph_config_of(config: RunnableConfig) -> RunnableConfig:
    """Return the config of a node's graph, whose metadata the node's own hides. Only the scheduler still has it."""
    scheduler = getattr(config.get("configurable", {}).get(CONFIG_KEY_CALL), "keywords", {}).get("schedule_task")
    graph_config: RunnableConfig = getattr(getattr(scheduler, "__self__", None), "config", RunnableConfig())
    return graph_config
