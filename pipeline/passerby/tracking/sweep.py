"""The slow sweep, which finds people who make no motion: the whole picture, and then one tile of it after another."""

import math

import numpy as np

from passerby.pictures import Size
from passerby.tracking.windows import INPUT_SIZES, SQUEEZE, Wanted, Window, window_on

OVERLAP_ACROSS, OVERLAP_DOWN = 0.12, 0.3
"""Tiles share this much, so that someone too small for the whole picture is cut by none of them."""
MOST_ROWS = 3
FIRST_STEP_S, FIRST_TILES = 0.3, 2
"""Whoever is in view from the start may never move, so the first round takes this many tiles at a quick step."""


def round_of(picture: Size) -> list[Window]:
    return [window_on(Wanted((0, 0, *picture), math.inf, 0), picture), *tiles(picture)]


def tiles(picture: Size) -> list[Window]:
    """Windows of the largest size that cover the picture, each with about as many rows as the network takes."""
    size = INPUT_SIZES[-1]
    down = _spans(picture[1], min(math.ceil(picture[1] / size[1]), MOST_ROWS), OVERLAP_DOWN)
    widths = picture[0] * SQUEEZE / down[0][1]
    across = _spans(picture[0], max(round((widths - OVERLAP_ACROSS) / (1 - OVERLAP_ACROSS)), 1), OVERLAP_ACROSS)
    return [Window((x0, y0, x1, y1), size, size) for y0, y1 in down for x0, x1 in across]


def _spans(side: int, count: int, overlap: float) -> list[tuple[int, int]]:
    length = 2 * math.ceil(side / (count - (count - 1) * overlap) / 2)
    return [(start, start + length) for start in (np.linspace(0, side - length, count).astype(int) // 2 * 2).tolist()]


class Sweep:
    def __init__(self, picture: Size, step_s: float) -> None:
        self._tiles, self._step_s = round_of(picture), step_s
        self._seen, self._seen_at = 0, -math.inf

    def restart(self) -> None:
        self._seen = 0

    def due(self, time: float) -> list[Window]:
        first = self._seen < len(self._tiles)
        if time - self._seen_at < (FIRST_STEP_S if first else self._step_s):
            return []
        return self._tiles[self._seen % len(self._tiles) :][: FIRST_TILES if first else 1]

    def advance(self, time: float, shown: int) -> None:
        self._seen, self._seen_at = self._seen + shown, time
