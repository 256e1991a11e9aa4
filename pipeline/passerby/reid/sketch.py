"""Shorter vectors with nearly the same inner products."""

from functools import lru_cache

import numpy as np

from passerby.reid.parts import Vector


@lru_cache(maxsize=8)
def _signs(length: int) -> Vector:
    # Stored signatures depend on these, and only the legacy generator promises the same stream in every version.
    return (np.random.RandomState(0).randint(0, 2, length) * 2 - 1).astype(np.float32)


def sketch(vector: Vector, length: int) -> Vector:
    """A count sketch: random signs, then folds of `length` summed. Cosines err by about 1 / sqrt(length)."""
    padded = np.zeros(-(-len(vector) // length) * length, np.float32)
    padded[: len(vector)] = vector * _signs(len(vector))
    return padded.reshape(-1, length).sum(axis=0)
