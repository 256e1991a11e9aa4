"""The exact squared distance correlation of every pair of layers, without a matrix of distances."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.descriptor.kernels.lanes import magnitude, splat, store, totals
from passerby.descriptor.kernels.tiles import (
    DOUBLES,
    TILE,
    Doubles,
    Four,
    aligned_zeros,
    inline,
    kernel,
    load_four,
    scale_layers,
    standardise,
)

Indices = NDArray[np.intp]

MOST_PIXELS_BY_PAIRS = 1200
"""Above this, n log n steps through a tree are quicker than n squared in vectors."""


@kernel
def unit_layers(regions: NDArray[np.floating]) -> Doubles:
    """(regions, pixels, layers) with each layer of each region in [0, 1]."""
    units = np.empty(regions.shape)
    for index in range(len(regions)):
        scale_layers(regions[index], units[index].reshape(-1))
    return units


@inline
def _plus_products(sums: Four, a: Any, b: Four) -> Four:
    return sums[0] + a * b[0], sums[1] + a * b[1], sums[2] + a * b[2], sums[3] + a * b[3]


@inline
def _gaps(padded: Doubles, at: int, stride: int, pixel: int) -> Four:
    """Distances, in four layers, from one pixel to the pixels that start at `at`. Both are flat indices."""
    a, b, c, d = load_four(padded, at, stride)
    return (
        magnitude(a - splat(padded[np.uintp(pixel)])),
        magnitude(b - splat(padded[np.uintp(pixel + stride)])),
        magnitude(c - splat(padded[np.uintp(pixel + 2 * stride)])),
        magnitude(d - splat(padded[np.uintp(pixel + 3 * stride)])),
    )


@kernel
def _products_by_pairs(units: Doubles) -> Doubles:
    """The sum over unordered pairs of pixels of |dx| |dy|, for each layer x and later layer y."""
    layers, pixels = units.shape
    rows, whole = -(-layers // TILE) * TILE, pixels // DOUBLES * DOUBLES
    stride = whole + 3 * DOUBLES  # not a power of two for square patches, whose rows would share cache sets
    padded, tile, sums = aligned_zeros(rows * stride, np.float64), np.empty((TILE, TILE)), np.zeros((rows, rows))
    for layer in range(layers):
        for pixel in range(pixels):
            padded[layer * stride + pixel] = units[layer, pixel]
    zero, half = splat(0.0), splat(0.5)
    for i in range(0, rows, TILE):
        for j in range(i, rows, TILE):
            x, y = i * stride, j * stride
            a = b = c = d = (zero, zero, zero, zero)
            for pixel in range(pixels):
                own = min(pixel - pixel % DOUBLES, whole)
                if own < whole:
                    # Pairs within one vector are met from both ends.
                    dx, dy = _gaps(padded, x + own, stride, x + pixel), _gaps(padded, y + own, stride, y + pixel)
                    a, b = _plus_products(a, half * dx[0], dy), _plus_products(b, half * dx[1], dy)
                    c, d = _plus_products(c, half * dx[2], dy), _plus_products(d, half * dx[3], dy)
                if i == j:
                    for at in range(0, own, DOUBLES):
                        dx = _gaps(padded, x + at, stride, x + pixel)
                        a = a[0], a[1] + dx[0] * dx[1], a[2] + dx[0] * dx[2], a[3] + dx[0] * dx[3]
                        b = b[0], b[1], b[2] + dx[1] * dx[2], b[3] + dx[1] * dx[3]
                        c = c[0], c[1], c[2], c[3] + dx[2] * dx[3]
                else:
                    for at in range(0, own, DOUBLES):
                        dx, dy = _gaps(padded, x + at, stride, x + pixel), _gaps(padded, y + at, stride, y + pixel)
                        a, b = _plus_products(a, dx[0], dy), _plus_products(b, dx[1], dy)
                        c, d = _plus_products(c, dx[2], dy), _plus_products(d, dx[3], dy)
            store(tile, 0, totals(a + b))
            store(tile, DOUBLES, totals(c + d))
            for row in range(TILE):
                for column in range(TILE):
                    sums[i + row, j + column] = tile[row, column]
    for k in range(whole, pixels):
        for other in range(whole, k):
            for i in range(layers):
                for j in range(i + 1, layers):
                    sums[i, j] += abs((units[i, k] - units[i, other]) * (units[j, k] - units[j, other]))
    return sums


@kernel
def _products_by_tree(units: Doubles, order: Indices) -> Doubles:
    """The same sums in n log n steps (Huo and Szekely): pixels enter a Fenwick tree over y in the order of x."""
    layers, pixels = units.shape
    sums, tree, ranks = np.zeros((layers, layers)), np.empty((pixels + 1, 4)), np.empty(pixels, np.intp)
    for j in range(1, layers):
        for rank in range(pixels):
            ranks[order[j, rank]] = rank
        for i in range(j):
            tree[:] = 0
            # Measured from the median, most values are small, and so is what cancels.
            middle_x, middle_y = units[i, order[i, pixels // 2]], units[j, order[j, pixels // 2]]
            concordant = all_x = all_y = all_xy = 0.0
            for pixel in order[i]:
                x, y = units[i, pixel] - middle_x, units[j, pixel] - middle_y
                count = sum_x = sum_y = sum_xy = 0.0
                node = np.uintp(ranks[pixel])
                while node:
                    count, sum_x = count + tree[node, 0], sum_x + tree[node, 1]
                    sum_y, sum_xy = sum_y + tree[node, 2], sum_xy + tree[node, 3]
                    node &= node - np.uintp(1)
                concordant += count * x * y - x * sum_y - y * sum_x + sum_xy
                node = np.uintp(ranks[pixel] + 1)
                while node <= np.uintp(pixels):
                    tree[node, 0] += 1
                    tree[node, 1] += x
                    tree[node, 2] += y
                    tree[node, 3] += x * y
                    node += node & (~node + np.uintp(1))
                all_x, all_y, all_xy = all_x + x, all_y + y, all_xy + x * y
            # Concordant less discordant pairs would give the plain sum of dx dy.
            sums[i, j] = 2 * concordant - (pixels * all_xy - all_x * all_y)
    return sums


@njit(cache=True, fastmath=True)
def _mean_product(a: Doubles, b: Doubles) -> float:
    product = 0.0
    for at in range(len(a)):
        product += a[at] * b[at]
    return product / len(a)


@kernel
def exact(units: Doubles, orders: Indices, out: Doubles) -> None:
    """R squared of each region of `units` (regions, layers, pixels). `orders` sorts each layer."""
    layers, pixels = units.shape[1:]
    row_means, means, variances = np.empty((layers, pixels)), np.empty(layers), np.empty(layers)
    for index in range(len(units)):
        unit, order, matrix = units[index], orders[index], out[index]
        for i in range(layers):
            mean = unit[i].sum() / pixels
            below = squares = 0.0
            for rank in range(pixels):
                value = unit[i, order[i, rank]] - mean
                row_means[i, order[i, rank]] = ((2 * rank - pixels) * value - 2 * below) * (1 / pixels)
                below, squares = below + value, squares + value * value
            means[i], variances[i] = row_means[i].sum() / pixels, squares / pixels
        sums = _products_by_pairs(unit) if pixels <= MOST_PIXELS_BY_PAIRS else _products_by_tree(unit, order)
        for i in range(layers):
            for j in range(i, layers):
                pairs = variances[i] if i == j else sums[i, j] / pixels**2
                matrix[i, j] = 2 * pairs - 2 * _mean_product(row_means[i], row_means[j]) + means[i] * means[j]
        standardise(matrix)
