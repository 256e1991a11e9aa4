"""Turn what callers pass into float arrays, or say why it cannot be used."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from passerby.errors import InputError

Floats = NDArray[np.floating]
Choice = TypeVar("Choice")


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Single precision where that holds every value of the type exactly, and double otherwise."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked values: leave those out")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return array.astype(np.float32 if np.can_cast(array.dtype, np.float32) else np.float64, copy=False)


def require_finite(array: Floats, name: str) -> None:
    if not (finite := np.isfinite(array)).all():
        place = tuple(map(int, np.unravel_index(finite.argmin(), array.shape)))
        raise InputError(f"{name} must be finite, but has {'NaN' if np.isnan(array[place]) else 'infinity'} at {place}")


def as_samples(samples: ArrayLike) -> Floats:
    """Shaped (..., pixels, layers). The caller checks that they are finite, which a kernel can do for nothing."""
    array = as_floats(samples, "samples")
    if array.ndim < 2:
        raise InputError(f"samples must be shaped (..., pixels, layers), not {array.shape}")
    if 0 in array.shape[-2:]:
        raise InputError(f"the region is empty: it has {array.shape[-2]} pixels and {array.shape[-1]} layers")
    return array


def as_picture(picture: ArrayLike, name: str) -> Floats:
    """Shaped (height, width, layers). A plain (height, width) is one layer."""
    array = as_floats(picture, name)
    if array.ndim not in (2, 3):
        raise InputError(f"{name} must be shaped (height, width) or (height, width, layers), not {array.shape}")
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}")
    require_finite(array, name)
    return np.atleast_3d(array)


def chosen(choices: Mapping[str, Choice], name: str, kind: str) -> Choice:
    if name not in choices:
        raise InputError(f"there is no {kind} {name!r}: choose from {', '.join(choices)}")
    return choices[name]


def require_bgr(crop: NDArray[np.uint8]) -> None:
    if not isinstance(crop, np.ndarray):
        raise InputError(f"a crop must be an 8-bit BGR array, not {type(crop).__name__}")
    if crop.shape[2:] != (3,) or crop.dtype != np.uint8 or crop.size == 0:
        raise InputError(f"a crop must be 8-bit BGR and not empty, but this is {crop.dtype} {crop.shape}")
