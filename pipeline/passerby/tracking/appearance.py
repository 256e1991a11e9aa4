"""What a target looks like: the model that the search slides, and how it keeps up with the target."""

from collections import deque
from typing import NamedTuple

import numpy as np

from passerby.boxes import Boxes
from passerby.descriptor.updates import running_mean, std_dev_update
from passerby.messages import Box
from passerby.pictures import Pixels, size_of
from passerby.settings.tracking import ModelUpdate
from passerby.tracking import search
from passerby.tracking.search import LAYERS, TABLES, Floats

ROWS, COLUMNS = 24, 12
BANDS = 4
NO_COVERS = np.empty((0, 4))

RATE = 0.4
"""How far the running mean moves at each detection."""
KEPT_DETECTIONS = 5
"""The T of the std-dev update."""
PULL = 0.45
"""At the edge of its reach, a match must be this much better than one where the filter expects it."""

SIDES = 1.5
"""How quickly cells lose weight towards the box's sides, where there is more background than person."""
USUAL_RATE, LEAST_COST = 0.15, 0.01

CENTRE = np.tile(np.exp(-SIDES * np.linspace(-1, 1, 2 * COLUMNS + 1)[1::2] ** 2), (ROWS, 1)).astype(np.float32)
_EVERYWHERE = np.ones_like(CENTRE)


class Found(NamedTuple):
    """`strangeness` is the cost over what is usual for this target, and `visible` the share that could be compared."""

    box: Box
    confidence: float
    strangeness: float
    visible: float


class Appearance:
    def __init__(self, yuv: Pixels, box: Box, update: ModelUpdate = "mean") -> None:
        self._update = update
        self.restart(yuv, box)

    def restart(self, yuv: Pixels, box: Box) -> None:
        """Forget all that was learnt."""
        self._reference = search.sample_layers(yuv, box, ROWS, COLUMNS)
        self._std_devs: deque[Floats] = deque(maxlen=KEPT_DETECTIONS)
        self._adopt(self._reference)
        self._usual_cost = 0.0

    def search(self, yuv: Pixels, box: Box, reach: tuple[float, float], covers: Boxes = NO_COVERS) -> Found:
        """Look up to `reach` pixels across and down from `box`, leaving out what lies behind `covers`."""
        box, cost, confidence, visible = self._find(yuv, box, reach, covers)
        if not confidence:
            return Found(box, 0, 1, visible)
        # Each target sets its own threshold: plain clothes cost little to match, and busy ones much.
        usual = self._usual_cost or cost + LEAST_COST
        self._usual_cost = usual + USUAL_RATE * (min(cost, 2 * usual) + LEAST_COST - usual)
        return Found(box, confidence, cost / usual, visible)

    def learn(self, yuv: Pixels, box: Box, covers: Boxes = NO_COVERS) -> None:
        """Move the model towards a confirmed box. Cells that are covered, or off the picture, stay as they are."""
        if self._update == "none":
            return
        layers = search.sample_layers(yuv, box, ROWS, COLUMNS)
        clear = search.uncovered(_EVERYWHERE, box, covers, *size_of(yuv))[..., None]
        if self._update == "mean":
            self._blend(layers, RATE * clear)
        else:
            self._match_std_devs(layers, clear)

    def _find(
        self, yuv: Pixels, box: Box, reach: tuple[float, float], covers: Boxes
    ) -> tuple[Box, float, float, float]:
        return search.find(yuv, box, reach, covers, self._terms, CENTRE, TABLES, PULL)

    def _adopt(self, layers: Pixels) -> None:
        self._terms = search.terms_of(layers, TABLES)

    def _blend(self, layers: Pixels, rates: Floats) -> None:
        self._terms = running_mean(self._terms, search.terms_of(layers, TABLES), rates)

    def _match_std_devs(self, layers: Pixels, clear: Floats) -> None:
        """Give each band of the reference the spread of the last few detections."""
        bands = BANDS, -1, LAYERS
        self._std_devs.append(layers.reshape(bands).std(axis=1, dtype=np.float32))
        updated = std_dev_update(self._reference.reshape(bands).astype(np.float32), np.array(self._std_devs))
        updated = updated.reshape(layers.shape).round().clip(0, 255).astype(np.uint8)
        self._reference = np.where(clear > 0, updated, self._reference)
        self._adopt(self._reference)
