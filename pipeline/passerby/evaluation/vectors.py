"""Comparing people by Euclidean signatures, as the matcher does."""

import numpy as np
from numpy.typing import NDArray

from passerby.evaluation.ranking import Group, Indices, Split

Vectors = NDArray[np.floating]


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def without_camera_means(vectors: Vectors, cameras: Indices) -> Vectors:
    """Take from each signature the mean of its camera's, which needs no labels of people."""
    centred = vectors.copy()
    for camera in np.unique(cameras):
        centred[cameras == camera] -= vectors[cameras == camera].mean(axis=0)
    return _unit(centred)


def vector_distances(vectors: Vectors, split: Split) -> Vectors:
    """One less the cosine between the mean signatures of each probe and each gallery entry."""

    def means(groups: list[Group]) -> Vectors:
        return _unit(np.stack([vectors[list(group)].mean(axis=0, dtype=np.float64) for group in groups]))

    # A matrix product may round equal rows differently, which would break ties by chance.
    return np.round(1 - means(split.probes) @ means(split.gallery).T, 10)
