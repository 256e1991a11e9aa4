"""Eigenvalues of many small symmetric matrices at once, by Jacobi rotations.

LAPACK spends most of its time on overhead at this size. Here the matrices run along the last axis, so one instruction
serves several. Jacobi also keeps the small eigenvalues of a badly scaled matrix, which their logarithms need.
"""

import numpy as np

from passerby.descriptor.kernels.tiles import Doubles, inline, kernel

_TOGETHER = 64
_MOST_SWEEPS = 30


@inline
def _rotate(first: Doubles, second: Doubles, cosines: Doubles, sines: Doubles) -> None:
    for at in range(len(first)):
        a, b = first[at], second[at]
        first[at], second[at] = cosines[at] * a - sines[at] * b, sines[at] * a + cosines[at] * b


@kernel
def _unsettled(upper: Doubles) -> bool:
    count = 0
    for p in range(len(upper)):
        for q in range(p + 1, len(upper)):
            for at in range(upper.shape[2]):
                count += upper[p, q, at] ** 2 > 1e-22 * abs(upper[p, p, at] * upper[q, q, at]) + 1e-80
    return count > 0


@kernel
def _sweep(upper: Doubles, vectors: Doubles, cosines: Doubles, sines: Doubles) -> None:
    side = len(upper)
    for p in range(side):
        for q in range(p + 1, side):
            for at in range(upper.shape[2]):
                entry, gap = upper[p, q, at], 0.5 * (upper[q, q, at] - upper[p, p, at])
                entry = entry if abs(entry) > 1e-60 else 0.0  # denormal numbers are slow
                tangent = entry / (gap + np.copysign(np.sqrt(gap * gap + entry * entry + 1e-200), gap))
                cosines[at] = 1 / np.sqrt(1 + tangent * tangent)
                sines[at] = tangent * cosines[at]
            for at in range(upper.shape[2]):
                shift = sines[at] / cosines[at] * upper[p, q, at]
                upper[p, p, at], upper[q, q, at], upper[p, q, at] = upper[p, p, at] - shift, upper[q, q, at] + shift, 0
            for k in range(side):
                if k != p and k != q:
                    _rotate(upper[min(k, p), max(k, p)], upper[min(k, q), max(k, q)], cosines, sines)
            for k in range(len(vectors)):
                _rotate(vectors[k, p], vectors[k, q], cosines, sines)


@kernel
def eigen(matrices: Doubles, with_vectors: bool) -> tuple[Doubles, Doubles]:
    """The eigenvalues of (count, n, n), in no order, and their eigenvectors as columns if they are wanted."""
    side = matrices.shape[1]
    rows = side if with_vectors else 0
    all_values, all_vectors = np.empty((len(matrices), side)), np.empty((len(matrices), rows, side))
    for start in range(0, len(matrices), _TOGETHER):
        count = min(_TOGETHER, len(matrices) - start)
        upper, vectors, scales = np.empty((side, side, count)), np.zeros((rows, side, count)), np.empty(count)
        for at in range(count):
            scales[at] = 1e-300
            for i in range(side):
                scales[at] = max(scales[at], abs(matrices[start + at, i, i]))
            for i in range(side):
                for j in range(i, side):
                    upper[i, j, at] = matrices[start + at, i, j] / scales[at]
            for i in range(rows):
                vectors[i, i, at] = 1
        cosines, sines = np.empty(count), np.empty(count)
        for _ in range(_MOST_SWEEPS):
            if not _unsettled(upper):
                break
            _sweep(upper, vectors, cosines, sines)
        for at in range(count):
            for j in range(side):
                all_values[start + at, j] = upper[j, j, at] * scales[at]
                for i in range(rows):
                    all_vectors[start + at, i, j] = vectors[i, j, at]
    return all_values, all_vectors
