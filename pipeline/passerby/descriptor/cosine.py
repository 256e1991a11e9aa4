"""The cosine expansion of the Brownian kernel.

With layers scaled into [0, 1] and psi_k(u) = 2 cos(k pi u) / (k pi), the squared distance covariance is

    V^2(X, Y) = sum over k, l >= 1 of Cov(psi_k(X), psi_l(Y))^2

so a sum over pairs of pixels becomes a sum over pixels. Before they are squared, these covariances are the *signed
terms*: a Euclidean embedding of the joint distribution of X and Y.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Terms = NDArray[np.float32]


def cosine_terms(unit_values: ArrayLike, terms: int) -> Terms:
    """psi_1 to psi_terms of values in [0, 1], along a new last axis. Values outside the range are clipped to it."""
    frequencies = np.pi * np.arange(1, terms + 1)
    return (2 * np.cos(np.clip(unit_values, 0, 1)[..., None] * frequencies) / frequencies).astype(np.float32)


def byte_table(terms: int, low: float = 0, high: float = 255) -> Terms:
    """The terms of every 8-bit value, shaped (256, terms), for a layer whose range is `low` to `high`."""
    return cosine_terms((np.arange(256) - low) / (high - low), terms)


def position_terms(length: int, terms: int) -> Terms:
    """The terms of each pixel centre along one side of a region, shaped (length, terms). Each column sums to zero."""
    return cosine_terms((np.arange(length) + 0.5) / length, terms)
