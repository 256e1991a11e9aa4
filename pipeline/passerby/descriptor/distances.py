"""Distances between descriptors. Arguments are shaped (..., n, n) and broadcast against each other.

`passerby.descriptor.spectra` says how singular matrices are treated.
"""

import numpy as np
from numpy.typing import ArrayLike

from passerby.descriptor import spectra
from passerby.descriptor.matrices import Matrices
from passerby.errors import InputError


def _pair(a: ArrayLike, b: ArrayLike) -> tuple[Matrices, Matrices]:
    first, second = spectra.as_matrices(a, "a"), spectra.as_matrices(b, "b")
    sides = zip(first.shape[::-1], second.shape[::-1], strict=False)
    if first.shape[-1] != second.shape[-1] or any(1 != m != n != 1 for m, n in sides):
        raise InputError(f"matrices shaped {first.shape} and {second.shape} cannot be compared")
    return first, second


def euclidean_distance(a: ArrayLike, b: ArrayLike) -> Matrices:
    """The root of the summed squared differences of all entries."""
    return np.linalg.norm(np.subtract(*_pair(a, b)), axis=(-2, -1))


def l1_distance(a: ArrayLike, b: ArrayLike) -> Matrices:
    """The summed absolute differences of all entries."""
    return np.abs(np.subtract(*_pair(a, b))).sum(axis=(-2, -1))


def upper_triangle(matrices: Matrices) -> Matrices:
    """Symmetric matrices as vectors of the same Euclidean length: entries off the diagonal are multiplied by root 2."""
    rows, columns = np.triu_indices(matrices.shape[-1])
    return matrices[..., rows, columns] * np.where(rows == columns, 1, np.sqrt(2))


def tangent_vector(matrices: ArrayLike, base: ArrayLike | None = None) -> Matrices:
    """Coordinates on the tangent plane at `base`, or at the identity: the upper triangle of log(B^-1/2 M B^-1/2)."""
    if base is None:
        return upper_triangle(spectra.logarithm(spectra.as_matrices(matrices, "matrices")))
    matrices, base = _pair(matrices, base)
    values, vectors = spectra.positive_spectrum(base)
    relative = spectra.relative_logs(spectra.composed(values**-0.5, vectors), spectra.positive(matrices), True)
    return upper_triangle(spectra.composed(*relative))


def tangent_l1_distance(a: ArrayLike, b: ArrayLike, base: ArrayLike | None = None) -> Matrices:
    """The L1 distance between the two `tangent_vector`s."""
    a, b = _pair(a, b)
    return np.abs(tangent_vector(a, base) - tangent_vector(b, base)).sum(axis=-1)


def geodesic_distance(a: ArrayLike, b: ArrayLike) -> Matrices:
    """Förstner and Moonen's distance: the root of the summed squared logarithms of the generalised eigenvalues."""
    a, b = _pair(a, b)
    return whitened_distance(spectra.whitener(a), spectra.positive(b))


def whitened_distance(whiteners: Matrices, matrices: Matrices) -> Matrices:
    """`geodesic_distance` without the checks, for those who compare with one side often: see `spectra.whitener`."""
    logs, _ = spectra.relative_logs(whiteners, matrices, with_vectors=False)
    return np.sqrt(np.einsum("...i,...i", logs, logs))
