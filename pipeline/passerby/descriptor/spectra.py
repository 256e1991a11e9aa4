"""Functions of symmetric matrices through their eigenvalues, and the treatment of singular ones.

A flat region, a constant layer or two equal layers give a singular descriptor, which has no logarithm. Wherever one is
needed, eigenvalues below `FLOOR` times the matrix's largest are raised to that (to `FLOOR` itself in a matrix of
zeros). Other matrices are untouched. Distances to a singular matrix are then finite, but large: add a small multiple
of the identity first if flat regions should count as near to almost flat ones.
"""

import numpy as np
from numpy.typing import ArrayLike

from passerby.descriptor.checks import as_floats, require_finite
from passerby.descriptor.kernels.eigen import eigen
from passerby.descriptor.matrices import Matrices
from passerby.errors import InputError

FLOOR = 1e-10
_ROUNDING = 1e-4  # how far from symmetric, or below zero, single-precision sums may leave a descriptor
_LARGEST_BY_JACOBI = 24


def as_matrices(matrices: ArrayLike, name: str) -> Matrices:
    array = as_floats(matrices, name)
    if array.ndim < 2 or array.shape[-1] != array.shape[-2] or array.shape[-1] == 0:
        raise InputError(f"{name} must be square, shaped (..., n, n), not {array.shape}")
    require_finite(array, name)
    return array.astype(np.float64, copy=False)


def spectrum(matrices: Matrices, with_vectors: bool = True) -> tuple[Matrices, Matrices]:
    """Eigenvalues in no order, and eigenvectors as columns."""
    side = matrices.shape[-1]
    if side > _LARGEST_BY_JACOBI:
        return np.linalg.eigh(matrices)
    values, vectors = eigen(np.require(matrices, requirements=["C", "W"]).reshape(-1, side, side), with_vectors)
    return values.reshape(matrices.shape[:-1]), vectors.reshape(*matrices.shape[:-2], *vectors.shape[1:])


def positive_spectrum(matrices: Matrices) -> tuple[Matrices, Matrices]:
    """`spectrum` with the floor applied. A matrix that cannot be a descriptor is refused."""
    values, vectors = spectrum(matrices)
    largest = np.abs(values).max(axis=-1, keepdims=True)
    if (np.abs(matrices - matrices.mT) > _ROUNDING * largest[..., None]).any():
        raise InputError("a matrix is not symmetric")
    if not (values >= -_ROUNDING * largest).all():
        raise InputError("a matrix is not positive semi-definite: it has a negative eigenvalue")
    return np.maximum(values, FLOOR * np.where(largest > 0, largest, 1)), vectors


def composed(values: Matrices, vectors: Matrices) -> Matrices:
    return (vectors * values[..., None, :]) @ vectors.mT


def positive(matrices: Matrices) -> Matrices:
    return composed(*positive_spectrum(matrices))


def logarithm(matrices: Matrices) -> Matrices:
    values, vectors = positive_spectrum(matrices)
    return composed(np.log(values), vectors)


def exponential(matrices: Matrices) -> Matrices:
    values, vectors = spectrum(matrices)
    return composed(np.exp(values), vectors)


def whitener(matrices: Matrices) -> Matrices:
    """W such that W' M W is the identity."""
    values, vectors = positive_spectrum(matrices)
    return vectors / np.sqrt(values)[..., None, :]


def relative_logs(whiteners: Matrices, matrices: Matrices, with_vectors: bool) -> tuple[Matrices, Matrices]:
    """The logarithms of the generalised eigenvalues of positive `matrices`, and their vectors after whitening."""
    values, vectors = spectrum(whiteners.mT @ matrices @ whiteners, with_vectors)
    # Two floors bound the ratio of the eigenvalues. Only rounding goes past that.
    return np.log(np.maximum(values, FLOOR**2 * values.max(axis=-1, keepdims=True))), vectors
