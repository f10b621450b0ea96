"""Laying vectors out on a plane."""

import numpy as np

from triaxis.arrays import Floats


def on_plane(vectors: list[Floats]) -> list[tuple[float, float]]:
    """Return the directions' first two principal components, each scaled to reach -1 or 1."""
    # A declared domain has an empty centroid until it has been embedded.
    matrix = np.zeros((len(vectors), max([2, *map(len, vectors)])))
    for row, vector in zip(matrix, vectors, strict=True):
        row[: len(vector)] = vector / (np.linalg.norm(vector) or 1)
    points = np.zeros((len(vectors), 2))
    if len(vectors) > 1:
        left, spread, _ = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
        points = left[:, :2] / np.abs(left[:, :2]).max(axis=0) * (spread[:2] > 1e-6)
        # A component's sign is arbitrary, and the map should not flip between visits.
        points *= np.where(points[0] > 0, -1, 1)
    return [(x, y) for x, y in points.round(4).tolist()]
