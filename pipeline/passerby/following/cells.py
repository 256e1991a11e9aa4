"""A box as a grid of cells, each holding as many signed terms as the tracker's search kernel slides.

The pipeline's tracker is corrected by a detector, so colour and edge strength are enough for it. A target that is
followed alone also needs the direction of its edges, and brightness that is relative to the light.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from passerby.descriptor.cosine import byte_table
from passerby.messages import Box
from passerby.pictures import Pixels
from passerby.tracking import search
from passerby.tracking.search import DEPTH, Floats

f32 = np.float32

_EDGE_KNEE = 12.0
_TERMS = 3
# A cell is the mean of four samples.
_BRIGHTNESS, _COLOUR = f32(0.7 / 4) * byte_table(_TERMS), f32(1 / 4) * byte_table(_TERMS, 88, 168)


class Light(NamedTuple):
    """The mean brightness around a target, and the gain that gives it a standard contrast."""

    mean: float
    gain: float


def light_in(yuv: Pixels, box: Box) -> Light:
    means, spreads = cv2.meanStdDev(search.sample_layers(yuv, box, 16, 16))
    return Light(means.item(0), 55 / (spreads.item(0) + 10))


def cells_of(yuv: Pixels, box: Box, rows: int, columns: int, light: Light) -> Floats:
    """Shaped (rows, columns, DEPTH): seven terms of the gradient, then three each of Y, Cb and Cr."""
    # One more sample on each side serves the gradient.
    window = search.window_around(box, 2 * rows, 2 * columns, 1, 1)
    layers = search.sample_layers(yuv, window, 2 * rows + 2, 2 * columns + 2)
    return _cells(layers, light.mean, light.gain, _EDGE_KNEE / light.gain, _BRIGHTNESS, _COLOUR)


@njit(cache=True, fastmath=True, error_model="numpy")
def _cells(layers: Pixels, mean: float, gain: float, knee: float, brightness: Floats, colour: Floats) -> Floats:
    rows, width = layers.shape[0] // 2 - 1, layers.shape[1]
    luma = layers[:, :, 0].astype(f32).reshape(-1)
    relit = np.empty((256, _TERMS), f32)
    for level in range(256):
        standard = min(max(int((level - mean) * gain + 128), 0), 255)
        for term in range(_TERMS):
            relit[level, term] = brightness[standard, term]
    cells, edges = np.empty((rows, width // 2 - 1, DEPTH), f32), np.empty((7, 2 * width), f32)
    for row in range(rows):
        # Both lines of samples in one run, which is long enough to vectorise.
        above, left = luma[2 * row * width + 1 :], luma[(2 * row + 1) * width :]
        right, below = left[2:], above[2 * width :]
        for at in range(2 * width - 2):
            across, down = right[at] - left[at], below[at] - above[at]
            slope = np.sqrt(across * across + down * down) + f32(1e-3)
            strength, cos, sin = f32(0.25) * slope / (slope + f32(knee)), across / slope, down / slope
            cos2, sin2 = cos * cos - sin * sin, f32(2) * cos * sin
            edges[0, at] = strength
            edges[1, at], edges[2, at] = f32(0.6) * strength * cos, f32(0.6) * strength * sin
            edges[3, at], edges[4, at] = strength * cos2, strength * sin2
            edges[5, at] = f32(0.7) * strength * (cos2 * cos2 - sin2 * sin2)
            edges[6, at] = f32(1.4) * strength * cos2 * sin2
        upper, lower = layers[2 * row + 1], layers[2 * row + 2]
        for column in range(cells.shape[1]):
            a, b, c = np.uintp(2 * column), np.uintp(2 * column + 1), np.uintp(2 * column + 2)
            for term in range(7):
                first = edges[term, a] + edges[term, b]
                cells[row, column, term] = first + edges[term, a + np.uintp(width)] + edges[term, b + np.uintp(width)]
            for layer in range(3):
                table = colour if layer else relit
                for term in range(_TERMS):
                    first = table[upper[b, layer], term] + table[upper[c, layer], term]
                    second = table[lower[b, layer], term] + table[lower[c, layer], term]
                    cells[row, column, 7 + _TERMS * layer + term] = first + second
    return cells
