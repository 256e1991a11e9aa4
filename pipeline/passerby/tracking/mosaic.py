"""Showing the detector only what matters: crops of one height, side by side in a strip.

Each crop is scaled so that its person is about as tall as the network likes. That shrinks near people, which saves
time, and enlarges far ones, which finds them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from passerby.messages import Box
from passerby.pictures import Pixels, planes_of, to_bgr

STRIP_WIDTHS = (1, 2, 3, 4.3)
"""In strip heights. A network is compiled for each, as changing its input size costs as much as several crops."""
PADDING = 114
GAP = 4
SHARED_GROWTH = 1.2
"""How much taller a crop may become by taking in a neighbour."""


class Tile(NamedTuple):
    """A region of the picture, with even corners, and the columns and rows that it fills on the network's input."""

    region: tuple[int, int, int, int]
    left: int
    width: int
    height: int


class Canvas(NamedTuple):
    """One input of the network."""

    width: int
    height: int
    tiles: list[Tile]


def strip_sizes(height: int) -> list[tuple[int, int]]:
    return [(32 * math.ceil(share * height / 32), height) for share in STRIP_WIDTHS]


def whole(picture: tuple[int, int], room: tuple[int, int], cut: bool) -> Canvas:
    """The whole picture, as large as fits in `room`. With `cut`, the canvas keeps no more padding than it must."""
    scale = min(room[0] / picture[0], room[1] / picture[1])
    width, height = (max(2 * round(side * scale / 2), 2) for side in picture)
    canvas = (32 * math.ceil(width / 32), 32 * math.ceil(height / 32)) if cut else room
    return Canvas(*canvas, [Tile((0, 0, *picture), 0, min(width, canvas[0]), min(height, canvas[1]))])


def strips(needed: Sequence[Box], welcome: Sequence[Box], picture: tuple[int, int], height: int) -> list[Canvas]:
    """Strips that show every region in `needed`, and those of `welcome` that fit in the room left over."""
    sizes = strip_sizes(height)
    widest = sizes[-1][0]
    regions: list[tuple[Box, float]] = []
    for region in needed:
        _add(regions, _inside(region, picture), widest / height)
    rows: list[list[Box]] = []
    room: list[int] = []
    for region, _ in sorted(regions, key=lambda entry: -_aspect(entry[0])):
        width = _width(region, height) + GAP
        at = next((at for at, left in enumerate(room) if left >= width), len(rows))
        if at == len(rows):
            rows.append([])
            room.append(widest + GAP)
        rows[at].append(region)
        room[at] -= width
    # A slight squeeze often saves a whole size.
    widths = [next((w for w, _ in sizes if w >= 0.92 * (widest - left)), widest) for left in room]
    for region in welcome:
        region = _inside(region, picture)
        for at, row in enumerate(rows):
            if room[at] - (widest - widths[at]) >= 0.9 * _width(region, height):
                if not any(_holds(other, region) for other, _ in regions):
                    row.append(region)
                    room[at] -= _width(region, height) + GAP
                break
    return [_lay_out(row, width, height, picture) for row, width in zip(rows, widths, strict=True)]


def paint(yuv: Pixels, canvas: Canvas) -> Pixels:
    """The canvas as BGR. Crops are scaled first, so only the pixels that the network sees are converted."""
    packed = np.full((canvas.height * 3 // 2, canvas.width), 128, np.uint8)
    targets = planes_of(packed)
    targets[0][:] = PADDING
    for source, target, shift in zip(planes_of(yuv), targets, (0, 1, 1), strict=True):
        for (x0, y0, x1, y1), left, width, height in canvas.tiles:
            crop = source[y0 >> shift : y1 >> shift, x0 >> shift : x1 >> shift]
            size = width >> shift, height >> shift
            if not shift and crop.shape[0] > 3 * height:
                # Interpolation reads two rows in every few, and would turn fine texture into noise.
                crop = np.asarray(cv2.resize(crop, (2 * width, 2 * height)))
            target[: size[1], left >> shift : (left + width) >> shift] = cv2.resize(crop, size)
    return to_bgr(packed)


def _aspect(region: Box) -> float:
    return (region[2] - region[0]) / (region[3] - region[1])


def _width(region: Box, height: int) -> int:
    return max(2 * round(_aspect(region) * height / 2), 2)


def _holds(outer: Box, inner: Box) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and outer[2] >= inner[2] and outer[3] >= inner[3]


def _inside(region: Box, picture: tuple[int, int]) -> Box:
    """Cut at the sides. Above and below it slides in instead, since its height sets the scale."""
    height = min(max(region[3] - region[1], 8), picture[1])
    top = min(max(region[1], 0), picture[1] - height)
    left = max(min(region[0], picture[0] - 0.4 * height), 0)
    return left, top, min(max(region[2], left + 0.4 * height), picture[0]), top + height


def _add(regions: list[tuple[Box, float]], region: Box, widest: float) -> None:
    """Neighbours of like size share a crop when that is narrower than two. Each entry keeps its smallest height."""
    least = region[3] - region[1]
    for at, (other, other_least) in enumerate(regions):
        if region[0] > other[2] or region[2] < other[0]:
            continue
        both = min(region[0], other[0]), min(region[1], other[1]), max(region[2], other[2]), max(region[3], other[3])
        smallest = min(least, other_least)
        if both[3] - both[1] <= SHARED_GROWTH * smallest and _aspect(both) <= widest:
            regions[at] = both, smallest
            return
    regions.append((region, least))


def _lay_out(row: list[Box], width: int, height: int, picture: tuple[int, int]) -> Canvas:
    squeeze = min((width - GAP * (len(row) - 1)) / sum(_width(region, height) for region in row), 1)
    tiles, left = [], 0
    for region in row:
        x0, y0 = 2 * int(region[0] / 2), 2 * int(region[1] / 2)
        x1, y1 = (min(2 * math.ceil(region[2 + axis] / 2), picture[axis]) for axis in (0, 1))
        tile = Tile((x0, y0, x1, y1), left, max(2 * int(squeeze * _width(region, height) / 2), 2), height)
        tiles.append(tile)
        left += tile.width + GAP
    return Canvas(width, height, tiles)
