"""The same search with a region covariance in place of the signed Brownian terms, for comparison."""

import numpy as np
from numpy.typing import NDArray

from passerby.boxes import Boxes
from passerby.descriptor.distances import whitened_distance
from passerby.descriptor.regions import dense_scan, describe
from passerby.descriptor.spectra import whitener
from passerby.descriptor.updates import running_mean
from passerby.messages import Box
from passerby.pictures import Pixels, size_of
from passerby.tracking import search
from passerby.tracking.appearance import CENTRE, COLUMNS, PULL, RATE, ROWS, Appearance
from passerby.tracking.search import LAYERS, LEAST_VISIBLE, Floats

_RIDGE = np.eye(LAYERS + 2)


def _with_position(layers: Pixels) -> Floats:
    return np.dstack([*np.indices(layers.shape[:2]), layers]).astype(np.float32)


def _covariance(layers: Pixels) -> NDArray[np.float64]:
    return describe(_with_position(layers), descriptor="covariance") + _RIDGE


class CovarianceAppearance(Appearance):
    """A covariance is of the whole box, so it cannot leave out the cells that are covered."""

    def _find(
        self, yuv: Pixels, box: Box, reach: tuple[float, float], covers: Boxes
    ) -> tuple[Box, float, float, float]:
        visible = float(search.uncovered(CENTRE, box, covers, *size_of(yuv)).sum() / CENTRE.sum())
        if visible < LEAST_VISIBLE:
            return box, 0, 0, visible
        across, down = search.cells_within(reach, box, ROWS, COLUMNS)
        window = search.window_around(box, ROWS, COLUMNS, across, down)
        layers = _with_position(search.sample_layers(yuv, window, ROWS + 2 * down, COLUMNS + 2 * across))
        scanned = dense_scan(layers, (COLUMNS, ROWS), descriptor="covariance") + _RIDGE
        costs = whitened_distance(whitener(self._covariance), scanned) ** 2
        dx, dy, cost, confidence = search.lowest(costs.astype(np.float32), PULL)
        dx, dy = dx * (box[2] - box[0]) / COLUMNS, dy * (box[3] - box[1]) / ROWS
        return (box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy), cost, confidence, visible

    def _adopt(self, layers: Pixels) -> None:
        super()._adopt(layers)
        self._covariance = _covariance(layers)

    def _blend(self, layers: Pixels, rates: Floats) -> None:
        super()._blend(layers, rates)
        if rates.all():
            self._covariance[:] = running_mean(self._covariance, _covariance(layers), RATE)
