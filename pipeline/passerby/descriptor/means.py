"""Weighted means of descriptors: (..., count, n, n) becomes (..., n, n).

`weights` is shaped (count,) or (..., count), and need not sum to 1.
"""

import numpy as np
from numpy.typing import ArrayLike

from passerby.descriptor import spectra
from passerby.descriptor.checks import as_floats, require_finite
from passerby.descriptor.matrices import Matrices
from passerby.errors import InputError

_MOST_STEPS = 200


def _stack_and_shares(matrices: ArrayLike, weights: ArrayLike | None) -> tuple[Matrices, Matrices]:
    stack = spectra.as_matrices(matrices, "matrices")
    if stack.ndim < 3 or stack.shape[-3] == 0:
        raise InputError(f"a mean needs at least one matrix, shaped (..., count, n, n), not {stack.shape}")
    shares = np.ones(stack.shape[-3]) if weights is None else as_floats(weights, "weights").astype(np.float64)
    if shares.shape not in (stack.shape[-3:-2], stack.shape[:-2]):
        raise InputError(f"weights shaped {shares.shape} do not fit matrices shaped {stack.shape}")
    require_finite(shares, "weights")
    if (shares < 0).any() or not shares.any(axis=-1).all():
        raise InputError("weights must not be negative, nor all zero")
    return stack, shares / shares.sum(axis=-1, keepdims=True)


def _weighted(stack: Matrices, shares: Matrices) -> Matrices:
    return np.einsum("...k,...kij->...ij", shares, stack)


def euclidean_mean(matrices: ArrayLike, weights: ArrayLike | None = None) -> Matrices:
    """The mean of each entry."""
    return _weighted(*_stack_and_shares(matrices, weights))


def log_euclidean_mean(matrices: ArrayLike, weights: ArrayLike | None = None) -> Matrices:
    """The exponential of the mean logarithm."""
    stack, shares = _stack_and_shares(matrices, weights)
    return spectra.exponential(_weighted(spectra.logarithm(stack), shares))


def riemannian_mean(matrices: ArrayLike, weights: ArrayLike | None = None, tolerance: float = 1e-9) -> Matrices:
    """The matrix with the least weighted sum of squared geodesic distances, to within `tolerance` in that distance."""
    stack, shares = _stack_and_shares(matrices, weights)
    shape, side = stack.shape[:-3], stack.shape[-1]
    shares = np.broadcast_to(shares, stack.shape[:-2]).reshape(-1, stack.shape[-3])
    values, vectors = spectra.positive_spectrum(stack.reshape(*shares.shape, side, side))
    stack = spectra.composed(values, vectors)
    means = spectra.exponential(_weighted(spectra.composed(np.log(values), vectors), shares))
    moving = np.arange(len(means))
    for _ in range(_MOST_STEPS):
        whiteners = spectra.whitener(means[moving])
        logs, vectors = spectra.relative_logs(whiteners[:, None], stack[moving], with_vectors=True)
        direction = _weighted(spectra.composed(logs, vectors), shares[moving])
        # A full step overshoots where the matrices lie far apart. This bounds the curvature from their spread.
        half_spread = np.maximum(np.ptp(logs, axis=-1) / 2, 1e-6)
        step = 2 / (1 + (shares[moving] * half_spread / np.tanh(half_spread)).sum(axis=-1))
        roots = means[moving] @ whiteners
        means[moving] = roots @ spectra.exponential(step[:, None, None] * direction) @ roots.mT
        moving = moving[np.linalg.norm(direction, axis=(1, 2)) > tolerance]
        if not len(moving):
            break
    return ((means + means.mT) / 2).reshape(*shape, side, side)
