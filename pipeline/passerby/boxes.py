"""Boxes as rows of corners: left, top, right, bottom."""

import numpy as np
from numpy.typing import NDArray

from passerby.messages import Box

Boxes = NDArray[np.float64]


def clipped(box: Box, size: tuple[float, float]) -> Box:
    """The part that lies in a picture of this width and height."""
    (left, top, right, bottom), (width, height) = box, size
    return min(max(left, 0), width), min(max(top, 0), height), min(max(right, 0), width), min(max(bottom, 0), height)


def areas(boxes: Boxes) -> NDArray[np.float64]:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersections(a: Boxes, b: Boxes) -> NDArray[np.float64]:
    """The area that each of `a` shares with each of `b`, shaped (len(a), len(b))."""
    sides = np.maximum(np.minimum(a[:, None, 2:], b[None, :, 2:]) - np.maximum(a[:, None, :2], b[None, :, :2]), 0)
    return sides[..., 0] * sides[..., 1]


def overlaps(a: Boxes, b: Boxes) -> NDArray[np.float64]:
    """Intersection over union, shaped (len(a), len(b))."""
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b)[None] - shared, 1e-12)


def nearest_overlaps(boxes: Boxes) -> list[float]:
    """Each box's largest overlap with another of them."""
    if len(boxes) < 2:
        return [0.0] * len(boxes)
    shared = overlaps(boxes, boxes)
    np.fill_diagonal(shared, 0)
    return list(shared.max(axis=1).tolist())
