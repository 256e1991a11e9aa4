"""Motion that no track explains, which may be someone new."""

import math
from collections.abc import Sequence

import numpy as np

from passerby.messages import Box
from passerby.tracking.background import Background
from passerby.tracking.detection import Detections
from passerby.tracking.track import Track

LEAST_CELLS = 6
MARGIN = 0.12
"""A track explains motion this far around it, in heights."""
PAUSE_S, LONGEST_PAUSE_S = 0.2, 3.0
"""A place that has been looked at is left alone for a time, which grows while it goes on stirring, as a tree does."""
AFTER_LOOK_S = 0.15
"""Every look costs much the same to set up, so motion waits this long after one."""
MOST_AT_ONCE = 16
"""Rain must not make one look endless. The tallest go first, and the rest when those are paused."""
BANDS = 8


class Stirs:
    def __init__(self) -> None:
        self._paused_until = self._pause_s = np.empty((0, 0))
        self._looked_at = -math.inf
        self._heights = [0.0] * BANDS
        """How tall people are in each horizontal band of the picture, as a share of its height."""

    def find(self, time: float, tracks: Sequence[Track], background: Background) -> list[Box]:
        if background.moves < LEAST_CELLS or time - self._looked_at < AFTER_LOOK_S:
            return []
        if self._pause_s.shape != background.shape:
            self._paused_until, self._pause_s = np.full(background.shape, -math.inf), np.zeros(background.shape)
        moving = background.moving.copy()
        for track in tracks:
            if track.shown or not track.misses:
                moving[background.cells_of(track.box, MARGIN)] = 0
        if np.count_nonzero(moving) < LEAST_CELLS:
            return []
        moving &= self._paused_until <= time
        blobs = background.blobs(moving, LEAST_CELLS)
        return sorted(blobs, key=lambda blob: blob[1] - blob[3])[:MOST_AT_ONCE]

    def room_for(self, stir: Box, size: tuple[int, int]) -> Box:
        """A region that holds a person of this place's usual height, of whom `stir` may be any part."""
        left, top, right, bottom = stir
        band = _band((top + bottom) / 2 / size[1])
        known = [(abs(at - band), height) for at, height in enumerate(self._heights) if height]
        height = max(min(known)[1] * size[1] if known else 1.4 * (bottom - top), bottom - top, size[1] / 24)
        across = max(0.7 * height - (right - left), 0) / 2 + MARGIN * height
        down = 0.75 * (height - (bottom - top)) + MARGIN * height
        return left - across, top - down, right + across, bottom + down

    def looked(self, time: float, stirs: list[Box], found: Detections, background: Background) -> None:
        self._looked_at = time
        for top, bottom in (found.boxes[found.scores > 0.6, 1::2] / background.size[1]).tolist():
            band = _band((top + bottom) / 2)
            self._heights[band] += (0.1 if self._heights[band] else 1) * (bottom - top - self._heights[band])
        for stir in stirs:
            cells = background.cells_of(stir, MARGIN)
            recent = self._pause_s[cells] * (self._paused_until[cells] > time - LONGEST_PAUSE_S)
            pause_s = min(max(1.6 * float(recent.sum()) / recent.size, PAUSE_S), LONGEST_PAUSE_S)
            self._pause_s[cells], self._paused_until[cells] = pause_s, time + pause_s


def _band(share_down: float) -> int:
    return min(max(int(share_down * BANDS), 0), BANDS - 1)
