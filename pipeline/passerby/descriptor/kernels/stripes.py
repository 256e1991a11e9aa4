"""The compiled steps of a person's signature. Sizes are fixed, which lets the compiler unroll and vectorise them."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.descriptor.cosine import Terms

WIDTH, HEIGHT, STRIPES = 16, 48, 16
COLOUR_BINS = (8, 6, 6)
TEXTURE_BINS = (4, 7)

_ROWS = HEIGHT // STRIPES
_LUMA, _BLUE, _RED, _EDGE_X, _SLOPE_Y, _RIDGE_Y = range(6)
_LAYER_TERMS = (2, 2, 2, 3, 3, 2)
_SIDE = 1 + sum(_LAYER_TERMS)
_GRID_SIDE = 8  # a constant, x, y and the first five layers
_CONSTANT = 0.3
_NOISE_FLOOR = 0.015
_TYPICAL_DIAGONAL = 5.9  # keeps the logarithms, and so all signatures, centred near zero

# log(m + a) - log(m + b) is minus the integral of 1 / (m + t) from a to b: four inverses give it closely enough.
_nodes, _node_weights = np.polynomial.legendre.leggauss(4)
_half_span = np.log(20 / _NOISE_FLOOR) / 2
_SHIFTS = (_NOISE_FLOOR * np.exp((_nodes + 1) * _half_span)).astype(np.float32)
_SHIFT_WEIGHTS = (_node_weights * _half_span * _SHIFTS).astype(np.float32)

f32 = np.float32
_kernel = njit(cache=True, fastmath=True, error_model="numpy")


@_kernel
def _squashed(value: float, knee: float) -> np.float32:
    """Into (-1, 1), keeping most of the range for values below the knee."""
    return f32(value) / (f32(abs(value)) + f32(knee))


@_kernel
def person_layers(bgr: NDArray[np.uint8]) -> Terms:
    """Six layers in [0, 1], shaped (6, HEIGHT, WIDTH): brightness, two of colour, and three of relative contrast."""
    means = np.ones(3)
    for y in range(HEIGHT):
        for x in range(WIDTH):
            for channel in range(3):
                means[channel] += bgr[y, x, channel] / (WIDTH * HEIGHT)
    # Most of the cast and half of the exposure are put down to the light, and the rest to the clothes.
    gain = ((means.mean() / means) ** 0.85 * np.sqrt(110 / means.mean()) / 255).astype(f32)
    layers = np.empty((6, HEIGHT, WIDTH), f32)
    luma = np.empty((HEIGHT + 2, WIDTH + 2), f32)
    for y in range(HEIGHT):
        for x in range(WIDTH):
            blue, green, red = gain[0] * f32(bgr[y, x, 0]), gain[1] * f32(bgr[y, x, 1]), gain[2] * f32(bgr[y, x, 2])
            light = f32(0.114) * blue + f32(0.587) * green + f32(0.299) * red
            luma[y + 1, x + 1] = light
            layers[_LUMA, y, x] = min(light, f32(1))
            knee = f32(0.145) * (light + f32(0.15))
            layers[_BLUE, y, x] = f32(0.5) + f32(0.5) * _squashed(blue - light, knee)
            layers[_RED, y, x] = f32(0.5) + f32(0.5) * _squashed(red - light, knee)
        luma[y + 1, 0], luma[y + 1, -1] = luma[y + 1, 1], luma[y + 1, -2]
    luma[0], luma[-1] = luma[1], luma[-2]
    for y in range(HEIGHT):
        for x in range(WIDTH):
            above, here, below = luma[y, x + 1], luma[y + 1, x + 1], luma[y + 2, x + 1]
            knee = f32(0.15) * (here + f32(0.3))
            # Left and right are not told apart, as people turn round.
            layers[_EDGE_X, y, x] = _squashed(abs(luma[y + 1, x + 2] - luma[y + 1, x]), knee + knee)
            layers[_SLOPE_Y, y, x] = f32(0.5) + f32(0.5) * _squashed(below - above, knee + knee)
            layers[_RIDGE_Y, y, x] = _squashed(abs(above + below - here - here), knee)
    return layers


@_kernel
def foreground(layers: Terms, centre: Terms) -> Terms:
    """A weight per pixel: high near the middle, and where its colour is more like the middle's than either side's."""
    weights = np.empty((HEIGHT, WIDTH), f32)
    gaps = np.empty((3, WIDTH), f32)
    for y in range(HEIGHT):
        rows = range(max(y - 4, 0), min(y + 5, HEIGHT))
        gaps[:] = 0.01
        for layer in (_LUMA, _BLUE, _RED):
            left = middle = right = f32(0)
            for row in rows:
                left += layers[layer, row, 0]
                middle += f32(0.5) * (layers[layer, row, WIDTH // 2 - 2] + layers[layer, row, WIDTH // 2 + 1])
                right += layers[layer, row, WIDTH - 1]
            for place, total in enumerate((left, middle, right)):
                for x in range(WIDTH):
                    gaps[place, x] += (layers[layer, y, x] - total / f32(len(rows))) ** 2
        for x in range(WIDTH):
            from_sides = min(gaps[0, x], gaps[2, x])
            weights[y, x] = centre[x] * from_sides / (from_sides + gaps[1, x])
    return weights


@_kernel
def dependence_terms(layers: Terms, weights: Terms, table: Terms) -> tuple[Terms, Terms]:
    """A constant and each layer's cosine terms, shaped (STRIPES, pixels, terms), plain and weighted."""
    terms = np.empty((HEIGHT, WIDTH, _SIDE), f32)
    weighted = np.empty_like(terms)
    for y in range(HEIGHT):
        for x in range(WIDTH):
            terms[y, x, 0] = _CONSTANT
            column = 1
            for layer, count in enumerate(_LAYER_TERMS):
                level = np.uint8(layers[layer, y, x] * f32(255) + f32(0.5))
                for term in range(count):
                    terms[y, x, column + term] = table[level, term] * (f32(0.6) if layer == _LUMA else f32(1))
                column += count
            for column in range(_SIDE):
                weighted[y, x, column] = weights[y, x] * terms[y, x, column]
    return terms.reshape(STRIPES, -1, _SIDE), weighted.reshape(STRIPES, -1, _SIDE)


@_kernel
def matrix_logs(sums: Terms) -> Terms:
    """The upper triangles of log(M + noise floor), less a constant, for each stripe's matrix of mean products M."""
    shifted = np.empty((_SIDE, _SIDE, len(_SHIFTS), STRIPES), f32)
    moments, scales = np.empty(STRIPES, f32), f32(_CONSTANT**2) / sums[:, 0, 0]
    for i in range(_SIDE):
        for j in range(i, _SIDE):
            for stripe in range(STRIPES):
                moments[stripe] = scales[stripe] * sums[stripe, i, j]
            for node, shift in enumerate(_SHIFTS):
                for stripe in range(len(sums)):
                    shifted[i, j, node, stripe] = moments[stripe] + (shift if i == j else f32(0))
    _negate_inverses(shifted.reshape(_SIDE, _SIDE, -1))
    triangles = np.zeros((_SIDE * (_SIDE + 1) // 2, STRIPES), f32)
    entry = 0
    for i in range(_SIDE):
        triangles[entry] = _TYPICAL_DIAGONAL
        for j in range(i, _SIDE):
            for node, weight in enumerate(_SHIFT_WEIGHTS):
                share = weight if i == j else weight * f32(np.sqrt(2))
                for stripe in range(len(sums)):
                    triangles[entry, stripe] += share * shifted[i, j, node, stripe]
            entry += 1
    return triangles.T


@_kernel
def _negate_inverses(upper: Terms) -> None:
    """M becomes -M^-1 by the sweep operator. Matrices run along the last axis, so one instruction serves many."""
    count = upper.shape[2]
    row, scaled = np.empty((_SIDE, count), f32), np.empty((_SIDE, count), f32)
    for pivot in range(_SIDE):
        for at in range(count):
            scaled[pivot, at] = f32(-1) / upper[pivot, pivot, at]
        for j in range(_SIDE):
            line = upper[min(pivot, j), max(pivot, j)]
            for at in range(count):
                row[j, at] = line[at]
            if j != pivot:
                for at in range(count):
                    scaled[j, at] = -row[j, at] * scaled[pivot, at]
        for i in range(_SIDE):
            for j in range(i, _SIDE):
                if i == pivot or j == pivot:
                    for at in range(count):
                        upper[i, j, at] = scaled[i + j - pivot, at]
                else:
                    for at in range(count):
                        upper[i, j, at] -= row[i, at] * scaled[j, at]


@_kernel
def grid_terms(layers: Terms, cells: Terms) -> tuple[Terms, Terms]:
    """A constant, the position and five layers of each pixel: plain, and once more under each cell's weights."""
    plain = np.empty((HEIGHT, WIDTH, _GRID_SIDE), f32)
    weighted = np.empty((HEIGHT, WIDTH, 3, _GRID_SIDE), f32)
    for y in range(HEIGHT):
        for x in range(WIDTH):
            plain[y, x, 0], plain[y, x, 1], plain[y, x, 2] = 1, x * f32(1 / WIDTH), y * f32(1 / HEIGHT)
            for layer in range(_GRID_SIDE - 3):
                plain[y, x, 3 + layer] = layers[layer, y, x]
            for cell in range(3):
                for column in range(_GRID_SIDE):
                    weighted[y, x, cell, column] = cells[cell, x] * plain[y, x, column]
    return plain.reshape(STRIPES, -1, _GRID_SIDE), weighted.reshape(STRIPES, -1, 3 * _GRID_SIDE)


@_kernel
def correlations(sums: Terms) -> Terms:
    """The correlation of each pair of grid terms (but x with y) in each cell, from their summed products."""
    cells = sums.reshape(-1, _GRID_SIDE, _GRID_SIDE)
    pairs = np.empty((len(cells), (_GRID_SIDE - 1) * (_GRID_SIDE - 2) // 2 - 1), f32)
    means, scales = np.empty(_GRID_SIDE, f32), np.empty(_GRID_SIDE, f32)
    for cell in range(len(cells)):
        share = f32(1) / cells[cell, 0, 0]
        for i in range(_GRID_SIDE):
            means[i] = share * cells[cell, 0, i]
            scales[i] = f32(1) / np.sqrt(share * cells[cell, i, i] - means[i] ** 2 + f32(1e-4))
        column = 0
        for i in range(3, _GRID_SIDE):
            for j in range(1, i):
                pairs[cell, column] = (share * cells[cell, i, j] - means[i] * means[j]) * scales[i] * scales[j]
                column += 1
    return pairs.reshape(STRIPES, -1)


@_kernel
def _bin(value: float, bins: int) -> tuple[int, np.float32]:
    """The lower of the two bins that a value in [0, 1] lies between, and the upper one's share."""
    place = f32(value) * f32(bins - 1)
    lower = min(int(place), bins - 2)
    return lower, place - f32(lower)


@_kernel
def densities(layers: Terms, weights: Terms) -> tuple[Terms, Terms]:
    """Each stripe's weighted histograms of colour and of texture, with values shared between neighbouring bins."""
    colour = np.zeros((STRIPES, *COLOUR_BINS), f32)
    texture = np.zeros((STRIPES, *TEXTURE_BINS), f32)
    for y in range(HEIGHT):
        stripe = y // _ROWS
        for x in range(WIDTH):
            luma, luma_share = _bin(layers[_LUMA, y, x], COLOUR_BINS[0])
            blue, blue_share = _bin(layers[_BLUE, y, x], COLOUR_BINS[1])
            red, red_share = _bin(layers[_RED, y, x], COLOUR_BINS[2])
            # Faint texture tells cloth apart, so it gets most of the bins.
            edge, edge_share = _bin(np.sqrt(layers[_EDGE_X, y, x]), TEXTURE_BINS[0])
            slope, slope_share = _bin(0.5 + 0.5 * _squashed(layers[_SLOPE_Y, y, x] - 0.5, 0.2), TEXTURE_BINS[1])
            for i in range(2):
                for j in range(2):
                    part = (luma_share if i else f32(1) - luma_share) * (blue_share if j else f32(1) - blue_share)
                    colour[stripe, luma + i, blue + j, red] += weights[y, x] * part * (f32(1) - red_share)
                    colour[stripe, luma + i, blue + j, red + 1] += weights[y, x] * part * red_share
                    part = (edge_share if i else f32(1) - edge_share) * (slope_share if j else f32(1) - slope_share)
                    texture[stripe, edge + i, slope + j] += weights[y, x] * part
    return colour.reshape(STRIPES, -1), texture.reshape(STRIPES, -1)


@_kernel
def root_densities(histograms: Terms) -> Terms:
    roots = np.empty_like(histograms)
    for stripe in range(STRIPES):
        total = f32(0)
        for column in range(histograms.shape[1]):
            total += histograms[stripe, column]
        for column in range(histograms.shape[1]):
            roots[stripe, column] = np.sqrt(histograms[stripe, column] / total)
    return roots
