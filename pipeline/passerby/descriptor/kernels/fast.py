"""The squared distance correlation of every pair of layers, from a few cosine terms of each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from passerby.descriptor.kernels.lanes import (
    BYTES,
    as_singles,
    load,
    low_halves,
    pair_products,
    prefetch,
    splat,
    store,
    total,
    totals,
    transposed,
)
from passerby.descriptor.kernels.tiles import (
    SINGLES,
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

Singles = NDArray[np.float32]
Shorts = NDArray[np.int16]
f32 = np.float32

# Terms are held as 16-bit integers, which multiply twice as fast as floats. A chunk's products just fit in 32 bits.
_UNIT, _CHUNK, _SHORTS = 4096, 256, 2 * SINGLES
_ROUNDER = 1.5 * 2**23  # adding this to a float leaves the nearest integer in its low bits
_LINES_PER_TILE = 6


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


@inline
def _plus_products(sums: Four, a: Any, b: Four) -> Four:
    return (
        sums[0] + pair_products(a, b[0]),
        sums[1] + pair_products(a, b[1]),
        sums[2] + pair_products(a, b[2]),
        sums[3] + pair_products(a, b[3]),
    )


@inline
def _floats(sums: Four) -> Four:
    return as_singles(sums[0]), as_singles(sums[1]), as_singles(sums[2]), as_singles(sums[3])


@kernel
def _expand(units: Singles, start: int, count: int, layers: int, by_layer: Singles, cosines: Shorts) -> bool:
    """Write the terms of `count` pixels to `cosines`, shaped (layers, terms / TILE, pixels / 32, TILE, 32).

    Terms are taken relative to the first pixel's, so that padding and constant layers give exact zeros.
    Returns whether every value was a number.
    """
    one, two, unit, check = splat(f32(1)), splat(f32(2)), splat(f32(_UNIT)), splat(f32(0))
    groups, group_size = cosines.shape[1], cosines[0, 0].size
    for layer in range(layers):
        if layer % SINGLES == 0:
            for at in range(0, count, SINGLES):
                for lane, row in enumerate(transposed(_load_sixteen(units, (start + at) * layers + layer, layers))):
                    store(by_layer, lane * _CHUNK + at, row)
        origin = _cosine(splat(units[layer]))
        for at in range(0, count, _SHORTS):
            own = layer % SINGLES * _CHUNK + at
            first = _cosine(load(by_layer, own)), _cosine(load(by_layer, own + SINGLES)), origin
            check = check + first[0] + first[1]
            before, now = (one, one, one), first
            for group in range(layer * groups, (layer + 1) * groups):
                for term in range(TILE):
                    shift = splat(f32(_ROUNDER)) - unit * now[2]
                    rounded = low_halves(unit * now[0] + shift, unit * now[1] + shift)
                    store(cosines, group * group_size + at * TILE + term * _SHORTS, rounded)
                    twice = two * first[0] * now[0], two * first[1] * now[1], two * first[2] * now[2]
                    before, now = now, (twice[0] - before[0], twice[1] - before[1], twice[2] - before[2])
    return not np.isnan(total(check))


@kernel
def _accumulate(cosines: Shorts, count: int, sums: Singles, products: Singles, coming: NDArray[np.floating]) -> None:
    """Add the terms of `count` pixels to `sums`, and their products to `products`, a tile to a vector.

    This leaves the memory bus idle, so `coming` is fetched meanwhile.
    """
    groups, group_size, zero = len(products), cosines[0, 0].size, splat(np.int32(0))
    fetched, line = 0, BYTES // coming.itemsize
    for i in range(groups):
        a = (zero, zero, zero, zero)
        for at in range(0, count * TILE, _SHORTS * TILE):
            a = _plus_products(a, splat(np.int16(1)), load_four(cosines, i * group_size + at, _SHORTS))
        own = _floats(a)
        store(sums, i * SINGLES, load(sums, i * SINGLES) + totals(own + own + own + own))
        for j in range(i, groups):
            a = b = c = d = (zero, zero, zero, zero)
            for at in range(0, count * TILE, _SHORTS * TILE):
                x = load_four(cosines, i * group_size + at, _SHORTS)
                y = load_four(cosines, j * group_size + at, _SHORTS)
                a, b = _plus_products(a, x[0], y), _plus_products(b, x[1], y)
                c, d = _plus_products(c, x[2], y), _plus_products(d, x[3], y)
            tile = (i * groups + j) * SINGLES
            store(products, tile, load(products, tile) + totals(_floats(a) + _floats(b) + _floats(c) + _floats(d)))
            if fetched < len(coming):
                for _ in range(_LINES_PER_TILE):
                    prefetch(coming, fetched)
                    fetched += line


@kernel
def fast(regions: NDArray[np.floating], terms: int, out: Doubles) -> bool:
    """R squared from `terms` cosine terms per layer. False if a value is not finite."""
    pixels, layers = regions.shape[1:]
    depth, padded = -(-terms // TILE), -(-pixels // _SHORTS) * _SHORTS
    groups, shape = layers * depth, (layers, depth, min(padded, _CHUNK) // _SHORTS, TILE, _SHORTS)
    units, by_layer = np.empty(padded * layers + SINGLES, f32), aligned_zeros(SINGLES * _CHUNK, f32)
    cosines = aligned_zeros(groups * TILE * min(padded, _CHUNK), np.int16).reshape(shape)
    sums, products = np.empty((groups, SINGLES), f32), np.empty((groups, groups, SINGLES), f32)
    # A tile's lanes run over its rows and then its columns. Each term's weight is 1 / k squared.
    row_weights, column_weights = np.empty((depth, SINGLES), f32), np.empty((depth, SINGLES), f32)
    for group in range(depth):
        for lane in range(SINGLES):
            k, m = group * TILE + lane // TILE + 1, group * TILE + lane % TILE + 1
            row_weights[group, lane], column_weights[group, lane] = (k <= terms) / k**2, (m <= terms) / m**2
    tile, flat = np.empty(SINGLES, f32), regions.reshape(-1)
    for index in range(len(regions)):
        scale_layers(regions[index], units)
        for at in range(pixels * layers, padded * layers):
            units[at] = units[at % layers]
        sums.fill(0)
        products.fill(0)
        for start in range(0, padded, _CHUNK):
            if not _expand(units, start, min(_CHUNK, padded - start), layers, by_layer, cosines):
                return False
            coming = flat[(index + 1) * pixels * layers + start * layers :][: min(_CHUNK, pixels) * layers]
            _accumulate(cosines, min(_CHUNK, padded - start), sums, products, coming)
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
        standardise(matrix)
    return True
