"""Descriptors of every window of a picture, from integral images of the products of its channels.

Only the difference of the two integral-image rows that a row of windows needs is kept, so memory does not grow with
the picture's height. `channels` is shaped (height, channels, width), and sizes and steps are (across, down).
"""

import numpy as np
from numpy.typing import NDArray

from passerby.descriptor.kernels.tiles import Doubles, kernel, standardise

Pair = tuple[int, int]


@kernel
def _add_row(band: Doubles, row: Doubles, sign: float) -> None:
    """`band[i, j]` sums channel i times channel j down each column, for j >= i. `band[i, -1]` sums channel i."""
    count, width = row.shape
    for i in range(count):
        for x in range(width):
            band[i, count, x] += sign * row[i, x]
        for j in range(i, count):
            for x in range(width):
                band[i, j, x] += sign * row[i, x] * row[j, x]


@kernel
def _next_row(channels: Doubles, band: Doubles, top: int, size: Pair, step: Pair, out: Doubles) -> None:
    """Slide `band` down to start at `top`, and write the covariances (with 1/n) of its windows to `out[i, j]`."""
    count, width = channels.shape[1:]
    fresh = top == 0 or 2 * step[1] >= size[1]
    if fresh:
        band.fill(0)
    for y in range(top if fresh else top - step[1], top):
        _add_row(band, channels[y], -1.0)
    for y in range(top if fresh else top + size[1] - step[1], top + size[1]):
        _add_row(band, channels[y], 1.0)
    integral, means, share = np.zeros(width + 1), np.empty(out.shape[1:]), 1 / (size[0] * size[1])
    for i in range(count - 1, -1, -1):
        for j in range(count, i - 1, -1):
            running = 0.0
            for x in range(width):
                running += band[i, j, x]
                integral[x + 1] = running
            target = means[i] if j == count else out[i, j]
            for window in range(len(target)):
                left = np.uintp(window * step[0])
                target[window] = share * (integral[left + np.uintp(size[0])] - integral[left])
            if j < count:
                for window in range(len(target)):
                    target[window] -= means[i, window] * means[j, window]


@kernel
def _counts(channels: Doubles, size: Pair, step: Pair) -> Pair:
    return (channels.shape[2] - size[0]) // step[0] + 1, (len(channels) - size[1]) // step[1] + 1


@kernel
def window_covariances(channels: Doubles, size: Pair, step: Pair) -> Doubles:
    """Shaped (down, across, channels, channels), with 1/n."""
    count, (across, down) = channels.shape[1], _counts(channels, size, step)
    band, row = np.empty((count, count + 1, channels.shape[2])), np.empty((count, count, across))
    out = np.empty((down, across, count, count))
    for y in range(down):
        _next_row(channels, band, y * step[1], size, step, row)
        for x in range(across):
            for i in range(count):
                for j in range(i, count):
                    out[y, x, i, j] = out[y, x, j, i] = row[i, j, x]
    return out


@kernel
def window_brownians(
    channels: Doubles, size: Pair, step: Pair, sources: NDArray[np.intp], by_column: Doubles, by_row: Doubles
) -> Doubles:
    """R squared, shaped (down, across, layers, layers).

    Term k of a layer, in the window at (x, y), is the sum over two parts of the channel `sources[layer, k, part]` times
    `by_column[layer, k, part, x] * by_row[layer, k, part, y]`. A source of -1 is no part.
    """
    count, (across, down) = channels.shape[1], _counts(channels, size, step)
    layers, terms = sources.shape[:2]
    band, row = np.empty((count, count + 1, channels.shape[2])), np.empty((count, count, across))
    out, covariances, squares = np.empty((down, across, layers, layers)), np.empty(across), np.empty(across)
    for y in range(down):
        _next_row(channels, band, y * step[1], size, step, row)
        for p in range(layers):
            for q in range(p, layers):
                squares.fill(0)
                for k, m in np.ndindex(terms, terms):
                    covariances.fill(0)
                    for a, b in np.ndindex(2, 2):
                        i, j = sources[p, k, a], sources[q, m, b]
                        if min(i, j) >= 0:
                            weight, seen = by_row[p, k, a, y] * by_row[q, m, b, y], row[min(i, j), max(i, j)]
                            for x in range(across):
                                covariances[x] += weight * by_column[p, k, a, x] * by_column[q, m, b, x] * seen[x]
                    for x in range(across):
                        squares[x] += covariances[x] ** 2
                for x in range(across):
                    # What is left of a constant layer is the rounding of the integral image.
                    out[y, x, p, q] = squares[x] if squares[x] > 1e-24 else 0.0
        for x in range(across):
            standardise(out[y, x])
    return out
