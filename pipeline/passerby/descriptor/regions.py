"""Descriptors of parts of a picture of layers, (height, width, layers): boxes, a grid, or every window."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from passerby.descriptor.checks import Floats, as_floats, as_picture, chosen, require_finite
from passerby.descriptor.kernels.windows import Pair, window_brownians, window_covariances
from passerby.descriptor.matrices import DESCRIPTORS, TERMS, Descriptor, Matrices, require_terms, standardised
from passerby.errors import InputError

_VALUES_AT_ONCE = 1 << 20


def describe(layers: ArrayLike, boxes: ArrayLike | None = None, descriptor: Descriptor = "brownian") -> Matrices:
    """The descriptor of the whole picture, of one box, or of boxes shaped (..., 4).

    A box is left, top, right and bottom, rounded to whole pixels, and must lie within the picture.
    """
    function, picture = chosen(DESCRIPTORS, descriptor, "descriptor"), as_picture(layers, "layers")
    height, width, count = picture.shape
    corners = as_floats((0, 0, width, height) if boxes is None else boxes, "boxes")
    if corners.shape[-1:] != (4,):
        raise InputError(f"a box is left, top, right and bottom, but boxes are shaped {corners.shape}")
    require_finite(corners, "boxes")
    out = np.empty((*corners.shape[:-1], count, count))
    for index in np.ndindex(corners.shape[:-1]):
        left, top, right, bottom = box = tuple(round(float(side)) for side in corners[index])
        if right <= left or bottom <= top:
            raise InputError(f"the box {box} is empty: a box is left, top, right and bottom")
        if left < 0 or top < 0 or right > width or bottom > height:
            raise InputError(f"the box {box} is off the picture, which is {width} wide and {height} high")
        out[index] = function(picture[top:bottom, left:right].reshape(-1, count))
    return out


def describe_grid(
    layers: ArrayLike, size: int | Pair = 16, step: int | Pair = 8, descriptor: Descriptor = "brownian"
) -> Matrices:
    """The descriptor of each cell, shaped (rows, columns, layers, layers). Pairs are (across, down), in pixels."""
    function, picture = chosen(DESCRIPTORS, descriptor, "descriptor"), as_picture(layers, "layers")
    (width, height), (across, down), count = _window(size, picture), _pair(step, "step"), picture.shape[2]
    cells = sliding_window_view(picture, (height, width, count))[::down, ::across, 0]
    out = np.empty((*cells.shape[:2], count, count))
    # Overlapping cells are copied to be described, so only a few are at a time.
    at_once = max(_VALUES_AT_ONCE // (width * height * count), 1)
    rows, columns = max(at_once // cells.shape[1], 1), at_once
    for row in range(0, cells.shape[0], rows):
        for column in range(0, cells.shape[1], columns):
            part = np.s_[row : row + rows, column : column + columns]
            out[part] = function(cells[part].reshape(*out[part].shape[:2], -1, count))
    return out


def dense_scan(
    layers: ArrayLike,
    size: int | Pair,
    step: int | Pair = 1,
    descriptor: Descriptor = "brownian-fast",
    terms: int = TERMS,
) -> Matrices:
    """`describe_grid` by integral images, so that a window costs the same whatever its size.

    Covariance and correlation are the same as the grid's. `brownian-fast` must scale each layer to its range in the
    whole picture, not in each window, so it needs more `terms` for the same error. Layers that are plain x or y are
    spared that. The exact `brownian` sums over pairs of pixels, which no integral image can, and goes window by window.
    """
    chosen(DESCRIPTORS, descriptor, "descriptor")
    if descriptor == "brownian":
        return describe_grid(layers, size, step, descriptor)
    picture = as_picture(layers, "layers")
    size, step = _window(size, picture), _pair(step, "step")
    channels = picture.transpose(0, 2, 1).astype(np.float64, order="C")
    if descriptor == "brownian-fast":
        require_terms(terms)
        return _brownian_scan(channels, size, step, terms)
    channels -= channels.mean(axis=(0, 2), keepdims=True)
    covariances = window_covariances(channels, size, step)
    # What is left of a constant layer is the rounding of the integral image.
    varies = np.einsum("...ii->...i", covariances) > 1e-13 * np.abs(channels).max(axis=(0, 2)) ** 2
    if not varies.all():
        covariances *= varies[..., :, None] & varies[..., None, :]
    covariances *= size[0] * size[1] / max(size[0] * size[1] - 1, 1)
    return covariances if descriptor == "covariance" else standardised(covariances)


def _brownian_scan(planes: Matrices, size: Pair, step: Pair, terms: int) -> Matrices:
    height, count, width = planes.shape
    starts = [np.arange(0, side - own + 1, gap) for side, own, gap in zip((width, height), size, step, strict=True)]
    weights = [np.ones((count, terms, 2, len(start))) for start in starts]
    sources, orders = np.full((count, terms, 2), -1), np.arange(1, terms + 1)
    channels: list[Floats] = []
    for layer, plane in enumerate(planes.transpose(1, 0, 2)):
        axis = _coordinate_axis(plane)
        sources[layer, :, 0] = len(channels) + np.arange(terms)
        weights[0][layer] /= orders[:, None, None]
        if axis is None:
            channels += _cosines(np.pi * (plane - plane.min()) / (np.ptp(plane) or 1), terms)
            continue
        # cos(a - b) = cos a cos b + sin a sin b moves the terms of position along with the window.
        frequencies = np.pi * orders[:, None] / max(size[axis] - 1, 1)
        angles = np.expand_dims(frequencies * np.arange((width, height)[axis]), 1 + axis)
        channels += list(np.broadcast_to(np.concatenate([np.cos(angles), np.sin(angles)]), (2 * terms, height, width)))
        sources[layer, :, 1] = sources[layer, :, 0] + terms
        weights[axis][layer] *= np.stack([np.cos(frequencies * starts[axis]), np.sin(frequencies * starts[axis])], 1)
    return window_brownians(np.stack(channels, axis=1), size, step, sources, *weights)


def _cosines(angles: Floats, terms: int) -> list[Floats]:
    """cos(k angles) for k from 1, by Chebyshev's recurrence."""
    cosines = [np.ones_like(angles), np.cos(angles.astype(np.float32)).astype(np.float64)]
    for _ in range(terms - 1):
        cosines.append(2 * cosines[1] * cosines[-1] - cosines[-2])
    return cosines[1:]


def _coordinate_axis(plane: Floats) -> int | None:
    """0 for a layer that counts pixels across, 1 for one that counts them down."""
    for axis, lines in enumerate((plane, plane.T)):
        if lines.shape[1] > 1 and (np.diff(lines[0]) == 1).all() and (lines == lines[0]).all():
            return axis
    return None


def _pair(value: int | Pair, name: str) -> Pair:
    pair = np.asarray(value)
    if pair.shape not in ((), (2,)) or pair.dtype.kind not in "iu" or pair.min() < 1:
        raise InputError(f"{name} must be a whole number of pixels from 1, or a pair (across, down), not {value!r}")
    return int(pair.flat[0]), int(pair.flat[-1])


def _window(size: int | Pair, picture: Floats) -> Pair:
    width, height = _pair(size, "size")
    if width > picture.shape[1] or height > picture.shape[0]:
        raise InputError(f"a {width}x{height} window does not fit the {picture.shape[1]}x{picture.shape[0]} picture")
    return width, height
