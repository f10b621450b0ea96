"""Ebbinghaus's forgetting curve, slowed by salience and by ACT-R's activation. Pure functions over arrays, in days."""

import numpy as np

from triaxis.arrays import Floats
from triaxis.strength.surprise import MOST_SURPRISE

COLD = 0.05
"""The retention below which a memory is out of casual recall."""

_ORDINARY_IMPORTANCE = 0.3
_IMPORTANCE_GAIN = 5.0
_PRACTICE_GAIN = 5.0


def salience(importance: Floats, intensity: Floats, surprise: Floats) -> Floats:
    """Return how many times longer than an ordinary memory these last: 26 for a life event, 0.3 for small talk."""
    weight = np.exp(_IMPORTANCE_GAIN * (importance - _ORDINARY_IMPORTANCE))
    times: Floats = weight * (1 + intensity) * (1 + surprise / MOST_SURPRISE)
    return times


def practice(uses: Floats, age: Floats, idle: Floats) -> Floats:
    """Return the sum of t^-0.5 over the times since each use, whose logarithm is ACT-R's base-level activation.

    Only the last use is stored. The others are taken to be spread evenly over the memory's life before it.
    """
    last, first = np.sqrt(np.maximum(idle, 1)), np.sqrt(np.maximum(age, 1))
    total: Floats = np.minimum(uses, 1) / last + np.maximum(uses - 1, 0) * 2 / (first + last)
    return total


def retention(stability: Floats, uses: Floats, age: Floats, idle: Floats) -> Floats:
    """Return how much of each memory is held, from 1 down to 0, `idle` days after it was last made or used."""
    held: Floats = np.exp(-np.maximum(idle, 0) / (stability * (1 + _PRACTICE_GAIN * practice(uses, age, idle))))
    return held
