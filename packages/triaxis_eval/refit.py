"""Refitting the ranker that ships with Triaxis."""

from pathlib import Path

import orjson

from triaxis.recall.ranking import WEIGHTS_FILE
from triaxis_eval.datasets import RECALL_SETS, read_set, stored
from triaxis_eval.examples import collect
from triaxis_eval.fit import cross_validate, fit, mean_recalls


def refit(folder: Path) -> dict[str, dict[str, object]]:
    """Fit on all the sets and rewrite the weights file. Returns recall@10, as fitted and on what was left out."""
    examples = []
    for name in RECALL_SETS:
        histories = read_set(folder, name)
        with stored(histories) as memory:
            examples += collect(memory, name, histories)
    weights = fit(examples)
    Path(str(WEIGHTS_FILE)).write_bytes(
        orjson.dumps(weights.table, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    )
    return {
        "fitted on all": {**mean_recalls([(weights, example) for example in examples])},
        "user left out": {**cross_validate(examples, lambda example: (example.data_set, example.user))},
        "set left out": {**cross_validate(examples, lambda example: example.data_set)},
    }
