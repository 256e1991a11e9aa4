"""What a target looks like: the model that the search slides, and how it keeps up with the target."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from passerby.boxes import Boxes
from passerby.descriptor.updates import running_mean
from passerby.messages import Box
from passerby.pictures import Pixels, size_of
from passerby.tracking import search
from passerby.tracking.search import TABLES, Floats

ROWS, COLUMNS = 24, 12
BLOCKS = (4, 2)
STRIPES = 6
NO_COVERS = np.empty((0, 4))

RATE = 0.35
PULL = 0.15
SCALE_STEP = 0.06
FREEZE = 2.5
BACK = 0.5

_down, _across = (np.abs(np.linspace(-1, 1, 2 * cells + 1)[1::2]) for cells in (ROWS, COLUMNS))
CENTRE_WEIGHTS = np.outer(1 - 0.6 * _down**4, np.exp(-1.5 * _across**2)).astype(np.float32)
_CORE = CENTRE_WEIGHTS**2
_EVERYWHERE = np.ones_like(CENTRE_WEIGHTS)


class Found(NamedTuple):
    """`strangeness` is the cost over what is usual for this target, and `visible` the share that could be compared."""

    box: Box
    confidence: float
    strangeness: float
    visible: float


class View(NamedTuple):
    """One box of one picture, as cells of terms."""

    layers: Pixels
    terms: Floats


def view_of(yuv: Pixels, box: Box) -> View:
    layers = search.sample_layers(yuv, box, ROWS, COLUMNS)
    return View(layers, search.terms_of(layers, TABLES))


def stripes_of(terms: Floats) -> Floats:
    """The terms in horizontal stripes, which change little as a person turns or steps."""
    return search.block_means(terms, _CORE, STRIPES, 1).ravel()


class Appearance:
    def __init__(
        self,
        yuv: Pixels,
        box: Box,
        foreground: Floats | None = None,
        update: Literal["mean", "stddev", "none"] = "mean",
    ) -> None:
        self._update = update
        self._model = view_of(yuv, box).terms
        self.stripes = stripes_of(self._model)
        self._shape = np.full((ROWS, COLUMNS), 0.5, np.float32)
        self._weights = CENTRE_WEIGHTS
        self._usual = 0.0
        self._usual_block = 0.0
        self._lessons = 1
        self._weigh(foreground, 0.7)

    def search(self, yuv: Pixels, box: Box, reach: tuple[float, float], covers: Boxes = NO_COVERS) -> Found:
        """Look up to `reach` pixels across and down from `box`, leaving out what lies behind `covers`."""
        box, cost, confidence, visible = search.find(
            yuv, box, reach, covers, self._model, self._weights, TABLES, PULL, SCALE_STEP
        )
        if not confidence:
            return Found(box, 0, 1, visible)
        strangeness = cost / self._usual if self._usual else 1.0
        if not self._usual:
            self._usual = cost + 0.01
        else:
            self._usual += (0.15 if strangeness < 2 else 0.02) * (cost + 0.01 - self._usual)
        return Found(box, confidence, strangeness, visible)

    def learn(self, yuv: Pixels, box: Box, covers: Boxes = NO_COVERS, foreground: Floats | None = None) -> None:
        """Move the model towards a confirmed box. Covered cells, and blocks unlike the rest, stay frozen."""
        seen = view_of(yuv, box).terms
        clear = search.uncovered(_EVERYWHERE, box, covers, *size_of(yuv))
        rates = search.learning_rates(seen, self._model, self._weights, clear, BLOCKS, FREEZE)
        self._lessons += 1
        rate = max(RATE, 1 / self._lessons)
        self._model = running_mean(self._model, seen, rate * rates)
        self.stripes = stripes_of(self._model)
        if not len(covers):
            self._weigh(foreground, rate)

    def _weigh(self, foreground: Floats | None, rate: float) -> None:
        """Cells that usually show the scene behind the target count for less."""
        if foreground is not None and cv2.countNonZero(foreground) > 0.2 * foreground.size:
            self._shape += rate * (foreground - self._shape)
            self._weights = CENTRE_WEIGHTS * (self._shape + np.float32(BACK))
