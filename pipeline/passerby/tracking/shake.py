"""How far a panning or shaking camera has moved the whole picture."""

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.pictures import Pixels

POINTS_ACROSS = 7
EXPLAINED = 0.8
"""A shift is believed only if it leaves less than this share of the change. Someone near, on bare walls, fakes one."""


def shift_between(before: Pixels, now: Pixels, free: Pixels) -> tuple[float, float]:
    """The shift of two small grey pictures, judged where `free` is set. Zeros if there is none, or no single one."""
    points = (np.indices((POINTS_ACROSS, POINTS_ACROSS)).reshape(2, -1).T + 0.5) * now.shape[::-1] / POINTS_ACROSS
    points = points[free[points[:, 1].astype(int), points[:, 0].astype(int)] > 0].astype(np.float32)
    if not len(points):
        return 0, 0
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, now, points, points.copy(), winSize=(15, 15), maxLevel=2)
    if not found.any():
        return 0, 0
    dx, dy = np.median((moved - points)[found.ravel() > 0], axis=0).tolist()
    left = cv2.norm(now, shifted(before[None], dx, dy, before[None])[0], cv2.NORM_L1, free)
    return (dx, dy) if left < EXPLAINED * cv2.norm(now, before, cv2.NORM_L1, free) else (0, 0)


def shifted(planes: NDArray, dx: float, dy: float, fill: Pixels) -> NDArray:
    """Small pictures, moved. What comes into view is taken from `fill`."""
    result, step = fill.astype(planes.dtype), np.array([[1, 0, dx], [0, 1, dy]])
    for plane, target in zip(planes, result, strict=True):
        cv2.warpAffine(plane, step, plane.shape[::-1], target, borderMode=cv2.BORDER_TRANSPARENT)
    return result
