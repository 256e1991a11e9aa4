"""From canvases to detections in the picture."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.boxes import Boxes
from passerby.pictures import Pixels, size_of
from passerby.tracking.layouts import Rows
from passerby.tracking.mosaic import Canvas, paint

SAME_PERSON = 0.45
"""The overlap above which two boxes are one."""
VOTE = 0.7
"""The overlap above which the weaker of them has a say in where the stronger lies."""
GOOD_HEIGHT = 70.0
"""In the network's pixels. Boxes of smaller people are less exact."""


class Detector(Protocol):
    """A network that finds things in BGR pictures."""

    @property
    def fixed_size(self) -> tuple[int, int] | None:
        """The only input size that it takes, or None if any multiples of 32 will do."""

    def __call__(self, bgr: Pixels) -> Rows: ...


class Detections(NamedTuple):
    """`noise` is each box's error relative to a good one's."""

    boxes: Boxes
    scores: NDArray[np.float64]
    noise: NDArray[np.float64]


def detect(detector: Detector, yuv: Pixels, canvases: Sequence[Canvas]) -> Detections:
    found = [
        _place(
            detector(paint(yuv, canvas)), np.array([(*tile.region, *tile[1:]) for tile in canvas.tiles]), *size_of(yuv)
        )
        for canvas in canvases
    ]
    rows = _distinct(np.concatenate(found), SAME_PERSON, VOTE)
    # A box that a crop's edge runs through has served to suppress its like, and is no measure of anyone.
    rows = rows[rows[:, 6] == 0]
    return Detections(rows[:, :4], rows[:, 4], rows[:, 5])


@njit(cache=True)
def _place(rows: Rows, tiles: NDArray[np.int64], width: int, height: int) -> NDArray[np.float64]:
    """Carry each box from its tile to the picture, and add its noise and whether it is cut."""
    placed, count = np.empty((len(rows), 7)), 0
    for left, top, right, bottom, score in rows.astype(np.float64):
        for x0, y0, x1, y1, start, columns, lines in tiles:
            if not (start <= (left + right) / 2 < start + columns and 0 <= (top + bottom) / 2 < lines):
                continue
            a, b = max(left - start, 0.0), min(right - start, columns)
            if b - a < 2 or bottom - top < 2 or b - a < 0.7 * (right - left):
                continue
            cut = (a < 2 and x0 > 0) or (b > columns - 2 and x1 < width)
            cut = cut or (top < 2 and y0 > 0) or (bottom > lines - 2 and y1 < height)
            across, down = (x1 - x0) / columns, (y1 - y0) / lines
            noise = max(GOOD_HEIGHT / max(bottom - top, b - a), 1) ** 0.5 * max(1 + 3 * (0.8 - score), 1)
            placed[count] = (
                x0 + a * across,
                y0 + top * down,
                x0 + b * across,
                y0 + bottom * down,
                score,
                noise,
                1.0 * cut,
            )
            count += 1
    return placed[:count]


@njit(cache=True)
def _distinct(rows: NDArray[np.float64], same: float, vote: float) -> NDArray[np.float64]:
    """Keep the best of each group of overlapping boxes, moved to the weighted mean of those that nearly agree."""
    rows = rows[np.argsort(rows[:, 6] - rows[:, 4] + 0.1 * rows[:, 5], kind="mergesort")]
    kept = np.ones(len(rows), np.bool_)
    for best in range(len(rows)):
        if not kept[best]:
            continue
        a = rows[best]
        total = a[4] / a[5] ** 2
        corners = a[:4] * total
        for other in range(best + 1, len(rows)):
            b = rows[other]
            shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
            if not kept[other] or shared == 0:
                continue
            area = (b[2] - b[0]) * (b[3] - b[1])
            overlap = shared / ((a[2] - a[0]) * (a[3] - a[1]) + area - shared)
            # A cut box inside a whole one is a piece of the same person, seen in a neighbour's crop.
            kept[other] = overlap <= same and not (b[6] and shared > 0.7 * area)
            if overlap > vote and b[6] == a[6]:
                weight = b[4] / b[5] ** 2
                total += weight
                for corner in range(4):
                    corners[corner] += weight * b[corner]
        a[:4] = corners / total
    return rows[kept]
