"""Refitting the ranker that ships with Triaxis."""

from dataclasses import replace
from pathlib import Path

import orjson

from triaxis.recall.ranking import WEIGHTS_FILE
from triaxis_eval.datasets import RECALL_SETS, read_set, stored
from triaxis_eval.examples import Example, collect
from triaxis_eval.fit import cross_validate, fit, mean_recalls
from triaxis_eval.variants import variants

_ALSO_WITHOUT_VECTORS = ("locomo", "locomo/assistant", "longmemeval-pooled")


def refit(folder: Path) -> dict[str, dict[str, object]]:
    """Fit on all the sets and rewrite the weights file. Returns recall@10, as fitted and on what was left out."""
    examples = collect_all(folder)
    weights = fit(examples)
    Path(str(WEIGHTS_FILE)).write_bytes(
        orjson.dumps(weights.table, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    )
    return {
        "fitted on all": {**mean_recalls([(weights, example) for example in examples])},
        "user left out": {**cross_validate(examples, lambda example: (_origin(example), example.user))},
        "set left out": {**cross_validate(examples, _origin)},
    }


def collect_all(folder: Path) -> list[Example]:
    """Gather examples from the sets, from reshaped copies of LoCoMo, and from searches with no embedder."""
    sets = {name: read_set(folder, name) for name in RECALL_SETS}
    sets |= {f"locomo/{shape}": histories for shape, histories in variants(sets["locomo"]).items()}
    examples = []
    for name, histories in sets.items():
        with stored(histories, vector_index=None) as memory:
            examples += collect(memory.services, name, histories)
            if name in _ALSO_WITHOUT_VECTORS:
                blind = replace(memory.services, settings=memory.settings.model_copy(update={"disabled": {"vector"}}))
                examples += collect(blind, f"{name}/no vectors", histories, every=3)
    return examples


def _origin(example: Example) -> str:
    return example.data_set.partition("/")[0]
