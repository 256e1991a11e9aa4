"""The squared distance correlation of every pair of layers, from a few cosine terms of each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from passerby.descriptor.kernels.lanes import load, splat, store, total, totals, transposed
from passerby.descriptor.kernels.tiles import (
    SINGLES,
    TILE,
    Doubles,
    aligned_zeros,
    inline,
    kernel,
    load_four,
    plus_products,
    scale_layers,
    standardise,
)

Singles = NDArray[np.float32]
f32 = np.float32

_CHUNK = 256  # pixels whose terms stay in the first-level cache, and few enough to sum in single precision


@inline
def _load_sixteen(array: NDArray[Any], at: int, stride: int) -> tuple[Any, ...]:
    front = load_four(array, at, stride) + load_four(array, at + 4 * stride, stride)
    return front + load_four(array, at + 8 * stride, stride) + load_four(array, at + 12 * stride, stride)


@inline
def _cosine(unit: Any) -> Any:
    """cos(pi u) for u in [0, 1], to within 1e-4 (a Chebyshev fit)."""
    t = splat(f32(0.5)) - unit
    square = t * t
    return t * (splat(f32(3.14064)) + square * (splat(f32(-5.136905)) + square * splat(f32(2.299547))))


@kernel
def _expand(units: Singles, start: int, count: int, layers: int, by_layer: Singles, cosines: Singles) -> None:
    """Write the terms of `count` pixels to `cosines`, shaped (layers, terms / TILE, pixels / 16, TILE, 16).

    Terms are taken relative to the first pixel's, so that padding and constant layers give exact zeros.
    """
    one, two = splat(f32(1)), splat(f32(2))
    groups, group_size = cosines.shape[1], cosines[0, 0].size
    for layer in range(layers):
        if layer % SINGLES == 0:
            for at in range(0, count, SINGLES):
                for lane, row in enumerate(transposed(_load_sixteen(units, (start + at) * layers + layer, layers))):
                    store(by_layer, lane * _CHUNK + at, row)
        origin = _cosine(splat(units[layer]))
        for at in range(0, count, SINGLES):
            first = _cosine(load(by_layer, layer % SINGLES * _CHUNK + at))
            before, now, origin_before, origin_now = one, first, one, origin
            for group in range(layer * groups, (layer + 1) * groups):
                for term in range(TILE):
                    store(cosines, group * group_size + at * TILE + term * SINGLES, now - origin_now)
                    before, now = now, two * first * now - before
                    origin_before, origin_now = origin_now, two * origin * origin_now - origin_before


@kernel
def _accumulate(cosines: Singles, count: int, sums: Singles, products: Singles) -> None:
    """Add the terms of `count` pixels to `sums`, and their products to `products`, a tile to a vector."""
    groups, group_size, zero = len(products), cosines[0, 0].size, splat(f32(0))
    for i in range(groups):
        a = (zero, zero, zero, zero)
        for at in range(0, count * TILE, SINGLES * TILE):
            a = plus_products(a, splat(f32(1)), load_four(cosines, i * group_size + at, SINGLES))
        store(sums, i * SINGLES, load(sums, i * SINGLES) + totals(a + a + a + a))
        for j in range(i, groups):
            a = b = c = d = (zero, zero, zero, zero)
            for at in range(0, count * TILE, SINGLES * TILE):
                x = load_four(cosines, i * group_size + at, SINGLES)
                y = load_four(cosines, j * group_size + at, SINGLES)
                a, b = plus_products(a, x[0], y), plus_products(b, x[1], y)
                c, d = plus_products(c, x[2], y), plus_products(d, x[3], y)
            tile = (i * groups + j) * SINGLES
            store(products, tile, load(products, tile) + totals(a + b + c + d))


@kernel
def fast(regions: NDArray[np.floating], terms: int, out: Doubles) -> bool:
    """R squared from `terms` cosine terms per layer. False if a value is not finite."""
    pixels, layers = regions.shape[1:]
    depth, padded = -(-terms // TILE), -(-pixels // SINGLES) * SINGLES
    groups, shape = layers * depth, (layers, depth, min(padded, _CHUNK) // SINGLES, TILE, SINGLES)
    units, by_layer = np.empty(padded * layers + SINGLES, f32), aligned_zeros(SINGLES * _CHUNK, f32)
    cosines = aligned_zeros(groups * TILE * min(padded, _CHUNK), f32).reshape(shape)
    sums, products = np.empty((groups, SINGLES), f32), np.empty((groups, groups, SINGLES), f32)
    # A tile's lanes run over its rows and then its columns. Each term's weight is 1 / k squared.
    row_weights, column_weights = np.empty((depth, SINGLES), f32), np.empty((depth, SINGLES), f32)
    for group in range(depth):
        for lane in range(SINGLES):
            k, m = group * TILE + lane // TILE + 1, group * TILE + lane % TILE + 1
            row_weights[group, lane], column_weights[group, lane] = (k <= terms) / k**2, (m <= terms) / m**2
    tile = np.empty(SINGLES, f32)
    for index in range(len(regions)):
        scale_layers(regions[index], units)
        for at in range(pixels * layers, padded * layers):
            units[at] = units[at % layers]
        sums.fill(0)
        products.fill(0)
        for start in range(0, padded, _CHUNK):
            _expand(units, start, min(_CHUNK, padded - start), layers, by_layer, cosines)
            _accumulate(cosines, min(_CHUNK, padded - start), sums, products)
        matrix = out[index]
        matrix.fill(0)
        for p in range(layers):
            for k in range(depth):
                i = p * depth + k
                for lane in range(SINGLES):
                    tile[lane] = sums[i, lane // TILE] / f32(pixels)
                means = load(tile, 0)
                for q in range(p, layers):
                    for m in range(k if p == q else 0, depth):
                        j = q * depth + m
                        centred = load(products, (i * groups + j) * SINGLES) - means * load(sums, j * SINGLES)
                        weights = load(row_weights, k * SINGLES) * load(column_weights, m * SINGLES)
                        square = total(weights * centred * centred)
                        matrix[p, q] += 2 * square if p == q and k != m else square
        if np.isnan(matrix[0].sum()):
            return False
        standardise(matrix)
    return True
