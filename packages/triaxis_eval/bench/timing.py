"""Timing several systems so that a busy machine slows them alike."""

from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import TypeVar

import numpy as np

T = TypeVar("T")
Figures = dict[str, dict[str, object]]
"""A table: for each row's name, its values by column."""

_BLOCK = 20


def race(calls: Mapping[str, Callable[[T], object]], inputs: Sequence[T]) -> Figures:
    """Give every input to every call, taking turns in blocks. The first block only warms up."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for start in range(0, len(inputs), _BLOCK):
        for name, call in calls.items():
            seconds[name] += [time_once(call, given) for given in inputs[start : start + _BLOCK]]
    return {name: summary(times[_BLOCK:]) for name, times in seconds.items()}


def time_once(call: Callable[[T], object], given: T) -> float:
    """Return the seconds that one call takes."""
    began = perf_counter()
    call(given)
    return perf_counter() - began


def summary(seconds: Sequence[float]) -> dict[str, object]:
    """Return the median and the 95th percentile, in milliseconds."""
    median, p95 = np.percentile(np.multiply(seconds, 1000), [50, 95]).round(2).tolist()
    return {"median ms": median, "p95 ms": p95}
