"""Leads: places where someone may be who has no track. They come from unexplained change and from faint detections."""

import math
from typing import NamedTuple

import numpy as np

from passerby.messages import Box
from passerby.pictures import Pixels
from passerby.tracking.background import MARGIN, Background
from passerby.tracking.detection import Detection
from passerby.tracking.heights import SLENDER, Heights

PAUSE_S, LONGEST_PAUSE_S = 0.2, 1.5
"""A place that has been looked at is left alone for a time, which doubles while it goes on moving, as a tree does."""
UNCUT = 1.3
"""Someone whom a window has cut is taken to be this much taller than their box."""
SMALLEST = 0.1
"""Change that is lower than this share of the picture is taken for part of a person."""


class Pauses:
    """The places that are being left alone."""

    def __init__(self, background: Background) -> None:
        self._background = background
        self._until, self._length_s = np.full(background.shape, -math.inf), np.zeros(background.shape)

    def open_cells(self, time: float) -> Pixels:
        return self._background.free & (self._until <= time)

    def start(self, time: float, box: Box) -> None:
        cells = self._background.cells_of(box, MARGIN)
        recent = self._length_s[cells] * (self._until[cells] > time - LONGEST_PAUSE_S)
        length_s = min(max(2 * float(recent.mean()), PAUSE_S), LONGEST_PAUSE_S)
        self._length_s[cells], self._until[cells] = length_s, time + length_s


class Lead(NamedTuple):
    """`box` may be any part of someone who is `height` tall. `pauses` are those of its kind."""

    box: Box
    height: float
    pauses: Pauses

    @property
    def room(self) -> Box:
        """A region that is likely to hold all of them."""
        left, top, right, bottom = self.box
        across, down = max(self.height / SLENDER - (right - left), 0), max(self.height - (bottom - top), 0) / 2
        return left - across, top - down, right + across, bottom + down


class Leads:
    def __init__(self, background: Background, heights: Heights) -> None:
        self._background, self._heights = background, heights
        self._hinted, self._changed = Pauses(background), Pauses(background)
        self.hints: list[Detection] = []
        """Detections of the last look. Those that no track accounts for were too faint, or cut, to start one."""

    def find(self, time: float) -> list[Lead]:
        """The likeliest first."""
        background, leads = self._background, []
        if self.hints:
            cells = self._hinted.open_cells(time)
            for box, _, _, cut in self.hints:
                if background.share(cells, box) > 1 / 2:
                    leads.append(Lead(box, (box[3] - box[1]) * (UNCUT if cut else 1), self._hinted))
            self.hints = []
        if background.has_change:
            blobs = background.blobs(self._changed.open_cells(time) & background.foreground)
            for box in sorted(blobs, key=lambda box: box[1] - box[3]):
                own = box[3] - box[1]
                usual = self._heights.at((box[0] + box[2]) / 2, box[3]) or own
                leads.append(Lead(box, max(usual, own / 2, SMALLEST * background.size[1]), self._changed))
        return leads
