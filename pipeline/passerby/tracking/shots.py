"""Which few crops of each track are worth a signature."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from passerby.messages import Box, Frame, Shot, Sighting
from passerby.pictures import Pixels, crop_bgr, size_of

FULL_HEIGHT_PX = 110
TALLEST_PX = 256
FIRST_PAUSE_S, GROWTH, LONGEST_PAUSE_S = 0.2, 3.0, 40.0
"""The pause between a track's shots grows by this factor with each one of full quality."""
AFTER_CROSSING_S = 1.2
"""The longest pause for a track that may have slid."""
CROSSING = 0.5
"""A track may slide while it shares this much of its box with another."""
AT_SIDE, EDGE, DOUBTFUL = 0.5, 0.005, 0.5
"""What a box is worth that is within `EDGE` of the picture's side, and one that its track barely got."""
LEAST, BETTER, WORSE = 0.2, 0.3, 0.5
"""A crop needs the first quality. It is taken at once if it beats its track's best by the second, and never if it has
less than the third share of that."""
SHOTS_PER_S, BURST = 3.0, 15.0
"""What one camera may spend beyond each track's first shot."""


@dataclass(slots=True)
class _History:
    """`crossed`: the track may have slid since its `last` shot."""

    last: float = -math.inf
    pause_s: float = 0.0
    best: float = 0.0
    crossed: bool = False

    def wants(self, time: float, quality: float) -> bool:
        is_due = time - self.last >= (min(self.pause_s, AFTER_CROSSING_S) if self.crossed else self.pause_s)
        return quality > (max(LEAST, WORSE * self.best) if is_due else self.best + BETTER)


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
        self._time, (width, height) = frame.time, size_of(frame.yuv)
        wanted = []
        for target in targets:
            history = self._histories[target.track]
            history.crossed |= target.occluded or target.track in doubtful
            if target.track in detected:
                touched = _touched(target, targets)
                history.crossed |= touched > CROSSING
                quality = _framing(target.box, height) * target.score * (1 - touched**3)
                quality *= DOUBTFUL if target.track in doubtful else 1
                if history.wants(frame.time, quality):
                    wanted.append((history.pause_s, -quality, target, history))
        shots = []
        for pause_s, quality, target, history in sorted(wanted, key=lambda entry: entry[:2]):
            if not pause_s or self._allowance >= 1:
                self._allowance = max(self._allowance - 1, 0)
                history.pause_s = min(max(pause_s, FIRST_PAUSE_S) * GROWTH ** max(-quality, WORSE), LONGEST_PAUSE_S)
                history.crossed, history.last, history.best = False, frame.time, max(history.best, -quality)
                left, top, right, bottom = target.box
                crop = crop_bgr(frame.yuv, left * width, top * height, right * width, bottom * height)
                shots.append(Shot(frame.camera, frame.time, target.track, target.box, -float(quality), shrunk(crop)))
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


def _touched(target: Sighting, targets: Sequence[Sighting]) -> float:
    """The most of its box that it shares with any one other. Someone behind spoils a crop as someone in front does."""
    left, top, right, bottom = target.box
    most = 0.0
    for other in targets:
        x0, y0, x1, y1 = other.box
        if x0 < right and x1 > left and y0 < bottom and y1 > top and other is not target:
            most = max(most, (min(x1, right) - max(x0, left)) * (min(y1, bottom) - max(y0, top)))
    return most and most / ((right - left) * (bottom - top))


def _framing(box: Box, height_px: int) -> float:
    """From 0 to 1: how large and how whole the person is."""
    left, top, right, bottom = box
    # Boxes stop at the edge, so one that touches a side may hold any part of a person.
    return min((bottom - top) * height_px / FULL_HEIGHT_PX, 1) * (AT_SIDE if min(left, 1 - right) < EDGE else 1)
