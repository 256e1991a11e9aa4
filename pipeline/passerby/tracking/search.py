"""The Brownian search: slide a target's signed terms over a window of the picture.

A box is cut into a grid of cells. Each cell holds the cosine terms of four layers (Y, Cb, Cr and gradient magnitude),
so a model, which is a mean of such grids, holds the signed Brownian terms of each layer against position. The squared
distance between two cells' terms is the energy distance between their distributions: it grows like |a - b|, not like
its square, so a few wrong cells cannot outvote the rest.

The kernels that call each other stay in this file, because numba's cache misses edits elsewhere.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.descriptor.cosine import byte_table
from passerby.messages import Box
from passerby.pictures import Pixels

Floats = NDArray[np.float32]

LAYERS, TERMS = 4, 4
DEPTH = LAYERS * TERMS
"""A cell's terms fill one 512-bit vector."""

# Clothes use a small part of the chroma range, so that part is stretched over the whole of [0, 1].
TABLES = np.stack([byte_table(TERMS, 16, 235), *[byte_table(TERMS, 88, 168)] * 2, 0.7 * byte_table(TERMS, 0, 160)])
LEAST_VISIBLE = 0.3
INSET = 0.12
"""A person fills their box but for this share of it on each side."""

_kernel = njit(cache=True, fastmath=True, error_model="numpy")


@_kernel
def _taps(start: float, step: float, count: int, limit: int) -> NDArray[np.uint32]:
    """Two pixels for each cell along one side, with one more cell at each end. The picture's edge repeats."""
    taps = np.empty(2 * count + 4, np.uint32)
    for tap in range(len(taps)):
        taps[tap] = min(max(int(start + step * (0.5 * tap - 0.75)), 0), limit - 1)
    return taps


@_kernel
def sample_layers(yuv: Pixels, box: Box, rows: int, columns: int) -> Pixels:
    """The layers of a box given in pixels, shaped (rows, columns, LAYERS). The cost does not depend on its size."""
    height, width = yuv.shape[0] * 2 // 3, yuv.shape[1]
    xs = _taps(box[0], (box[2] - box[0]) / columns, columns, width)
    ys = _taps(box[1], (box[3] - box[1]) / rows, rows, height)
    luma = np.empty((rows + 2, columns + 2), np.int32)
    for row in range(rows + 2):
        upper, lower = yuv[ys[2 * row]], yuv[ys[2 * row + 1]]
        for column in range(columns + 2):
            a, b = xs[2 * column], xs[2 * column + 1]
            luma[row, column] = upper[a] + upper[b] + lower[a] + lower[b]
    planes = yuv.reshape(-1)
    layers = np.empty((rows, columns, LAYERS), np.uint8)
    for row in range(rows):
        start = height * width + (ys[2 * row + 2] + ys[2 * row + 3]) // 4 * (width // 2)
        blue, red = planes[start:], planes[start + height * width // 4 :]
        above, level, below, out = luma[row], luma[row + 1], luma[row + 2], layers[row]
        for column in range(columns):
            x = (xs[2 * column + 2] + xs[2 * column + 3]) >> np.uint32(2)
            slope = abs(level[column + 2] - level[column]) + abs(below[column + 1] - above[column + 1])
            out[column, 0] = level[column + 1] >> 2
            out[column, 1] = blue[x]
            out[column, 2] = red[x]
            out[column, 3] = min(slope >> 2, 255)
    return layers


@_kernel
def terms_of(layers: Pixels, tables: Floats) -> Floats:
    """Look up each cell's terms in `tables` (LAYERS, 256, TERMS). The result is shaped (rows, columns, DEPTH)."""
    terms = np.empty((layers.shape[0], layers.shape[1], DEPTH), np.float32)
    # Seen as one complex128, a layer's four terms move in a single load and store.
    source, target, levels = (
        tables.reshape(-1).view(np.complex128),
        terms.reshape(-1).view(np.complex128),
        layers.ravel(),
    )
    for cell in range(len(levels) // LAYERS):
        for layer in range(LAYERS):
            target[LAYERS * cell + layer] = source[256 * layer + levels[LAYERS * cell + layer]]
    return terms


@_kernel
def cost_map(window: Floats, model: Floats, weights: Floats) -> Floats:
    """The weighted mean squared distance from `model` at every whole-cell offset inside `window`.

    `window` and `model` are terms, and `weights` is shaped (rows, columns) like the model.
    """
    rows, columns = weights.shape
    span = columns * DEPTH
    costs = np.zeros((window.shape[0] - rows + 1, window.shape[1] - columns + 1), np.float32)
    seen, wanted = window.reshape(-1), model.reshape(-1)
    spread = np.empty(span, np.float32)
    for row in range(rows):
        for column in range(columns):
            for term in range(DEPTH):
                spread[column * DEPTH + term] = weights[row, column]
        own = np.uint64(row * span)
        for down in range(costs.shape[0]):
            for across in range(costs.shape[1]):
                # Unsigned indices spare the check for negative ones, which would stop the loop from vectorising.
                start = np.uint64(((row + down) * window.shape[1] + across) * DEPTH)
                total = np.float32(0)
                for at in range(np.uint64(span)):
                    gap = seen[start + at] - wanted[own + at]
                    total += spread[at] * gap * gap
                costs[down, across] += total
    costs /= np.float32(max(weights.sum(), 1e-9))
    return costs


@_kernel
def _vertex(before: float, at: float, after: float) -> float:
    """Where the parabola through three costs is lowest, within half a step of the middle one."""
    bend = before - 2 * at + after
    if bend > 1e-12:
        return min(max(0.5 * (before - after) / bend, -0.5), 0.5)
    return 0.5 * np.sign(before - after)


@_kernel
def lowest(costs: Floats, pull: float) -> tuple[float, float, float, float]:
    """The minimum's offset from the map's centre in cells (across, down), its cost, and a confidence from 0 to 1.

    Costs at the map's edge count `1 + pull` times, so that the nearer of two like minima wins. The confidence is how
    far the minimum lies below the map's mean, as a share of that mean.
    """
    rows, columns = costs.shape
    middle_x, middle_y = (columns - 1) / 2, (rows - 1) / 2
    best, x, y = math.inf, 0, 0
    for down in range(rows):
        for across in range(columns):
            away = ((across - middle_x) / max(middle_x, 1)) ** 2 + ((down - middle_y) / max(middle_y, 1)) ** 2
            pulled = (costs[down, across] + 1e-6) * (1 + pull * away)
            if pulled < best or (down == 0 and across == 0):
                best, x, y = pulled, across, down
    cost = costs[y, x]
    fine_x = _vertex(costs[y, x - 1], cost, costs[y, x + 1]) if 0 < x < columns - 1 else 0.0
    fine_y = _vertex(costs[y - 1, x], cost, costs[y + 1, x]) if 0 < y < rows - 1 else 0.0
    return (
        x + fine_x - middle_x,
        y + fine_y - middle_y,
        float(cost),
        max(1 - (cost + 1e-4) / (costs.mean() + 1e-4), 0.0),
    )


@_kernel
def uncovered(weights: Floats, box: Box, covers: NDArray[np.float64], width: int, height: int) -> Floats:
    """`weights` without the cells that lie off the picture or behind one of the boxes in `covers`."""
    rows, columns = weights.shape
    step_x, step_y = (box[2] - box[0]) / columns, (box[3] - box[1]) / rows
    left = np.zeros_like(weights)
    x0, x1 = max(round(-box[0] / step_x), 0), max(round((width - box[0]) / step_x), 0)
    y0, y1 = max(round(-box[1] / step_y), 0), max(round((height - box[1]) / step_y), 0)
    left[y0:y1, x0:x1] = weights[y0:y1, x0:x1]
    for cover in covers:
        inset = INSET * (cover[2] - cover[0])
        x0, x1 = round((cover[0] + inset - box[0]) / step_x), round((cover[2] - inset - box[0]) / step_x)
        y0, y1 = round((cover[1] - box[1]) / step_y), round((cover[3] - box[1]) / step_y)
        left[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)] = 0
    return left


@_kernel
def window_around(box: Box, rows: int, columns: int, across: int, down: int) -> Box:
    """A box of `rows` by `columns` cells, widened on each side by `across` and `down` cells."""
    dx, dy = across * (box[2] - box[0]) / columns, down * (box[3] - box[1]) / rows
    return box[0] - dx, box[1] - dy, box[2] + dx, box[3] + dy


@_kernel
def scan(yuv: Pixels, box: Box, across: int, down: int, model: Floats, weights: Floats, tables: Floats) -> Floats:
    """The cost map of `model` up to `across` and `down` cells either side of `box`."""
    rows, columns = weights.shape
    layers = sample_layers(yuv, window_around(box, rows, columns, across, down), rows + 2 * down, columns + 2 * across)
    return cost_map(terms_of(layers, tables), model, weights)


@_kernel
def cell_costs(seen: Floats, model: Floats) -> Floats:
    """The squared distance between two grids of terms, cell by cell."""
    costs = np.empty(model.shape[:2], np.float32)
    for row in range(model.shape[0]):
        for column in range(model.shape[1]):
            total = np.float32(0)
            for term in range(DEPTH):
                total += (seen[row, column, term] - model[row, column, term]) ** 2
            costs[row, column] = total
    return costs


@_kernel
def find(
    yuv: Pixels,
    box: Box,
    reach: tuple[float, float],
    covers: NDArray[np.float64],
    model: Floats,
    weights: Floats,
    tables: Floats,
    pull: float,
) -> tuple[Box, float, float, float]:
    """The best box within `reach` pixels, its cost and confidence, and the share of the model that was compared."""
    rows, columns = weights.shape
    clear = uncovered(weights, box, covers, yuv.shape[1], yuv.shape[0] * 2 // 3)
    visible = clear.sum() / weights.sum()
    if visible < LEAST_VISIBLE:
        return box, 0.0, 0.0, visible
    across, down = cells_within(reach, box, rows, columns)
    dx, dy, cost, confidence = lowest(scan(yuv, box, across, down, model, clear, tables), pull)
    dx, dy = dx * (box[2] - box[0]) / columns, dy * (box[3] - box[1]) / rows
    return (box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy), cost, confidence, visible


@_kernel
def cells_within(reach: tuple[float, float], box: Box, rows: int, columns: int) -> tuple[int, int]:
    """A reach in pixels as whole cells across and down. The least gives the confidence something to compare with."""
    across, down = round(reach[0] * columns / (box[2] - box[0])), round(reach[1] * rows / (box[3] - box[1]))
    return min(max(across, columns // 3), 3 * columns // 2), min(max(down, rows // 12), rows // 4)
