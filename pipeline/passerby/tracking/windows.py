"""Showing the detector only what matters: windows on the picture, scaled so that people are as tall as it likes.

That shrinks near people, which saves time, and enlarges far ones, which finds them.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from passerby.boxes import clipped
from passerby.messages import Box
from passerby.pictures import Pixels, Size, planes_of, to_bgr

INPUT_SIZES = ((64, 96), (128, 96), (96, 160), (160, 160), (256, 256))
"""Cheapest first. A network is compiled for each, as changing its input size costs as much as a small window."""
SQUEEZE = 0.8
"""People are shown this much narrower than they are, which the networks do not mind."""
CALL_PIXELS = 2000
"""Calling a network costs as much as this many more pixels would."""
CELL = 32
"""An SSD judges by cells of this many pixels, and often misses someone who stands between two of them."""
MOST_ZOOM = 1.4
WHOLE = 5.0
"""The whole picture is shown when it costs at most this many times the windows that it replaces."""
PADDING = 114


class Wanted(NamedTuple):
    """A region of the picture, the least scale at which the network should see it, and the x that matters most."""

    region: Box
    scale: float
    focus: float


class Window(NamedTuple):
    """A region of the picture with even corners, the network's input size, and how much of that the region fills."""

    region: tuple[int, int, int, int]
    size: Size
    filled: Size

    @property
    def scale(self) -> float:
        return self.filled[1] / (self.region[3] - self.region[1])


def whole(picture: Size, size: Size) -> Window:
    """The whole picture in its true shape, as large as fits."""
    scale = min(size[0] / picture[0], size[1] / picture[1])
    return Window((0, 0, *picture), size, (_even(picture[0] * scale), _even(picture[1] * scale)))


def cover(wanted: Iterable[Wanted], picture: Size) -> list[Window]:
    """Windows that show all that is wanted, in its order. Neighbours share one where that is cheaper."""
    groups: list[tuple[Wanted, float]] = []
    for region, scale, focus in wanted:
        one = Wanted(clipped(region, picture), scale, focus)
        if one.region[0] >= one.region[2] or one.region[1] >= one.region[3]:
            continue
        best = len(groups), one, (least := _cost(one))
        for at, (group, cost) in enumerate(groups):
            both = _joined(group, one)
            if (added := _cost(both) - cost) < least:
                best, least = (at, both, cost + added), added
        groups[best[0] : best[0] + 1] = [best[1:]]
    # Near people need so few pixels that all of the picture costs little more, and shows who comes next.
    for group, _ in sorted(groups, key=lambda group: -group[0].scale):
        everything = group._replace(region=(0, 0, *picture))
        if _cost(everything) <= WHOLE * sum(cost for other, cost in groups if other.scale <= group.scale):
            groups = [(everything, 0), *(other for other in groups if other[0].scale > group.scale)]
            break
    return [window_on(group, picture) for group, _ in groups]


def window_on(wanted: Wanted, picture: Size) -> Window:
    """Room that is left over goes to a closer view, and then to the surroundings. What is too large is shrunk."""
    (left, top, right, bottom), size = wanted.region, _size_for(wanted) or INPUT_SIZES[-1]
    scale = min(MOST_ZOOM * wanted.scale, size[0] / (SQUEEZE * (right - left)), size[1] / (bottom - top))
    width, cell = size[0] / (SQUEEZE * scale), CELL / (SQUEEZE * scale)
    start = (left + right - width) / 2
    start += (wanted.focus - start) % cell - cell / 2
    x0, x1, columns = _span(min(max(start, right - width), left), size[0], SQUEEZE * scale, picture[0])
    y0, y1, rows = _span((top + bottom - size[1] / scale) / 2, size[1], scale, picture[1])
    return Window((x0, y0, x1, y1), size, (columns, rows))


def paint(yuv: Pixels, window: Window) -> Pixels:
    """The network's input as BGR. It is scaled first, so only the pixels that the network sees are converted."""
    (x0, y0, x1, y1), (width, height), (columns, rows) = window
    packed = np.full((height * 3 // 2, width), 128, np.uint8)
    packed[:height] = PADDING
    for source, target, shift in zip(planes_of(yuv), planes_of(packed), (0, 1, 1), strict=True):
        crop = source[y0 >> shift : y1 >> shift, x0 >> shift : x1 >> shift]
        if not shift and crop.shape[0] > 2 * rows:
            # Interpolation reads two rows in every few, and would turn fine texture into noise.
            crop = np.asarray(cv2.resize(crop, (2 * columns, 2 * rows)))
        target[: rows >> shift, : columns >> shift] = cv2.resize(crop, (columns >> shift, rows >> shift))
    return to_bgr(packed)


def _even(length: float) -> int:
    return max(2 * round(length / 2), 2)


def _span(near: float, inputs: int, scale: float, limit: int) -> tuple[int, int, int]:
    """Along one side: where a window starts and ends, slid into the picture, and how many inputs it fills."""
    length = min(_even(inputs / scale), limit)
    start = min(max(2 * round(near / 2), 0), limit - length)
    return start, start + length, inputs if length < limit else min(_even(length * scale), inputs)


def _joined(a: Wanted, b: Wanted) -> Wanted:
    (a0, a1, a2, a3), (b0, b1, b2, b3) = a.region, b.region
    return Wanted((min(a0, b0), min(a1, b1), max(a2, b2), max(a3, b3)), max(a.scale, b.scale), a.focus)


def _size_for(wanted: Wanted) -> Size | None:
    (left, top, right, bottom), scale, _ = wanted
    width, height = SQUEEZE * scale * (right - left), scale * (bottom - top)
    for size in INPUT_SIZES:
        if size[0] >= width and size[1] >= height:
            return size
    return None


def _cost(wanted: Wanted) -> float:
    size = _size_for(wanted)
    return size[0] * size[1] + CALL_PIXELS if size else math.inf
