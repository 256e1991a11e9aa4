"""The papers' trackers: a dense scan for the nearest matrix by geodesic distance."""

import math
from collections import deque
from functools import partial
from typing import cast

import cv2
import numpy as np

from passerby.descriptor import spectra
from passerby.descriptor.checks import Floats
from passerby.descriptor.distances import whitened_distance
from passerby.descriptor.layers import feature_layers
from passerby.descriptor.matrices import DESCRIPTORS, Descriptor, Matrices
from passerby.descriptor.means import riemannian_mean
from passerby.descriptor.regions import dense_scan
from passerby.descriptor.updates import std_dev_update
from passerby.errors import InputError
from passerby.following.matches import Match, box_around, centre_of, lattice
from passerby.following.methods import Method
from passerby.messages import Box
from passerby.pictures import Pixels, planes_of, size_of, to_bgr

KEPT_DETECTIONS = 20
MOST_SCANNED_PIXELS = 3_000_000
RIDGE = 1e-3
HIDDEN_ABOVE_USUAL = 3.0
FEWEST_CLEAR = 0.5


class ScannedModel:
    """One matrix for each block of a box of fixed size."""

    def __init__(self, yuv: Pixels, box: Box, method: Method) -> None:
        self._method, self._size = method, (box[2] - box[0], box[3] - box[1])
        shrink = math.sqrt(math.prod(self._size)) / method.window if method.window else 1
        # Blocks are whole steps wide and high, so that one scan serves them all.
        unit = method.step if method.blocks > 1 else 1
        width, height = (
            max(round(side / shrink / method.blocks / unit), math.ceil(3 / unit)) * unit for side in self._size
        )
        self._block, self._shrink = (width, height), shrink
        sides = (method.window, method.window) if method.window else self._size
        self._reach = [max(round(method.reach * side / method.step), 1) for side in sides]
        pairs = zip(self._block, self._reach, strict=True)
        self._area = [method.blocks * side + 2 * method.step * reach for side, reach in pairs]
        if math.prod(self._area) > MOST_SCANNED_PIXELS:
            area = "{}x{}".format(*self._area)
            raise InputError(f"a scan of {area} pixels is over the limit of {MOST_SCANNED_PIXELS:,}: lower the reach")
        self._ridge = RIDGE * np.eye(method.layers)
        layers, blocks = self._scan(yuv, box)
        self._model = blocks[:, self._reach[1], self._reach[0]]
        self._reference = self._samples(layers, *self._reach)
        self._detections: deque[Floats] = deque(maxlen=KEPT_DETECTIONS)
        self._clear = np.ones(len(blocks), bool)
        self._usual: Floats | None = None

    def search(self, yuv: Pixels, expected: Box) -> Match:
        layers, blocks = self._scan(yuv, expected)
        distances = whitened_distance(spectra.whitener(self._model)[:, None, None], blocks)
        costs = distances[self._clear if self._seen else slice(None)].mean(axis=0)
        candidates = partial(lattice, centre_of(expected), (self._method.step * self._shrink,) * 2, costs)
        centres = candidates()[0]
        outside = ((centres < 0) | (centres > size_of(yuv))).any(axis=1)
        # On a blank picture all costs are equal, and the box should stay where it is.
        nudge = 1e-6 * np.abs(centres - centre_of(expected)).sum(axis=1)
        best = int(np.argmin(np.where(outside, np.inf, costs.ravel() + nudge)))
        down, across = divmod(best, costs.shape[1])
        self._found = blocks[:, down, across], self._samples(layers, across, down)
        if self._method.occlusion:
            self._judge(distances[:, down, across])
        x, y = centres[best]
        return Match(box_around(x, y, *self._size), 1 / (1 + float(costs.flat[best])), self._seen, candidates)

    def learn(self, yuv: Pixels, box: Box) -> None:
        matrices, samples = self._found
        if self._method.update == "riemannian":
            self._detections.append(np.where(self._clear[:, None, None], matrices, self._model))
            kept = np.stack(self._detections, axis=1, dtype=np.float64)
            # Porikli, Tuzel and Meer weight each detection by its nearness to the model.
            weights = 1 / (whitened_distance(spectra.whitener(self._model)[:, None], kept) + 0.1)
            learned = riemannian_mean(kept, weights, tolerance=1e-3)
        else:
            self._detections.append(np.where(self._clear[:, None], samples.std(axis=1), self._reference.std(axis=1)))
            updated = std_dev_update(self._reference, np.stack(self._detections))
            self._reference = np.where(self._clear[:, None, None], updated, self._reference)
            learned = DESCRIPTORS[self._method.descriptor](self._reference) + self._ridge
        self._model = np.where(self._clear[:, None, None], learned, self._model)

    @property
    def _seen(self) -> bool:
        return bool(self._clear.mean() >= FEWEST_CLEAR)

    def _judge(self, distances: Floats) -> None:
        """The paper leaves its threshold open. Ours follows each block's usual distance, slowly while it is hidden."""
        usual = distances + 0.5 if self._usual is None else self._usual
        self._clear = distances < HIDDEN_ABOVE_USUAL * usual + 0.1
        self._usual = usual + np.where(self._clear, 0.05, 0.005) * (distances - usual)

    def _scan(self, yuv: Pixels, box: Box) -> tuple[Floats, Matrices]:
        """The layers around a box, and each block's matrix at each offset: (blocks, down, across, layers, layers)."""
        method = self._method
        picture = to_bgr(yuv) if method.layers > 7 else planes_of(yuv)[0]
        layers = feature_layers(_resampled(picture, centre_of(box), self._area, self._shrink), method.layers)
        scan = dense_scan(layers, self._block, method.step, cast(Descriptor, method.descriptor)) + self._ridge
        (across, down), (width, height) = self._reach, (side // method.step for side in self._block)
        places = np.ndindex(method.blocks, method.blocks)
        return layers, np.stack([scan[i * height :, j * width :][: 2 * down + 1, : 2 * across + 1] for i, j in places])

    def _samples(self, layers: Floats, across: int, down: int) -> Floats:
        """The pixels of each block at one offset: (blocks, pixels, layers)."""
        (width, height), count, step = self._block, self._method.blocks, self._method.step
        region = layers[down * step :, across * step :][: count * height, : count * width]
        return region.reshape(count, height, count, width, -1).swapaxes(1, 2).reshape(count**2, width * height, -1)


def _resampled(picture: Pixels, centre: tuple[float, float], size: list[int], shrink: float) -> Pixels:
    """A window whose pixels each span `shrink` of the picture's. The picture's edge repeats."""
    width, height = (max(round(side * shrink), 1) for side in size)
    left, top = round(centre[0] - width / 2), round(centre[1] - height / 2)
    part = picture.take(range(top, top + height), axis=0, mode="clip").take(
        range(left, left + width), axis=1, mode="clip"
    )
    return np.asarray(cv2.resize(part, size, interpolation=cv2.INTER_AREA if shrink > 1 else cv2.INTER_LINEAR))
