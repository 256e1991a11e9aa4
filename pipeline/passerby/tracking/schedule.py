"""When and where the detector looks: at tracks in doubt, at motion that no track explains, and seldom at everything."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from passerby.messages import Box
from passerby.pictures import Pixels
from passerby.tracking import mosaic
from passerby.tracking.background import Background
from passerby.tracking.budget import Allowance
from passerby.tracking.detection import Detections, Detector, detect
from passerby.tracking.mosaic import Canvas
from passerby.tracking.presets import Preset
from passerby.tracking.track import Track

IDLE_SWEEP_S = 30.0
LEAST_CELLS = 6
BANDS = 8
SIDE, END = 0.16, 0.14
WELCOME = 0.3
GLIMPSE = 0.5
JOIN = 0.7
PAUSE_S = 0.2
LONGEST_PAUSE_S = 3.0
SWEEP_HEIGHT = 60


class Look(NamedTuple):
    """`sought` are the tracks that should have been found."""

    found: Detections
    sought: list[Track]


class Lookout(Protocol):
    def look(self, yuv: Pixels, time: float, tracks: Sequence[Track], background: Background) -> Look | None:
        """None means that it did not look, which is not a miss."""


class Scheduler:
    def __init__(self, detector: Detector, preset: Preset, allowance: Allowance) -> None:
        self._detector, self._preset, self._allowance = detector, preset, allowance
        self._swept_at = self._looked_at = self._stirred_at = -math.inf
        self._heights = [0.0] * BANDS
        """How tall people are in each horizontal band of the picture, as a share of its height."""
        self._shape = (0, 0)
        self._glimpses: list[Box] = []
        self.pixels = 0

    def look(self, yuv: Pixels, time: float, tracks: Sequence[Track], background: Background) -> Look | None:
        if background.shape != self._shape:
            self._shape = background.shape
            self._paused_until = np.full(self._shape, -math.inf)
            self._pause_s = np.zeros(self._shape)
        if background.moves >= LEAST_CELLS:
            self._stirred_at = time
        busy = self._stirred_at > self._swept_at
        sweep = time - self._swept_at >= (self._preset.sweep_s if busy else IDLE_SWEEP_S)
        stirs = self._unexplained(time, tracks, background) if time - self._looked_at >= 0.5 * PAUSE_S else []
        if not (
            sweep or stirs or self._glimpses or any(track.doubt >= 1 for track in tracks)
        ) or not self._allowance.ask(time):
            return None
        canvases = self._plan(time, tracks, stirs, background.size, sweep)
        pixels = sum(canvas.width * canvas.height for canvas in canvases)
        self._allowance.spend(pixels)
        self.pixels += pixels
        self._looked_at = time
        found = detect(self._detector, yuv, canvases)
        self._learn(time, found, stirs, background)
        self._glimpses = _glimpses(found, tracks) if not self._glimpses else []
        return Look(found, [track for track in tracks if _shows(canvases, track.box, background.size)])

    def _plan(
        self, time: float, tracks: Sequence[Track], stirs: list[Box], size: tuple[int, int], sweep: bool
    ) -> list[Canvas]:
        preset, fixed = self._preset, self._detector.fixed_size
        everything = mosaic.whole(size, fixed or (preset.sweep_side, preset.sweep_side), cut=not fixed)
        if fixed:
            self._swept_at = time
            return [everything]
        tracks = sorted(tracks, key=lambda track: -track.doubt)
        due = [track for track in tracks if track.doubt >= JOIN]
        if not sweep:
            needed = [_around(track, time) for track in due] + [self._around_stir(stir, size) for stir in stirs]
            needed += self._glimpses
            welcome = [_around(track, time) for track in tracks if WELCOME <= track.doubt < JOIN]
            strips = mosaic.strips(needed, welcome, size, preset.strip_height)
            if sum(strip.width * strip.height for strip in strips) < everything.width * everything.height:
                return strips
        self._swept_at = time
        least = SWEEP_HEIGHT * size[1] / everything.tiles[0].height
        small = [_around(track, time) for track in due if track.motion.size < least]
        return [everything, *mosaic.strips(small, [], size, preset.strip_height)]

    def _unexplained(self, time: float, tracks: Sequence[Track], background: Background) -> list[Box]:
        if background.moves < LEAST_CELLS:
            return []
        moving = background.moving.copy()
        for track in tracks:
            if track.shown or not track.misses:
                moving[background.cells_of(track.box, 0.12)] = 0
        if np.count_nonzero(moving) < LEAST_CELLS:
            return []
        moving &= self._paused_until <= time
        return background.blobs(moving, LEAST_CELLS)

    def _around_stir(self, stir: Box, size: tuple[int, int]) -> Box:
        """Room for a person of this place's usual height, of whom `stir` may be any part."""
        left, top, right, bottom = stir
        band = min(int((top + bottom) / 2 / size[1] * BANDS), BANDS - 1)
        known = [(abs(at - band), height) for at, height in enumerate(self._heights) if height]
        height = max(min(known)[1] * size[1] if known else size[1] / 4, bottom - top)
        across = max(0.7 * height - (right - left), 0) / 2 + 0.12 * height
        down = 0.75 * (height - (bottom - top)) + END * height
        return left - across, top - down, right + across, bottom + down

    def _learn(self, time: float, found: Detections, stirs: list[Box], background: Background) -> None:
        for (_, top, _, bottom), score in zip(
            (found.boxes / background.size[1]).tolist(), found.scores.tolist(), strict=True
        ):
            if score > 0.6:
                band = min(max(int((top + bottom) / 2 * BANDS), 0), BANDS - 1)
                self._heights[band] += (0.1 if self._heights[band] else 1) * (bottom - top - self._heights[band])
        # Motion that goes on being unexplained, such as a tree's, is looked at ever more rarely.
        for stir in stirs:
            cells = background.cells_of(stir, 0.15)
            recent = self._paused_until[cells] > time - LONGEST_PAUSE_S
            pause_s = min(max(1.6 * float((self._pause_s[cells] * recent).mean()), PAUSE_S), LONGEST_PAUSE_S)
            self._pause_s[cells], self._paused_until[cells] = pause_s, time + pause_s


def _around(track: Track, time: float) -> Box:
    left, top, right, bottom = track.box
    size, (spread_x, spread_y) = track.motion.size, track.motion.spread_at(time)
    across, down = size * (SIDE + min(1.5 * spread_x, 0.8)), size * (END + min(spread_y, 0.2))
    down += (size - (bottom - top)) / 4
    return left - across, top - down, right + across, bottom + down


def _glimpses(found: Detections, tracks: Sequence[Track]) -> list[Box]:
    """Wider regions around people who did not fit in a crop, and who are in no track."""
    regions = []
    for left, top, right, bottom in found.boxes[found.cut & (found.scores > GLIMPSE)].tolist():
        x, y, size = (left + right) / 2, (top + bottom) / 2, bottom - top
        boxes = (track.box for track in tracks if track.motion.size > 0.8 * size)
        if not any(box[0] < x < box[2] and box[1] < y < box[3] for box in boxes):
            regions.append((x - 0.7 * size, y - size, x + 0.7 * size, y + size))
    return regions


def _shows(canvases: list[Canvas], box: Box, size: tuple[int, int]) -> bool:
    left, top, right, bottom = max(box[0], 0), max(box[1], 0), min(box[2], size[0]), min(box[3], size[1])
    return any(
        x0 <= left and y0 <= top and x1 >= right and y1 >= bottom
        for canvas in canvases
        for (x0, y0, x1, y1), *_ in canvas.tiles
    )
