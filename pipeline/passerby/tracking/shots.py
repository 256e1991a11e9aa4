"""Which few crops of each track are worth a signature."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from passerby.messages import Box, Frame, Shot, Sighting
from passerby.pictures import Pixels, crop_bgr, size_of
from passerby.tracking.detection import STRONG

FULL_HEIGHT_PX = 96
TALLEST_PX = 256
PAUSES_S = (0.6, 3.5, 15.0, 40.0)
"""Between one look at a track and the next, unless it crosses another."""
SHORTEST_PAUSE_S, IN_CROWD_S = 0.3, 1.5
CROSSING = 0.5
MOST_HIDDEN, FROM_BEHIND = 0.9, 0.3
"""The most of a person that counts as hidden, and how much someone behind them counts."""
AT_SIDE, AT_END, EDGE = 0.35, 0.8, 0.005
"""What a box is worth that touches the picture's side, or its top or bottom, to within `EDGE`."""
BETTER, WORSE = 0.3, 0.5
"""A crop that beats a track's best by the first is taken at once. One under the second share of it is never taken."""
SKETCH = (24, 48)
BLUR = 1.5
"""A crop may be this many times less sharp than its track's best before that counts."""

SHOTS_PER_S, BURST = 3.0, 10.0
"""What one camera may spend beyond each track's first shot."""
NOVEL = 9.0
"""The mean change in levels from the last shot, below which a crop shows nothing new."""


@dataclass(slots=True)
class _History:
    """`due` is the time of the next look. `crossed`: the track may have slid since the last one."""

    due: float = -math.inf
    last: float = -math.inf
    looks: int = 0
    best: float = 0.0
    sharpest: float = 0.0
    crossed: bool = False
    sketch: Pixels | None = None


class ShotChooser:
    """Chooses for one camera: quickly for a new track, again after each crossing, and otherwise ever more rarely."""

    def __init__(self) -> None:
        self._histories = defaultdict[str, _History](_History)
        self._allowance = BURST
        self._time = -math.inf

    def choose(
        self, frame: Frame, targets: Sequence[Sighting], detected: Collection[str], doubtful: Collection[str] = ()
    ) -> list[Shot]:
        """`detected` names the tracks that the detector confirmed on this very frame, `doubtful` those barely so."""
        if not detected or frame.damaged:
            return []
        self._allowance = min(BURST, self._allowance + SHOTS_PER_S * max(frame.time - self._time, 0))
        self._time = frame.time
        wanted = []
        for target in targets:
            history = self._histories[target.track]
            history.crossed |= target.occluded or target.track in doubtful
            if target.track in detected and frame.time - history.last >= SHORTEST_PAUSE_S:
                hidden, touched = _hidden_and_touched(target, targets)
                history.crossed |= touched > CROSSING
                quality = _framing(target.box, size_of(frame.yuv)[1]) * (1 - hidden**2) * (1 - MOST_HIDDEN * touched**4)
                quality *= min(target.score / STRONG, 1)
                if _is_wanted(history, frame.time, quality, touched > CROSSING):
                    wanted.append((history.looks, -quality, target, history))
        shots = []
        for looks, quality, target, history in sorted(wanted, key=lambda entry: entry[:2]):
            if (not looks or self._allowance >= 1) and (shot := _take(frame, target, -quality, history)):
                self._allowance = max(self._allowance - 1, 0)
                shots.append(shot)
        return shots

    def forget(self, track: str) -> None:
        self._histories.pop(track, None)


def shrunk(crop: Pixels) -> Pixels:
    """No signature looks at more than `TALLEST_PX` rows, so a taller crop need not be sent whole."""
    height, width = crop.shape[:2]
    if height <= TALLEST_PX:
        return crop
    size = max(round(width * TALLEST_PX / height), 1), TALLEST_PX
    return np.asarray(cv2.resize(crop, size, interpolation=cv2.INTER_AREA), np.uint8)


def _hidden_and_touched(target: Sighting, targets: Sequence[Sighting]) -> tuple[float, float]:
    """The share of the box that others probably hide, and the most that it shares with any one of them."""
    left, top, right, bottom = target.box
    hidden = touched = 0.0
    for other in targets:
        x0, y0, x1, y1 = other.box
        if x0 < right and x1 > left and y0 < bottom and y1 > top and other is not target:
            share = (min(x1, right) - max(x0, left)) * (min(y1, bottom) - max(y0, top)) / _area(target.box)
            # Whoever stands lower in the picture is nearer. Someone behind still shows at the crop's sides.
            hidden += share * (FROM_BEHIND if y1 < bottom else 1)
            touched = max(touched, share)
    return min(hidden, MOST_HIDDEN), touched


def _area(box: Box) -> float:
    return max((box[2] - box[0]) * (box[3] - box[1]), 1e-12)


def _framing(box: Box, height_px: int) -> float:
    """From 0 to 1: how large and how whole the person is."""
    left, top, right, bottom = box
    framing = math.sqrt(min((bottom - top) * height_px / FULL_HEIGHT_PX, 1))
    # Boxes stop at the edge, so one that touches it may hold any part of a person.
    return framing * (AT_SIDE if min(left, 1 - right) < EDGE else 1) * (AT_END if min(top, 1 - bottom) < EDGE else 1)


def _is_wanted(history: _History, time: float, quality: float, crossing: bool) -> bool:
    after_crossing = history.crossed and (not crossing or time - history.last > IN_CROWD_S)
    is_due = after_crossing or time >= history.due
    return quality > (WORSE * history.best if is_due else history.best + BETTER)


def _take(frame: Frame, target: Sighting, quality: float, history: _History) -> Shot | None:
    """None when the crop shows nothing new."""
    width, height = size_of(frame.yuv)
    left, top, right, bottom = target.box
    crop = crop_bgr(frame.yuv, left * width, top * height, right * width, bottom * height)
    history.due = frame.time + PAUSES_S[min(history.looks, len(PAUSES_S) - 1)]
    history.crossed, history.last, history.best = False, frame.time, max(history.best, quality)
    history.looks += 1
    sketch = np.asarray(cv2.resize(crop, SKETCH), np.uint8)
    if (
        history.looks >= len(PAUSES_S)
        and history.sketch is not None
        and cv2.absdiff(sketch, history.sketch).mean() < NOVEL
    ):
        return None
    history.sketch = sketch
    # Sharpness has no absolute scale, as plain clothes have little: it counts against the track's own best.
    sharpness = float(cv2.meanStdDev(cv2.Laplacian(sketch[..., 1], cv2.CV_16S))[1][0, 0]) + 1
    history.sharpest = max(history.sharpest, sharpness)
    quality *= min(BLUR * sharpness / history.sharpest, 1)
    return Shot(frame.camera, frame.time, target.track, target.box, float(quality), shrunk(crop))
