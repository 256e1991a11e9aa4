"""Which detection belongs to which track."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from passerby.boxes import overlaps
from passerby.tracking.appearance import STRIPES
from passerby.tracking.detection import Detections
from passerby.tracking.memory import Glance, unlikeness
from passerby.tracking.motion import measure
from passerby.tracking.track import Track

BOX_ERROR = np.array([0.07, 0.05, 0.25, 0.12])
"""How far a detection strays from the truth: centre in sizes, then the logarithms of width and height."""
SIZE_DRIFT = (0.01, 0.004)
"""The variance of those logarithms that each second without a detection adds."""
TAIL = 4.0
"""Degrees of freedom of the Student's t that the errors follow."""
LOOKS, MEMORY, OVERLAP, WEAK, UNNAMED = 9.0, 45.0, 2.5, 3.0, 1.5
"""Weights of recent and of lasting appearance, of overlap, of a low score, and of a track that may not be real."""
GATE = 11.8


def associate(
    tracks: Sequence[Track],
    time: float,
    found: Detections,
    stripes: Sequence[NDArray[np.float32]],
    glances: Mapping[int, Glance],
    relit_at: float,
) -> list[tuple[Track, int, float]]:
    """Tracks with their detections' indices, and the margin by which each beat its nearest rival.

    A pair's cost is a negative log-likelihood: that of the box under the track's filter, plus the distance between
    appearances. A track that has been lost for long pays for its wide spread, so it wins a detection only by its looks.
    """
    if not tracks or not stripes:
        return []
    facts = np.array(
        [(*t.box, *t.motion.spread_at(time), t.motion.size, time - t.detected_at, not t.name) for t in tracks]
    )
    boxes, spreads, sizes, waits, unnamed = facts[:, :4], facts[:, 4:6], facts[:, 6:7], facts[:, 7:8], facts[:, 8]
    errors = measure(boxes)[:, None] - measure(found.boxes)
    errors[..., :2] /= sizes[..., None]
    variances = np.concatenate([spreads**2, waits * SIZE_DRIFT], axis=1) + BOX_ERROR**2
    costs = (TAIL + 4) / 2 * np.log1p((errors**2 / variances[:, None]).sum(axis=2) / TAIL)
    costs += (0.5 * np.log(variances[:, :2] / BOX_ERROR[:2] ** 2).sum(axis=1) + UNNAMED * unnamed)[:, None]
    looks = LOOKS / STRIPES**0.5 * cdist([track.appearance.stripes for track in tracks], stripes)
    if glances:
        looks[:, list(glances)] += MEMORY * unlikeness([track.memory for track in tracks], glances.values())
    # A model from before the light changed is wrong about everyone, and only says who is least wrong.
    costs += looks - (time - waits < relit_at) * looks.min(axis=1, keepdims=True)
    costs += OVERLAP * (1 - overlaps(boxes, found.boxes)) + WEAK * np.maximum(0.6 - found.scores, 0)
    np.minimum(costs, GATE, out=costs)
    pairs = []
    for row, column in np.transpose(linear_sum_assignment(costs)).tolist():
        if (cost := costs.item(row, column)) < GATE:
            costs[row, column] = GATE
            pairs.append((tracks[row], column, min(costs[:, column].tolist()) - cost))
    return pairs
