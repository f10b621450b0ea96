"""Each feature's own figures, as tables."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from triaxis import Memory, Settings
from triaxis_eval import domains, facts, graph, predictions, privacy
from triaxis_eval.corpus import conversation
from triaxis_eval.saved_vectors import SavedVectors

Tables = Mapping[str, Mapping[str, Mapping[str, object]]]


def _facts(data: Path) -> Tables:
    held_out = asdict(facts.score_extraction("test")) | {
        f"supersessions {name}": share for name, share in asdict(facts.score_revision("test")).items()
    }
    requests = {"yield a fact": facts.share_of_requests_with_facts(data / "clinc.json.gz")}
    return {"facts": {"test half": held_out, "CLINC's requests": requests}}


def _graph(data: Path) -> Tables:
    figures = {"median recall, ms": graph.channel_milliseconds(data, SavedVectors())}
    settings = Settings()
    if settings.neo4j_url:
        server = {name: value for name, value in settings if name.startswith("neo4j_")}
        figures["on Neo4j"] = graph.on_neo4j(data, server, SavedVectors())
    return {name: {"graph": row} for name, row in figures.items()}


def _domains(data: Path) -> Tables:
    return {
        "CLINC": {"routed": domains.clinc(data, SavedVectors())},
        "simulated year": {"events": domains.simulated_year(SavedVectors())},
    }


def _privacy(data: Path) -> Tables:
    return {
        "detection": {"recall": privacy.detection_recall(data)},
        "messages altered": {"share": privacy.altered_shares(data)},
        "add": {"median": privacy.detection_cost(data)},
    }


def _scaling(data: Path) -> Tables:
    """Consolidation's processor time for ten times the messages. The first run only warms up."""
    messages, seconds = conversation(data, 10_000), {}
    for size in (10_000, 1000, 10_000):
        with (
            TemporaryDirectory() as folder,
            Memory(folder, embedder=SavedVectors(), settings={"worker": False}) as memory,
        ):
            memory.add(messages[:size], user_id="user")
            began = process_time()
            memory.consolidate()
            seconds[f"{size:,} messages"] = process_time() - began
    return {"consolidation, less embedding": {"processor seconds": seconds}}


FEATURES: dict[str, Callable[[Path], Tables]] = {
    "facts": _facts,
    "graph": _graph,
    "domains": _domains,
    "domains-at-scale": lambda data: {"100,000 memories": {"LoCoMo": domains.at_scale(data, SavedVectors())}},
    "predictions": lambda data: {"simulated users": predictions.evaluate(embedder=SavedVectors())},
    "privacy": _privacy,
    "scaling": _scaling,
}
