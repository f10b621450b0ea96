"""Array types and the few array operations that several modules share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def top(scores: Floats, count: int) -> Ints:
    """Return the places of the highest positive scores, in no order."""
    if len(scores) > 32 * count:
        # The best of a sample bound the best of all, which spares a partition of the whole array.
        bound = np.partition(scores[::16], -count)[-count]
        places = np.flatnonzero(scores >= bound if bound > 0 else scores > 0)
    else:
        places = np.flatnonzero(scores > 0)
    return places if len(places) <= count else places[np.argpartition(scores[places], -count)[-count:]]


def dots(first: Floats, second: Floats) -> Floats:
    """Return dot products along the last axis.

    Unlike `@` this never wakes OpenBLAS's threads, which on a busy machine turn 0.2 ms into 20.
    """
    products: Floats = np.vecdot(first, second)
    return products


def unit(vectors: Floats) -> Floats:
    """Scale vectors to length one, leaving zero vectors alone."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def with_room(array: NDArray[Any], length: int) -> NDArray[Any]:
    """Return the array if it has `length` rows, or else a zero-padded copy with some to spare."""
    if len(array) >= length:
        return array
    grown = np.zeros((length + length // 4 + 16, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
