"""A small model of the empty scene: what differs from it, what is moving, and whether the camera itself moved."""

import math

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.boxes import Boxes
from passerby.messages import Box
from passerby.pictures import Pixels, planes_of, size_of

Floats = NDArray[np.float32]

CELLS = 14_400
FLOOR = 12.0
"""The least difference, in levels, that counts as one."""
LEARN_S = 4.0
ABSORB_S = 2.0
"""Something that has not moved for this long, and that no track stands on, becomes part of the scene."""
UNSETTLED = 0.04
"""With more than this share of the picture changing, the camera may have moved."""


@njit(cache=True, fastmath=True, error_model="numpy")
def _compare(
    now: Pixels,
    before: Pixels,
    scene: Floats,
    noise: Floats,
    still_s: Floats,
    held: Pixels,
    elapsed: float,
    foreground: Pixels,
    moving: Pixels,
) -> tuple[int, int]:
    """Fill both masks and learn. Pictures are shaped (3, cells), the rest (cells,). Counts moving and changed cells."""
    rate, step = np.float32(min(elapsed / LEARN_S, 1)), np.float32(elapsed)
    zero, one, colour = np.float32(0), np.float32(1), np.float32(1.5)
    moves = changes = 0
    for cell in range(len(noise)):
        y, u, v = np.float32(now[0, cell]), np.float32(now[1, cell]), np.float32(now[2, cell])
        gap = abs(y - scene[0, cell]) + colour * (abs(u - scene[1, cell]) + abs(v - scene[2, cell]))
        change = abs(y - np.float32(before[0, cell])) + colour * (
            abs(u - np.float32(before[1, cell])) + abs(v - np.float32(before[2, cell]))
        )
        limit = np.float32(FLOOR) + np.float32(2.5) * noise[cell]
        differs, changed, free = gap > limit, change > limit, held[cell] == 0
        foreground[cell] = differs
        moving[cell] = differs & changed
        moves += differs & changed
        changes += changed
        still = zero if changed else still_s[cell] + step
        still_s[cell] = still
        share = (one if still > np.float32(ABSORB_S) else np.float32(0.1) * rate) if differs else rate
        share = share if free else zero
        noise[cell] += (rate if free else zero) * np.float32(0.5) * (min(change, limit) - noise[cell])
        scene[0, cell] += share * (y - scene[0, cell])
        scene[1, cell] += share * (u - scene[1, cell])
        scene[2, cell] += share * (v - scene[2, cell])
    return moves, changes


class Background:
    def __init__(self, yuv: Pixels, time: float, cells: int = CELLS) -> None:
        self.size = width, height = size_of(yuv)
        shrink = max(math.sqrt(width * height / cells), 1)
        self.shape = rows, columns = max(round(height / shrink), 1), max(round(width / shrink), 1)
        self.cell = np.array([width / columns, height / rows] * 2)
        """Multiplies a box in cells into pixels."""
        self.picture = self._shrink(yuv)
        self.scene = self.picture.astype(np.float32)
        self._noise, self._still_s = np.full(self.shape, 1, np.float32), np.zeros(self.shape, np.float32)
        self.foreground, self.moving = np.zeros(self.shape, np.uint8), np.zeros(self.shape, np.uint8)
        self.moves = 0
        """How many cells are moving."""
        self.shift = (0.0, 0.0)
        self._time = time

    def update(self, yuv: Pixels, time: float, targets: list[Box]) -> None:
        """Compare a new picture, and learn from it except under `targets`."""
        before, self.picture = self.picture, self._shrink(yuv)
        held = np.zeros(self.shape, np.uint8)
        for box in targets:
            held[self.cells_of(box, 0.1)] = 1
        self.moves, _ = _compare(
            self.picture.reshape(3, -1),
            before.reshape(3, -1),
            self.scene.reshape(3, -1),
            self._noise.ravel(),
            self._still_s.ravel(),
            held.ravel(),
            time - self._time,
            self.foreground.ravel(),
            self.moving.ravel(),
        )
        self._time = time

    def cells_of(self, box: Box, margin: float = 0) -> tuple[slice, slice]:
        """The cells under a box that is widened on every side by `margin` of its longer one."""
        across, down = self.shape[1] / self.size[0], self.shape[0] / self.size[1]
        pad = margin * max(box[2] - box[0], box[3] - box[1])
        return (
            slice(max(int((box[1] - pad) * down), 0), max(int((box[3] + pad) * down) + 1, 0)),
            slice(max(int((box[0] - pad) * across), 0), max(int((box[2] + pad) * across) + 1, 0)),
        )

    def foreground_in(self, box: Box, rows: int, columns: int) -> Floats:
        """The foreground mask under a box, resampled to a grid."""
        x, y, right, bottom = (np.array(box) / self.cell).tolist()
        step_x, step_y = (right - x) / columns, (bottom - y) / rows
        grid = np.array([[step_x, 0, x + step_x / 2 - 0.5], [0, step_y, y + step_y / 2 - 0.5]])
        return cv2.warpAffine(self.foreground, grid, (columns, rows), flags=cv2.WARP_INVERSE_MAP).astype(np.float32)

    def blobs(self, mask: Pixels, least_cells: int) -> Boxes:
        """Boxes, in pixels, around the connected parts of a mask."""
        outlines, _ = cv2.findContours(
            cv2.dilate(mask, np.ones((5, 3), np.uint8)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        boxes = [
            (x + 1, y + 2, x + w - 1, y + h - 2)
            for x, y, w, h in map(cv2.boundingRect, outlines)
            if (w - 2) * (h - 4) >= least_cells and cv2.countNonZero(mask[y : y + h, x : x + w]) >= least_cells
        ]
        return np.array(boxes, float).reshape(-1, 4) * self.cell

    def _shrink(self, yuv: Pixels) -> Pixels:
        small = np.empty((3, *self.shape), np.uint8)
        for plane, target, method in zip(
            planes_of(yuv), small, (cv2.INTER_LINEAR, cv2.INTER_NEAREST, cv2.INTER_NEAREST), strict=True
        ):
            cv2.resize(plane, self.shape[::-1], target, interpolation=method)
        return small
