"""What the exact and the fast Brownian kernels share: scaling, aligned memory, and the last division."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.descriptor.kernels.lanes import BYTES, extremes, load, store

Doubles = NDArray[np.float64]
Four = tuple[Any, Any, Any, Any]

TILE = 4
"""Layers, or terms, whose products are summed in registers at once."""
DOUBLES, SINGLES = BYTES // 8, BYTES // 4

# Sums may not be reordered, which would lose the precision of a layer with a large offset.
kernel = njit(cache=True, fastmath={"contract"}, error_model="numpy")
inline = njit(forceinline=True)


@kernel
def aligned_zeros(size: int, dtype: Any) -> NDArray[Any]:
    """Starts on a cache line: a load that straddles two takes twice as long."""
    spare = np.zeros(size + BYTES, dtype)
    start = (BYTES - np.intp(spare.ctypes.data) % BYTES) // spare.itemsize
    return spare[start : start + size]


@inline
def load_four(array: NDArray[Any], at: int, stride: int) -> Four:
    return load(array, at), load(array, at + stride), load(array, at + 2 * stride), load(array, at + 3 * stride)


@kernel
def scale_layers(region: NDArray[np.floating], units: NDArray[np.floating]) -> None:
    """Write `region`, each layer scaled to [0, 1], to the flat `units`. A value that is not finite leaves a NaN."""
    pixels, layers = region.shape
    flat, count = region.reshape(-1), BYTES // region.itemsize
    # Thirty-two pixels side by side make rows of whole vectors.
    span, whole = 32 * layers, pixels // 32 * 32 * layers
    bounds, steps = np.empty((2, count * layers), region.dtype), np.empty((2, span))
    for column in range(0, count * layers if whole else 0, count):
        low = high = load(flat, column)
        for at in range(column, whole, count * layers):
            low, high = extremes(low, high, load(flat, at))
        store(bounds, column, low)
        store(bounds, count * layers + column, high)
    for layer in range(layers):
        lowest = highest = flat[layer]
        for at in range(layer, count * layers if whole else 0, layers):
            lowest, highest = min(lowest, bounds[0, at]), max(highest, bounds[1, at])
        for at in range(whole + layer, len(flat), layers):
            lowest, highest = min(lowest, flat[at]), max(highest, flat[at])
        half_range = 0.5 * highest - 0.5 * lowest  # halves cannot overflow
        for at in range(np.uintp(layer), np.uintp(span), np.uintp(layers)):
            steps[0, at], steps[1, at] = 0.5 * lowest, 1 / half_range if half_range > 1e-300 else 0.0
    for start in range(0, len(flat), span):
        for at in range(np.uintp(min(span, len(flat) - start))):
            units[np.uintp(start) + at] = (0.5 * flat[np.uintp(start) + at] - steps[0, at]) * steps[1, at]


@kernel
def standardise(matrix: Doubles) -> None:
    """Turn the upper triangle of V squared into all of R squared. A constant layer gives 0, even against itself."""
    for i in range(len(matrix)):
        matrix[i, i] = 1 / np.sqrt(matrix[i, i]) if matrix[i, i] > 0 else 0.0
    for i in range(len(matrix)):
        for j in range(i + 1, len(matrix)):
            matrix[i, j] = matrix[j, i] = min(max(matrix[i, j] * matrix[i, i] * matrix[j, j], 0.0), 1.0)
        matrix[i, i] = matrix[i, i] > 0
