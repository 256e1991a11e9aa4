"""A small model of the empty scene: what differs from it, what is moving, and whether the camera itself moved."""

import math

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.messages import Box
from passerby.pictures import Pixels, planes_of, size_of
from passerby.tracking.shake import shift_between

Floats = NDArray[np.float32]

CELLS = 14_400
FLOOR = 12.0
"""The least difference, in levels, that counts as one. Each cell adds its own noise to it."""
SHADE = 0.1
"""A cell may darken by this share without counting, as it does in a soft shadow."""
LEARN_S, LESSON_S = 4.0, 0.4
"""The time over which the scene follows slow change, and the time between the steps by which it does."""
ABSORB_S = 2.0
"""Something that has not moved for this long, and that no track stands on, becomes part of the scene."""
UNSETTLED = 0.02
"""With more than this share of the picture changing away from every track, the camera may have moved."""
VACANT = 0.1
SHAKEN_S = 1.5
RELIT = 0.5
"""With more than this share unlike the scene, the light has changed."""
GREY = 3
"""With less range than this in its colour, the camera is in night mode."""
DAZZLE_S = 0.6
"""How long to wait for the old light to return."""

_JOIN = np.ones((5, 3), np.uint8)


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _distance(a: Pixels, b: Pixels | Floats, cell: int) -> np.float32:
    colour = abs(np.float32(a[1, cell]) - b[1, cell]) + abs(np.float32(a[2, cell]) - b[2, cell])
    return abs(np.float32(a[0, cell]) - b[0, cell]) + np.float32(1.5) * colour


@njit(cache=True, fastmath=True, error_model="numpy")
def _compare(
    now: Pixels, before: Pixels, scene: Floats, noise: Floats, free: Pixels, foreground: Pixels, moving: Pixels
) -> tuple[int, int, int]:
    """Fill both masks, and count the cells that move, and the free ones that move and that differ.

    Pictures are shaped (3, cells) and the rest (cells,).
    """
    moves = free_moves = free_differences = np.int32(0)
    for cell in range(len(noise)):
        limit = np.float32(FLOOR) + np.float32(2.5) * noise[cell]
        shade = min(max(scene[0, cell] - np.float32(now[0, cell]), np.float32(0)), np.float32(SHADE) * scene[0, cell])
        differs = np.uint8(_distance(now, scene, cell) - shade > limit)
        moved = np.uint8(differs & (_distance(now, before, cell) > limit))
        foreground[cell], moving[cell] = differs, moved
        moves = np.int32(moves + moved)
        free_moves = np.int32(free_moves + (moved & free[cell]))
        free_differences = np.int32(free_differences + (differs & free[cell]))
    return int(moves), int(free_moves), int(free_differences)


@njit(cache=True, fastmath=True, error_model="numpy")
def _learn(
    now: Pixels,
    before: Pixels,
    scene: Floats,
    noise: Floats,
    still_s: Floats,
    free: Pixels,
    foreground: Pixels,
    elapsed: float,
) -> None:
    rate, step = np.float32(min(elapsed / LEARN_S, 1)), np.float32(elapsed)
    shares = np.empty_like(noise)
    for cell in range(len(noise)):
        change, limit = _distance(now, before, cell), np.float32(FLOOR) + np.float32(2.5) * noise[cell]
        still = still_s[cell] + step if (change <= limit) & (foreground[cell] > 0) else np.float32(0)
        absorbed = np.float32(1) if still > np.float32(ABSORB_S) else np.float32(0.1) * rate
        shares[cell] = np.float32(free[cell]) * (absorbed if foreground[cell] else rate)
        noise[cell] += np.float32(free[cell]) * np.float32(0.5) * rate * (min(change, limit) - noise[cell])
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
        self.foreground, self.moving = np.zeros((2, *self.shape), np.uint8)
        self.moves = 0
        """How many cells are moving."""
        self.shift = (0.0, 0.0)
        """How far the whole picture moved at the last update, in pixels."""
        self.relit_at = time
        self._noise, self._still_s = np.ones(rows * columns, np.float32), np.zeros(rows * columns, np.float32)
        self.shaken = False
        """The camera has moved lately, so the masks show its edges as well as people."""
        self._shaken_at = -math.inf
        self._time, self._learnt_at, self._grey = time, time, False

    def update(self, yuv: Pixels, time: float, targets: list[Box]) -> bool:
        """Compare a new picture, and learn from it except under `targets`. False if a flash has spoilt it."""
        before, now = self.picture, self._shrink(yuv)
        free = np.ones(self.shape, np.uint8)
        for box in targets:
            free[self.cells_of(box, 0.1)] = 0
        self.shift = (0.0, 0.0)
        self.moves, stirring, different = self._compare(now, before, free)
        unsettled = self.shaken or stirring > UNSETTLED * free.size
        if unsettled and (aligned := self._follow_camera(now, before, free)) is not None:
            before, self._shaken_at = aligned, time
            self.moves, stirring, different = self._compare(now, before, free)
        self.shaken = time - self._shaken_at < SHAKEN_S
        least, most, _, _ = cv2.minMaxLoc(now[1:].reshape(-1, self.shape[1]))
        grey = most - least < GREY * (3 if self._grey else 1)
        if different > RELIT * free.size or grey != self._grey:
            if time - self._time < DAZZLE_S and now[0].mean() > 1.25 * before[0].mean() + 10:
                return False
            self._relight(now, free)
            if not self.shaken or grey != self._grey:
                self.relit_at, self._grey = time, grey
            self.moves, _, _ = self._compare(now, before, free)
        if (elapsed := time - self._learnt_at) >= LESSON_S:
            flat = (picture.reshape(3, -1) for picture in (now, before, self.scene))
            _learn(*flat, self._noise, self._still_s, free.ravel(), self.foreground.ravel(), elapsed)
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

    def is_vacant(self, box: Box) -> bool:
        """Whether the box shows only the empty scene."""
        mask = self.foreground[self.cells_of(box)]
        return bool(np.count_nonzero(mask) < VACANT * mask.size)

    def foreground_in(self, box: Box, rows: int, columns: int) -> Floats:
        """The foreground mask under a box, resampled to a grid."""
        x, y = box[0] / self.cell[0], box[1] / self.cell[1]
        step_x, step_y = (box[2] / self.cell[0] - x) / columns, (box[3] / self.cell[1] - y) / rows
        grid = np.array([[step_x, 0, x + step_x / 2 - 0.5], [0, step_y, y + step_y / 2 - 0.5]])
        return cv2.warpAffine(self.foreground, grid, (columns, rows), flags=cv2.WARP_INVERSE_MAP).astype(np.float32)

    def blobs(self, mask: Pixels, least_cells: int) -> list[Box]:
        """Boxes, in pixels, around the parts of a mask that nearly touch."""
        joined = cv2.dilate(cv2.copyMakeBorder(mask, 2, 2, 1, 1, cv2.BORDER_CONSTANT), _JOIN)
        outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        across, down = self.cell
        return [
            (x * across, y * down, (x + width - 2) * across, (y + height - 4) * down)
            for x, y, width, height in map(cv2.boundingRect, outlines)
            if (width - 2) * (height - 4) >= least_cells
            and np.count_nonzero(mask[y : y + height - 4, x : x + width - 2]) >= least_cells
        ]

    def _shrink(self, yuv: Pixels) -> Pixels:
        small, size = np.empty((3, *self.shape), np.uint8), self.shape[::-1]
        for plane, target in zip(planes_of(yuv), small, strict=True):
            cv2.resize(plane, size, target, interpolation=cv2.INTER_LINEAR)
        return small

    def _compare(self, now: Pixels, before: Pixels, free: Pixels) -> tuple[int, int, int]:
        flat = (picture.reshape(3, -1) for picture in (now, before, self.scene))
        return _compare(*flat, self._noise, free.ravel(), self.foreground.ravel(), self.moving.ravel())

    def _follow_camera(self, now: Pixels, before: Pixels, free: Pixels) -> Pixels | None:
        """If one shift explains the change, move the scene by it and return the last picture moved likewise."""
        if (shift := shift_between(before[0], now[0], free)) is None:
            return None
        dx, dy = shift
        step = np.array([[1, 0, dx], [0, 1, dy]])

        def moved(planes: NDArray, fill: NDArray) -> NDArray:
            result = fill.astype(planes.dtype)
            for plane, target in zip(planes, result, strict=True):
                cv2.warpAffine(plane, step, self.shape[::-1], target, borderMode=cv2.BORDER_TRANSPARENT)
            return result

        self.scene, self.shift = moved(self.scene, now), (dx * self.cell[0], dy * self.cell[1])
        return moved(before, now)

    def _relight(self, now: Pixels, free: Pixels) -> None:
        """Take the new picture for the scene. Behind the targets, the old scene is scaled to the new light."""
        seen = free > 0 if free.any() else free == 0
        for plane, known in zip(now.astype(np.float32), self.scene, strict=True):
            old, new = known[seen], plane[seen]
            known[:] = np.where(seen, plane, (known - old.mean()) * new.std() / (old.std() + 1e-3) + new.mean())
