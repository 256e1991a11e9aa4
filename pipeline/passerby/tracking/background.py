"""A small model of the empty scene: what differs from it, what is moving, and whether the camera itself moved."""

import math

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.messages import Box
from passerby.pictures import Pixels, planes_of, size_of
from passerby.tracking.shake import shift_between, shifted

Floats = NDArray[np.float32]

CELLS = 14_400
FLOOR, CONTRAST, NOISE = 3.0, 0.09, 2.5
"""A difference counts above this many levels, plus this share of the cell's brightness, plus this times its noise.

So a faint person shows in a dark, clean picture, and a soft shadow on a bright floor does not.
"""
LEARN_S, LESSON_S = 4.0, 0.4
"""The time over which the scene follows slow change, and the time between the steps by which it does."""
ABSORB_S = 2.0
"""Something that has not moved for this long, and that no track stands on, becomes part of the scene."""
MARGIN = 0.12
"""A track accounts for the cells this far around it, in heights."""
LEAST_CELLS = 8
"""Anything smaller is noise."""
MOVING = 0.05
"""A box moves when this share of its cells does."""
UNSETTLED = 0.02
"""With more than this share of the picture changing away from every track, the camera may have moved."""
RELIT = 0.5
"""With more than this share unlike the scene, the light has changed."""
GREY = 3
"""With less range than this in its colour, the camera is in night mode. It takes twice as much to leave it."""
DAZZLE, DAZZLE_S = 1.3, 0.6
"""A picture that is this much brighter than the last is a flash, for this long."""

_JOIN = np.ones((5, 3), np.uint8)


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _distance(a: Pixels, b: Pixels | Floats, cell: int) -> np.float32:
    colour = abs(np.float32(a[1, cell]) - b[1, cell]) + abs(np.float32(a[2, cell]) - b[2, cell])
    return abs(np.float32(a[0, cell]) - b[0, cell]) + colour


@njit(cache=True, fastmath=True, error_model="numpy")
def _compare(
    now: Pixels, before: Pixels, scene: Floats, limits: Floats, free: Pixels, foreground: Pixels, moving: Pixels
) -> tuple[int, int]:
    """Fill both masks, and count the free cells that move and that differ.

    Pictures are shaped (3, cells) and the rest (cells,).
    """
    moves = differences = np.int32(0)
    for cell in range(len(limits)):
        differs = np.uint8(_distance(now, scene, cell) > limits[cell])
        moved = np.uint8(differs & (_distance(now, before, cell) > limits[cell]))
        foreground[cell], moving[cell] = differs, moved
        moves = np.int32(moves + (moved & free[cell]))
        differences = np.int32(differences + (differs & free[cell]))
    return int(moves), int(differences)


@njit(cache=True, fastmath=True, error_model="numpy")
def _learn(
    now: Pixels,
    before: Pixels,
    scene: Floats,
    limits: Floats,
    free: Pixels,
    foreground: Pixels,
    noise: Floats,
    still_s: Floats,
    elapsed: float,
    rate: float,
) -> None:
    shares = np.empty_like(noise)
    for cell in range(len(noise)):
        change, limit = _distance(now, before, cell), limits[cell]
        still = still_s[cell] + np.float32(elapsed) if (change <= limit) & (foreground[cell] > 0) else np.float32(0)
        absorbed = np.float32(still > np.float32(ABSORB_S))
        shares[cell] = np.float32(free[cell]) * (absorbed if foreground[cell] else np.float32(rate))
        noise[cell] += np.float32(free[cell]) * np.float32(rate) * (min(change, limit) - noise[cell])
        still_s[cell] = still
    for plane in range(3):
        levels, known = now[plane], scene[plane]
        for cell in range(len(shares)):
            known[cell] += shares[cell] * (np.float32(levels[cell]) - known[cell])


class Background:
    def __init__(self, yuv: Pixels, time: float) -> None:
        self.size = width, height = size_of(yuv)
        shrink = max(math.sqrt(width * height / CELLS), 1)
        self.shape = rows, columns = max(round(height / shrink), 2), max(round(width / shrink), 2)
        self.cell = width / columns, height / rows
        self.picture = self._shrink(yuv)
        self.scene = self.picture.astype(np.float32)
        self.foreground, self.moving, self.free = np.zeros((3, *self.shape), np.uint8)
        """The cells that differ from the scene, those of them that have just changed, and those far from any track."""
        self._moves = self._differences = 0
        self.shift = (0.0, 0.0)
        """How far the whole picture moved at the last update, in pixels."""
        self.relit_at = self._time = self._learnt_at = time
        self._noise, self._still_s = np.ones(rows * columns, np.float32), np.zeros(rows * columns, np.float32)
        self._grey = False
        self._set_limits()

    @property
    def has_change(self) -> bool:
        """Whether something differs from the scene, away from every track."""
        return self._differences >= LEAST_CELLS

    @property
    def is_stirring(self) -> bool:
        """Whether something moves there."""
        return self._moves >= LEAST_CELLS

    def update(self, yuv: Pixels, time: float, targets: list[Box]) -> bool:
        """Compare a new picture, and learn from it except under `targets`. False if a flash has spoilt it."""
        before, now = self.picture, self._shrink(yuv)
        self.free[:] = 1
        for box in targets:
            self.free[self.cells_of(box, MARGIN)] = 0
        self._compare(now, before)
        unsettled = self._moves > UNSETTLED * self.free.size or any(self.shift)
        dx, dy = shift_between(before[0], now[0], self.free) if unsettled else (0, 0)
        self.shift = dx * self.cell[0], dy * self.cell[1]
        if dx or dy:
            before, self.scene = shifted(before, dx, dy, now), shifted(self.scene, dx, dy, now)
            self._compare(now, before)
        least, most, _, _ = cv2.minMaxLoc(now[1:].reshape(-1, self.shape[1]))
        grey = most - least < GREY * (1 + self._grey)
        if self._differences > RELIT * self.free.size or grey != self._grey:
            if time - self._time < DAZZLE_S and now[0].mean() > DAZZLE * before[0].mean():
                return False
            self._relight(now)
            self.relit_at, self._grey = time, grey
            self._compare(now, before)
        if (elapsed := time - self._learnt_at) >= LESSON_S:
            rate = min(elapsed / LEARN_S, 1)
            _learn(*self._flat(now, before), self._noise, self._still_s, elapsed, rate)
            self._set_limits()
            self._learnt_at = time
        self.picture, self._time = now, time
        return True

    def cells_of(self, box: Box, margin: float = 0) -> tuple[slice, slice]:
        """The cells under a box that is widened on every side by `margin` of its height."""
        left, top, right, bottom = box
        (across, down), pad = self.cell, margin * (bottom - top)
        top, bottom = int((top - pad) / down), int((bottom + pad) / down) + 1
        left, right = int((left - pad) / across), int((right + pad) / across) + 1
        return (
            slice(top if top > 0 else 0, bottom if bottom > 0 else 0),
            slice(left if left > 0 else 0, right if right > 0 else 0),
        )

    def share(self, mask: Pixels, box: Box) -> float:
        """How much of a box a mask covers."""
        cells = mask[self.cells_of(box)]
        return np.count_nonzero(cells) / max(cells.size, 1)

    def moves_in(self, box: Box) -> bool:
        return self.share(self.moving, box) > MOVING

    def blobs(self, mask: Pixels) -> list[Box]:
        """Boxes, in pixels, around the parts of a mask that nearly touch."""
        joined = cv2.dilate(cv2.copyMakeBorder(mask, 2, 2, 1, 1, cv2.BORDER_CONSTANT), _JOIN)
        outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        across, down = self.cell
        return [
            (x * across, y * down, (x + width - 2) * across, (y + height - 4) * down)
            for x, y, width, height in map(cv2.boundingRect, outlines)
            if (width - 2) * (height - 4) >= LEAST_CELLS
            and np.count_nonzero(mask[y : y + height - 4, x : x + width - 2]) >= LEAST_CELLS
        ]

    def _shrink(self, yuv: Pixels) -> Pixels:
        """Brightness goes by way of twice the size, so that each cell averages 16 pixels' noise and not 4."""
        (rows, columns), (luma, *chroma) = self.shape, planes_of(yuv)
        small = np.empty((3, rows, columns), np.uint8)
        for plane, target in zip((cv2.resize(luma, (2 * columns, 2 * rows)), *chroma), small, strict=True):
            cv2.resize(plane, (columns, rows), target)
        return small

    def _set_limits(self) -> None:
        self._limits = FLOOR + CONTRAST * self.scene[0].ravel() + NOISE * self._noise

    def _flat(self, now: Pixels, before: Pixels) -> tuple[Pixels, Pixels, Floats, Floats, Pixels, Pixels]:
        """What both kernels take."""
        pictures = now.reshape(3, -1), before.reshape(3, -1), self.scene.reshape(3, -1)
        return *pictures, self._limits, self.free.ravel(), self.foreground.ravel()

    def _compare(self, now: Pixels, before: Pixels) -> None:
        self._moves, self._differences = _compare(*self._flat(now, before), self.moving.ravel())

    def _relight(self, now: Pixels) -> None:
        """Take the new picture for the scene. Behind the targets, the old scene is scaled to the new light."""
        seen = self.free == self.free.max()
        for plane, known in zip(now.astype(np.float32), self.scene, strict=True):
            old, new = known[seen], plane[seen]
            known[:] = np.where(seen, plane, (known - old.mean()) * new.std() / (old.std() + 1e-3) + new.mean())
