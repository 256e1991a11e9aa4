"""Which detection belongs to which track, and which are people without one."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from passerby.boxes import Boxes, overlaps
from passerby.pictures import Size
from passerby.tracking.detection import Detection, boxes_of
from passerby.tracking.memory import Glance, unlikeness
from passerby.tracking.track import Track

PLACE_ERROR, WIDTH_ERROR, HEIGHT_ERROR = 0.12, 0.5, 0.3
"""Where a detection starts to be an outlier: its head's distance in sizes, and the log ratios of width and height."""
OVERLAP, MISFIT, MEMORY = 5.0, 1.7, 26.0
"""The weights in a pair's cost."""
GATE = 6.8
CLEAR_MARGIN = 1.5
START, APART = 0.45, 0.35
"""A detection starts a track from this score, unless it overlaps one that has a track by this much."""


def associate(
    tracks: Sequence[Track], time: float, found: Sequence[Detection], glances: Mapping[int, Glance], size: Size
) -> list[tuple[Track, int, bool]]:
    """Tracks with their detections' indices, and whether another track nearly got that detection."""
    if not tracks or not found:
        return []
    # Detections stop at the picture's edge, so they are compared with the part of each track that is inside.
    expected, seen = np.array([track.box for track in tracks]).clip(0, size * 2), boxes_of(found)
    sizes = np.maximum((expected[:, 2:] - expected[:, :2]).max(axis=1, keepdims=True), 1)
    spreads = np.array([track.motion.spread_at(time) for track in tracks])
    errors = _measure(expected)[:, None] - _measure(seen)
    errors[..., :2] /= (sizes * np.hypot(PLACE_ERROR, 2 * spreads))[:, None]
    errors[..., 2:] /= WIDTH_ERROR, HEIGHT_ERROR
    costs = OVERLAP * (1 - overlaps(expected, seen)) + MISFIT * np.log1p((errors**2).sum(axis=2))
    if glances:
        costs[:, list(glances)] += MEMORY * unlikeness([track.memory for track in tracks], glances.values())
    np.minimum(costs, GATE, out=costs)
    pairs = []
    for row, column in np.transpose(linear_sum_assignment(costs)).tolist():
        if (cost := costs.item(row, column)) < GATE:
            costs[row, column] = GATE
            pairs.append((tracks[row], column, min(costs[:, column].tolist()) < cost + CLEAR_MARGIN))
    return pairs


def newcomers(found: Sequence[Detection], taken: Sequence[int]) -> list[int]:
    """The indices of the detections that may start a track, given those that have one."""
    accepted = list(taken)
    if spare := [at for at, one in enumerate(found) if one.score >= START and at not in taken]:
        shared = overlaps(boxes := boxes_of(found), boxes)
        for at in spare:
            if shared[at, accepted].max(initial=0) < APART:
                accepted.append(at)
    return accepted[len(taken) :]


def _measure(boxes: Boxes) -> NDArray[np.float64]:
    sides = np.log(np.maximum(boxes[:, 2:] - boxes[:, :2], 1))
    return np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 1], sides])
