"""The long form of each trial, by name."""

from tempfile import TemporaryDirectory

from triaxis_eval.stress import outages
from triaxis_eval.stress.crowd import crowd
from triaxis_eval.stress.kills import kills
from triaxis_eval.stress.parts import Figures, Store
from triaxis_eval.stress.scale import scale


def run_trial(name: str, server: str | None) -> Figures:
    """Run a trial in a temporary folder. Kills and the crowd can use a PostgreSQL store instead."""
    if name == "scale":
        return scale()
    with TemporaryDirectory() as folder:
        if name == "outages":
            return {
                "embedder": outages.embedder_outage(Store(f"{folder}/embedder")),
                "LLM": outages.llm_outage(Store(f"{folder}/llm")),
                "full disk": outages.full_disk(Store(f"{folder}/disk")),
            }
        store = Store(server or folder)
        return kills(store) if name == "kills" else crowd(store)
