"""What a target looks like: the model that the search slides, and how it keeps up with the target."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from passerby.boxes import Boxes
from passerby.descriptor.updates import running_mean, std_dev_update
from passerby.messages import Box
from passerby.pictures import Pixels, size_of
from passerby.settings.tracking import ModelUpdate
from passerby.tracking import search
from passerby.tracking.search import LAYERS, TABLES, Floats

ROWS, COLUMNS = 24, 12
BLOCKS = (4, 2)
STRIPES = 4
NO_COVERS = np.empty((0, 4))

RATE = 0.4
"""How far the running mean moves at each detection."""
FREEZE = 2.2
"""A block that differs from the model this many times as much as the median block is hidden by something."""
KEPT_DETECTIONS = 5
"""The T of the std-dev update."""
PULL = 0.25
SCALE_STEP = 0.06
BACKGROUND_WEIGHT = 0.5
"""Added to each cell's share of time in the foreground. The mask misses clothes that are the colour of the wall."""

_down, _across = (np.abs(np.linspace(-1, 1, 2 * cells + 1)[1::2]) for cells in (ROWS, COLUMNS))
_CENTRE = np.outer(1 - 0.6 * _down**4, np.exp(-1.5 * _across**2)).astype(np.float32)
_CORE, _EVERYWHERE = _CENTRE**2, np.ones_like(_CENTRE)


class Found(NamedTuple):
    """`strangeness` is the cost over what is usual for this target, and `visible` the share that could be compared."""

    box: Box
    confidence: float
    strangeness: float
    visible: float


def stripes_in(yuv: Pixels, box: Box) -> Floats:
    return _stripes(search.terms_of(search.sample_layers(yuv, box, ROWS, COLUMNS), TABLES))


def _stripes(terms: Floats) -> Floats:
    """The terms in horizontal stripes, which change little as a person turns or steps."""
    return search.block_means(terms, _CORE, STRIPES, 1).ravel()


class Appearance:
    """`foreground` is the background model's mask under the box, shaped (ROWS, COLUMNS)."""

    def __init__(self, yuv: Pixels, box: Box, foreground: Floats, update: ModelUpdate = "mean") -> None:
        self._update = update
        self._reference = search.sample_layers(yuv, box, ROWS, COLUMNS)
        self._std_devs: deque[Floats] = deque(maxlen=KEPT_DETECTIONS)
        self._adopt(self._reference)
        self.stripes = _stripes(self._terms)
        self._silhouette, self._weights = np.full_like(_CENTRE, 0.5), _CENTRE
        self._usual_cost = 0.0
        self._weigh(foreground, 0.7)

    def search(self, yuv: Pixels, box: Box, reach: tuple[float, float], covers: Boxes = NO_COVERS) -> Found:
        """Look up to `reach` pixels across and down from `box`, leaving out what lies behind `covers`."""
        box, cost, confidence, visible = self._find(yuv, box, reach, covers)
        if not confidence:
            return Found(box, 0, 1, visible)
        # Each target sets its own threshold: plain clothes cost little to match, and busy ones much.
        usual = self._usual_cost or cost + 0.01
        self._usual_cost = usual + (0.15 if cost < 2 * usual else 0.02) * (cost + 0.01 - usual)
        return Found(box, confidence, cost / usual, visible)

    def learn(self, yuv: Pixels, box: Box, foreground: Floats, covers: Boxes = NO_COVERS) -> None:
        """Move the model towards a confirmed box. Covered cells, and blocks unlike the rest, stay frozen."""
        if self._update == "none":
            return
        layers = search.sample_layers(yuv, box, ROWS, COLUMNS)
        terms = search.terms_of(layers, TABLES)
        clear = search.uncovered(_EVERYWHERE, box, covers, *size_of(yuv))
        thawed = search.thawed(terms, self._terms, self._weights, clear, BLOCKS, FREEZE)
        if self._update == "mean":
            self._blend(layers, terms, RATE * thawed)
        else:
            self._match_std_devs(layers, thawed)
        self.stripes = _stripes(self._terms)
        if not len(covers):
            self._weigh(foreground, RATE)

    def _find(
        self, yuv: Pixels, box: Box, reach: tuple[float, float], covers: Boxes
    ) -> tuple[Box, float, float, float]:
        return search.find(yuv, box, reach, covers, self._terms, self._weights, TABLES, PULL, SCALE_STEP)

    def _adopt(self, layers: Pixels) -> None:
        self._terms = search.terms_of(layers, TABLES)

    def _blend(self, layers: Pixels, terms: Floats, rates: Floats) -> None:
        self._terms = running_mean(self._terms, terms, rates)

    def _match_std_devs(self, layers: Pixels, thawed: Floats) -> None:
        """Give each band of the reference the spread of the last few detections."""
        bands = BLOCKS[0], -1, LAYERS
        self._std_devs.append(layers.reshape(bands).std(axis=1, dtype=np.float32))
        updated = std_dev_update(self._reference.reshape(bands).astype(np.float32), np.array(self._std_devs))
        updated = updated.reshape(layers.shape).round().clip(0, 255).astype(np.uint8)
        self._reference = np.where(thawed > 0, updated, self._reference)
        self._adopt(self._reference)

    def _weigh(self, foreground: Floats, rate: float) -> None:
        """Cells that usually show the scene behind the target count for less."""
        if cv2.countNonZero(foreground) > 0.2 * foreground.size:
            self._silhouette += rate * (foreground - self._silhouette)
            self._weights = _CENTRE * (self._silhouette + BACKGROUND_WEIGHT)
