"""Which few crops of each track are worth a signature."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from passerby.boxes import Boxes, areas, intersections
from passerby.messages import Frame, Shot, Sighting
from passerby.pictures import Pixels, crop_bgr, size_of

FULL_HEIGHT_PX = 96
TALLEST_PX = 256
FIRST_PAUSE_S = 0.3
LONGEST_PAUSE_S = 8.0
PATIENCE_S = 0.3
CROSSING = 0.4
IN_CROWD_S = 2.0
SHOTS_PER_S = 3.0
BURST = 10.0
NOVEL = 9.0


@dataclass(slots=True)
class _History:
    """`due` is the earliest time of the next shot. `crossed`: the box has met another since the last one."""

    due: float
    taken: int = 0
    best: float = 0.0
    sharpest: float = 0.0
    crossed: bool = False
    last: float = -np.inf
    sketch: Pixels | None = None


class ShotChooser:
    """Chooses for one camera: quickly for a new track, again after each crossing, and otherwise ever more rarely."""

    def __init__(self) -> None:
        self._histories: dict[str, _History] = {}
        self._allowance = BURST
        self._time = -np.inf
        self._top_score = 1e-6

    def choose(
        self, frame: Frame, targets: Sequence[Sighting], detected: Collection[str], doubtful: Collection[str] = ()
    ) -> list[Shot]:
        """`detected` names the tracks whose boxes the detector confirmed on this very frame."""
        if not detected or not targets or frame.damaged:
            return []
        self._allowance = min(BURST, self._allowance + SHOTS_PER_S * max(frame.time - self._time, 0))
        self._time = frame.time
        boxes = np.array([target.box for target in targets])
        hidden, touched = _hidden_and_touched(boxes)
        framing = _framing(boxes, size_of(frame.yuv)[1]) * (1 - hidden**2) * (1 - 0.8 * touched**4)
        wanted = []
        for target, quality, crossing in zip(targets, framing.tolist(), (touched > CROSSING).tolist(), strict=True):
            history = self._histories.setdefault(target.track, _History(frame.time))
            history.crossed |= crossing or target.occluded or target.track in doubtful
            if target.track not in detected:
                continue
            # Detectors score on different scales, so a score counts against the best on this camera.
            self._top_score = max(self._top_score, target.score)
            quality *= min(target.score / (0.85 * self._top_score), 1)
            if _is_wanted(history, frame.time, quality, crossing):
                wanted.append((history.taken, -quality, target, history))
        shots = []
        for taken, quality, target, history in sorted(wanted, key=lambda entry: entry[:2]):
            if taken and self._allowance < 1:
                break
            if shot := _take(frame, target, -quality, history):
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


def _hidden_and_touched(boxes: Boxes) -> tuple[Boxes, Boxes]:
    """The share of each box that others probably hide, and the most that it shares with any one of them."""
    shared = intersections(boxes, boxes) / np.maximum(areas(boxes), 1e-12)[:, None]
    np.fill_diagonal(shared, 0)
    # Whoever stands lower in the picture is nearer. Someone behind still shows at the crop's sides.
    behind = boxes[None, :, 3] < boxes[:, None, 3] - 0.05 * (boxes[:, 3] - boxes[:, 1])[:, None]
    return np.minimum((shared * np.where(behind, 0.3, 1.0)).sum(axis=1), 0.9), shared.max(axis=1)


def _framing(boxes: Boxes, height_px: int) -> Boxes:
    """From 0 to 1: how large and how whole each person is."""
    inside = np.clip(boxes, 0, 1)
    size = np.sqrt(np.minimum((inside[:, 3] - inside[:, 1]) * height_px / FULL_HEIGHT_PX, 1))
    whole = areas(inside) / np.maximum(areas(boxes), 1e-12)
    # Detectors stop their boxes at the edge, so a box that touches it may hold any part of a person.
    at_side = (boxes[:, 0] < 0.005) | (boxes[:, 2] > 0.995)
    at_end = (boxes[:, 1] < 0.005) | (boxes[:, 3] > 0.995)
    return size * whole * np.where(at_side, 0.5, 1.0) * np.where(at_end, 0.8, 1.0)


def _is_wanted(history: _History, time: float, quality: float, crossing: bool) -> bool:
    if time - history.last < FIRST_PAUSE_S:
        return False
    if not history.taken:
        return quality > 0.3 or (time - history.due >= PATIENCE_S and quality > 0)
    if quality > history.best + 0.25:
        return True
    if history.crossed and quality > 0.5 * history.best and (not crossing or time - history.last > IN_CROWD_S):
        return True
    return time >= history.due and quality > history.best * (0.7 if time < history.due + 1 else 0.4)


def _take(frame: Frame, target: Sighting, quality: float, history: _History) -> Shot | None:
    """None when the crop shows nothing that the last one did not."""
    width, height = size_of(frame.yuv)
    left, top, right, bottom = target.box
    crop = shrunk(crop_bgr(frame.yuv, left * width, top * height, right * width, bottom * height))
    small = np.asarray(cv2.resize(crop, (24, 48), interpolation=cv2.INTER_LINEAR), np.uint8)
    history.due = frame.time + min(FIRST_PAUSE_S * 2.5**history.taken, LONGEST_PAUSE_S)
    history.crossed, history.last, history.best = False, frame.time, max(history.best, quality)
    if history.taken > 1 and history.sketch is not None and cv2.absdiff(small, history.sketch).mean() < NOVEL:
        return None
    # Sharpness has no absolute scale, as plain clothes have little: it counts against the track's own best.
    sharpness = float(cv2.meanStdDev(cv2.Laplacian(small[..., 1], cv2.CV_16S))[1][0, 0]) + 1
    history.sharpest = max(history.sharpest, sharpness)
    history.taken, history.sketch = min(history.taken + 1, 16), small
    quality *= min(1.5 * sharpness / history.sharpest, 1)
    return Shot(frame.camera, frame.time, target.track, target.box, quality, crop)
