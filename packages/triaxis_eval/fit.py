"""Fitting the ranker's weights with a softmax loss, and testing them on users and sets left out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import mean

import numpy as np
from scipy.optimize import minimize

from triaxis.arrays import Floats
from triaxis.recall.ranking import Weights, weigh
from triaxis_eval.examples import Example

# An intent's adjustments rest on fewer questions than the common weights do, so they are held closer to zero.
_COMMON_PENALTY = 2e-4
_INTENT_PENALTY = 2e-3


class Loss:
    """Each piece of evidence competes, with all its passages, against the candidates that are not evidence."""

    def __init__(self, examples: Sequence[Example]) -> None:
        examples = [
            example for example in examples if 0 < np.count_nonzero(example.answers >= 0) < len(example.answers)
        ]
        self.features = sorted({feature for example in examples for feature in example.features})
        self.intents = sorted({intent for example in examples for intent in example.intents})
        self._blocks = [
            np.array([e.features.get(feature, np.zeros(len(e.answers))) for feature in self.features], np.float32)
            for e in examples
        ]
        self._strengths = np.array([[e.intents.get(intent, 0.0) for intent in self.intents] for e in examples])
        self._fixed = np.concatenate([example.fixed for example in examples])
        sizes = [len(example.answers) for example in examples]
        self._ends = np.cumsum(sizes)
        self._question = np.repeat(np.arange(len(examples)), sizes)
        answers = np.concatenate([example.answers for example in examples])
        self._is_answer = answers >= 0
        pairs = np.stack([self._question, answers], axis=1)[self._is_answer]
        pieces, self._piece = np.unique(pairs, axis=0, return_inverse=True)
        self._question_of_piece = pieces[:, 0]
        # Large sets count for more, but not in proportion.
        set_sizes = Counter(example.data_set for example in examples)
        worth = np.array([set_sizes[e.data_set] ** -0.5 / e.evidence_count for e in examples])[self._question_of_piece]
        self._worth = worth / worth.sum()
        self._penalty = np.array([[_COMMON_PENALTY if name == "always" else _INTENT_PENALTY] for name in self.intents])

    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(len(self.intents), -1)
        by_question = (self._strengths @ weights).astype(np.float32)
        scores = (
            np.concatenate([row @ block for row, block in zip(by_question, self._blocks, strict=True)]) + self._fixed
        )
        odds = np.exp(np.clip(scores, -200, 200))
        rivals = np.bincount(self._question, odds * ~self._is_answer)[self._question_of_piece]
        own = np.bincount(self._piece, odds[self._is_answer])
        loss = self._worth @ np.log1p(rivals / own) + (self._penalty * weights**2).sum()

        slope = odds * np.bincount(self._question_of_piece, self._worth / (own + rivals))[self._question]
        slope[self._is_answer] = -odds[self._is_answer] * (self._worth * rivals / (own * (own + rivals)))[self._piece]
        slopes = np.split(slope.astype(np.float32), self._ends[:-1])
        gradient = self._strengths.T @ np.array(
            [block @ part for block, part in zip(self._blocks, slopes, strict=True)]
        )
        return float(loss), (gradient + 2 * self._penalty * weights).ravel()


def fit(examples: Sequence[Example]) -> Weights:
    """Return the weights that best rank these examples."""
    loss = Loss(examples)
    start = np.zeros(len(loss.intents) * len(loss.features))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150, "ftol": 1e-6}).x
    table: dict[str, dict[str, dict[str, float]]] = {intent: defaultdict(dict) for intent in loss.intents}
    for intent, row in zip(loss.intents, found.reshape(len(loss.intents), -1).round(2).tolist(), strict=True):
        for (channel, name), weight in zip(loss.features, row, strict=True):
            if weight:
                table[intent][channel][name] = weight
    return Weights(table)


def recall_under(weights: Weights, example: Example) -> float:
    """Return one example's recall@10 under some weights."""
    features: dict[str, dict[str, Floats]] = defaultdict(dict)
    for (channel, name), values in example.features.items():
        features[channel][name] = values
    return example.recall(sum(weigh(features, example.intents, weights).values(), start=example.fixed))


def mean_recalls(trials: Iterable[tuple[Weights, Example]]) -> dict[str, float]:
    """Return each set's recall@10."""
    recalls = defaultdict(list)
    for weights, example in trials:
        recalls[example.data_set].append(recall_under(weights, example))
    return {name: round(mean(values), 3) for name, values in recalls.items()}


def cross_validate(examples: Sequence[Example], fold_of: Callable[[Example], Hashable]) -> dict[str, float]:
    """Return each set's recall@10, every question being scored by weights fitted without its fold."""
    folds = dict.fromkeys(map(fold_of, examples))
    without = {fold: fit([example for example in examples if fold_of(example) != fold]) for fold in folds}
    return mean_recalls((without[fold_of(example)], example) for example in examples)
