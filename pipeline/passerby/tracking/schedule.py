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
from passerby.tracking.stirs import Stirs
from passerby.tracking.track import Track

IDLE_SWEEP_S = 30.0
"""The time between looks at the whole of a picture in which nothing has moved."""
JOIN, WELCOME = 0.3, 0.1
"""The doubt at which a track joins a look that is being made anyway, and at which it may fill spare room."""
SIDE, END = 0.14, 0.13
"""The margins of a track's crop, in its sizes."""
SWEEP_HEIGHT = 38
"""People smaller than this in a look at the whole picture, in the network's pixels, get a crop as well."""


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
        self._stirs = Stirs()
        self._sweep_s = preset.sweep_s / 16
        self._swept_at = self._moved_at = -math.inf

    def look(self, yuv: Pixels, time: float, tracks: Sequence[Track], background: Background) -> Look | None:
        stirs = [] if background.shaken else self._stirs.find(time, tracks, background)
        if background.moves > 5:
            self._moved_at = time
        sweep_s = self._sweep_s if self._moved_at > self._swept_at else IDLE_SWEEP_S
        if background.shaken:
            sweep_s = min(sweep_s, 0.6 * self._preset.recheck_s)
        sweep = time - self._swept_at >= sweep_s or background.relit_at > self._swept_at
        if not (sweep or stirs or any(track.doubt >= 1 for track in tracks)) or not self._allowance.grants(time):
            return None
        canvases = self._plan(time, tracks, stirs, background.size, sweep)
        self._allowance.spend(_pixels(canvases))
        found = detect(self._detector, yuv, canvases)
        self._stirs.looked(time, stirs, found, background)
        return Look(found, _shown_on(canvases, tracks, background.size))

    def _plan(
        self, time: float, tracks: Sequence[Track], stirs: list[Box], size: tuple[int, int], sweep: bool
    ) -> list[Canvas]:
        preset, fixed = self._preset, self._detector.fixed_size
        everything = mosaic.whole(size, fixed or (preset.sweep_side, preset.sweep_side), cut=not fixed)
        tracks = sorted(tracks, key=lambda track: -track.doubt)
        due = [track for track in tracks if track.doubt >= JOIN and not fixed]
        least = SWEEP_HEIGHT * size[1] / everything.tiles[0].height
        small = [_around(track, time) for track in due if track.motion.size < least]
        rooms = [self._stirs.room_for(stir, size) for stir in stirs if not fixed]
        small += [room for room in rooms if room[3] - room[1] < 1.5 * least]
        if not (sweep or fixed):
            needed = [_around(track, time) for track in due] + rooms
            welcome = [_around(track, time) for track in tracks if WELCOME <= track.doubt < JOIN]
            strips = mosaic.strips(needed, welcome, size, preset.strip_height)
            if _pixels(strips) < _pixels([everything]) + len(small) * preset.strip_height**2 * 0.6:
                return strips
        # Whoever was in view from the start makes little motion, so the first sweeps come sooner.
        self._swept_at, self._sweep_s = time, min(2 * self._sweep_s, preset.sweep_s)
        return [everything, *mosaic.strips(small, [], size, preset.strip_height)]


def _pixels(canvases: list[Canvas]) -> int:
    return sum(canvas.width * canvas.height for canvas in canvases)


def _around(track: Track, time: float) -> Box:
    left, top, right, bottom = track.box
    size, (spread_x, spread_y) = track.motion.size, track.motion.spread_at(time)
    across, down = size * (SIDE + min(1.5 * spread_x, 0.8)), size * (END + min(spread_y, 0.2))
    # A wide thing, such as a car, would fill a whole strip if its height alone set the scale.
    down += (size - (bottom - top)) / 4
    return left - across, top - down, right + across, bottom + down


def _shown_on(canvases: list[Canvas], tracks: Sequence[Track], size: tuple[int, int]) -> list[Track]:
    """The tracks that lie wholly within one crop."""
    regions = [tile.region for canvas in canvases for tile in canvas.tiles]
    boxes = np.array([track.box for track in tracks]).reshape(-1, 1, 4).clip(0, size * 2)
    inside = ((boxes - regions) * (1, 1, -1, -1) >= 0).all(axis=2).any(axis=1)
    return [track for track, shown in zip(tracks, inside.tolist(), strict=True) if shown]
