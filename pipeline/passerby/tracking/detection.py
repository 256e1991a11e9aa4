"""From windows to detections in the picture."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from passerby.boxes import Boxes
from passerby.messages import Box
from passerby.pictures import Pixels, Size, size_of
from passerby.tracking.layouts import Rows
from passerby.tracking.windows import Window, paint

FAINT, STRONG = 0.25, 0.7
"""Below the first score, a detection only keeps a track alive. Above the second, it is surely a person."""
SAME_PERSON = 0.5
"""The overlap above which two boxes are one."""
GOOD_HEIGHT = 70.0
"""In the network's pixels. Boxes of smaller people are less exact."""
EDGE = 2.0
"""A box that comes within this many of the network's pixels of a window's edge may go on beyond it."""


class Detector(Protocol):
    """A network that finds things in BGR pictures."""

    @property
    def fixed_size(self) -> Size | None:
        """The only input size that it takes, or None if any multiples of 32 will do."""

    @property
    def person_px(self) -> float:
        """The least height at which it finds people reliably."""

    def __call__(self, bgr: Pixels) -> Rows: ...


class Detection(NamedTuple):
    """`noise` is the box's error relative to a good one's. `cut`: a window's edge runs through it."""

    box: Box
    score: float
    noise: float = 1
    cut: bool = False


def boxes_of(found: Sequence[Detection]) -> Boxes:
    return np.array([one.box for one in found]).reshape(-1, 4)


def detect(detector: Detector, yuv: Pixels, windows: Sequence[Window]) -> list[Detection]:
    """The most exact first, and the cut ones last: one window may cut someone whom another shows whole."""
    found = [one for window in windows for one in _placed(detector(paint(yuv, window)), window, size_of(yuv))]
    rectangles = [(left, top, right - left, bottom - top) for (left, top, right, bottom), *_ in found]
    ranks = [(not one.cut) + 1 / one.noise for one in found]
    return [found[at] for at in cv2.dnn.NMSBoxes(rectangles, ranks, 0, SAME_PERSON)]


def _placed(rows: Rows, window: Window, picture: Size) -> Iterator[Detection]:
    """Carry each box from the network's input to the picture."""
    (x0, y0, x1, y1), _, (columns, lines) = window
    across, down = (x1 - x0) / columns, (y1 - y0) / lines
    for left, top, right, bottom, score in rows.clip(0, (columns, lines, columns, lines, 1)).tolist():
        if right - left > EDGE and bottom - top > EDGE:
            cut = (left < EDGE and x0 > 0) or (right > columns - EDGE and x1 < picture[0])
            cut = cut or (top < EDGE and y0 > 0) or (bottom > lines - EDGE and y1 < picture[1])
            noise = max(GOOD_HEIGHT / max(bottom - top, right - left), 1) ** 0.5 / score
            yield Detection(
                (x0 + left * across, y0 + top * down, x0 + right * across, y0 + bottom * down), score, noise, cut
            )
