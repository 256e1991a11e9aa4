"""The region descriptors: each turns samples (..., pixels, layers) into matrices (..., layers, layers)."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from passerby.descriptor.checks import Floats, as_samples, require_finite
from passerby.descriptor.kernels.exact import exact, unit_layers
from passerby.descriptor.kernels.fast import fast
from passerby.errors import InputError

Matrices = NDArray[np.float64]
Descriptor = Literal["brownian", "brownian-fast", "covariance", "correlation"]

TERMS = 4
MOST_TERMS = 64
_VALUES_AT_ONCE = 1 << 16


def brownian(samples: ArrayLike, method: Literal["exact", "fast"] = "exact", terms: int = TERMS) -> Matrices:
    """The Brownian descriptor of Bak, Kumar and Bremond: the squared distance correlation of each pair of layers.

    R^2(X, Y) = V^2(X, Y) / sqrt(V^2(X, X) V^2(Y, Y)), where V^2 is the mean product of the double-centred distances
    between pixels. It lies in [0, 1], and is 0 where a layer is constant, on the diagonal too.

    `exact` takes n log n time and linear memory in the pixels. `fast` keeps the first `terms` terms of the expansion
    in `passerby.descriptor.cosine`, with each layer scaled to its range within the region, and takes linear time.
    """
    if method not in ("exact", "fast"):
        raise InputError(f"there is no method {method!r}: choose from exact, fast")
    require_terms(terms)
    array = as_samples(samples)
    pixels, layers = array.shape[-2:]
    regions = np.ascontiguousarray(array).reshape(-1, pixels, layers)
    regions.flags.writeable = False  # numba would compile once more for a caller's read-only array
    out = np.empty((len(regions), layers, layers))
    if method == "exact":
        require_finite(array, "samples")
        for part, some in _batches(regions):
            units = np.ascontiguousarray(unit_layers(some).mT)
            exact(units, units.argsort(), out[part])
    elif not fast(regions, int(terms), out):
        require_finite(array, "samples")
    return out.reshape(*array.shape[:-2], layers, layers)


def require_terms(terms: int) -> None:
    if not isinstance(terms, int | np.integer) or not 1 <= terms <= MOST_TERMS:
        raise InputError(f"terms must be a whole number from 1 to {MOST_TERMS}, not {terms!r}")


def _batches(array: Floats) -> Iterator[tuple[slice, Floats]]:
    """A few regions at a time, so that working copies stay in the cache however large the batch."""
    regions = array.reshape(-1, *array.shape[-2:])
    count = max(_VALUES_AT_ONCE // math.prod(array.shape[-2:]), 1)
    for start in range(0, len(regions), count):
        yield slice(start, start + count), regions[start : start + count]


def covariance(samples: ArrayLike) -> Matrices:
    """The region covariance of Tuzel, Porikli and Meer, with 1 / (pixels - 1). One pixel gives zeros."""
    array = as_samples(samples)
    require_finite(array, "samples")
    pixels, layers = array.shape[-2:]
    out = np.empty((math.prod(array.shape[:-2]), layers, layers))
    for part, regions in _batches(array):
        # Taking the first pixel away makes a constant layer exactly zero, which taking the mean away does not.
        deviations = np.subtract(regions.mT, regions.mT[..., :1], dtype=np.float64, order="C")
        deviations -= deviations.mean(axis=2, keepdims=True)
        out[part] = deviations @ deviations.mT / max(pixels - 1, 1)
    return out.reshape(*array.shape[:-2], layers, layers)


def correlation(samples: ArrayLike) -> Matrices:
    """Pearson's correlation of each pair of layers. It is 0 where a layer is constant, on the diagonal too."""
    return standardised(covariance(samples))


def standardised(covariances: Matrices) -> Matrices:
    spreads = np.sqrt(np.maximum(np.einsum("...ii->...i", covariances), 0))
    scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
    return np.clip(covariances * (scales[..., :, None] * scales[..., None, :]), -1, 1)


DESCRIPTORS: dict[str, Callable[[ArrayLike], Matrices]] = {
    "brownian": brownian,
    "brownian-fast": partial(brownian, method="fast"),
    "covariance": covariance,
    "correlation": correlation,
}
