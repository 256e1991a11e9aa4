"""How far a panning or shaking camera has moved the whole picture."""

import cv2
import numpy as np

from passerby.pictures import Pixels

GRID = (9, 6)
LEAST_POINTS = 8
AGREEMENT = 0.5
"""In pixels of the small pictures. Half the points must move alike to within this."""
LEAST_SHIFT = 0.06


def shift_between(before: Pixels, now: Pixels, free: Pixels) -> tuple[float, float] | None:
    """The shift of two small grey pictures, judged where `free` is set. None if there is none, or no single one."""
    rows, columns = now.shape
    points = (np.indices(GRID).reshape(2, -1).T + 0.5) * (columns, rows) / GRID
    points = points[free[points[:, 1].astype(int), points[:, 0].astype(int)] > 0].astype(np.float32)
    if len(points) < LEAST_POINTS:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, now, points, points.copy(), winSize=(15, 15), maxLevel=2)
    steps = (moved - points)[found.ravel() > 0]
    if len(steps) < LEAST_POINTS:
        return None
    alike = steps[np.abs(steps - np.median(steps, axis=0)).max(axis=1) < AGREEMENT]
    if 2 * len(alike) < len(steps):
        return None
    dx, dy = np.median(alike, axis=0).tolist()
    return (dx, dy) if max(abs(dx), abs(dy)) > LEAST_SHIFT else None
