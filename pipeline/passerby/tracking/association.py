"""Which detection belongs to which track."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from passerby.boxes import overlaps
from passerby.tracking.detection import Detections
from passerby.tracking.motion import measure
from passerby.tracking.track import Track

BOX_ERROR = np.array([0.05, 0.05, 0.25, 0.1])
GATE = 6.5
LOOKS = 7.0
WEAK = 3.0
UNNAMED = 1.5
TAIL = 4.0
OVERLAP = 2.0


def associate(
    tracks: Sequence[Track], time: float, found: Detections, stripes: NDArray[np.float32]
) -> list[tuple[int, int, float]]:
    """Pairs of track and detection, with the margin by which each beats its nearest rival.

    A pair's cost is a negative log-likelihood: a heavy-tailed one of the box under the track's filter, plus the
    distance between appearances. A track that has been lost for long pays for its wide spread, so it wins a detection
    only by its looks.
    """
    if not tracks or not len(found.boxes):
        return []
    boxes = np.array([track.box for track in tracks])
    expected, seen = measure(boxes), measure(found.boxes)
    facts = np.array(
        [
            (*track.motion.spread_at(time), track.motion.size, time - track.detected_at, not track.name)
            for track in tracks
        ]
    )
    errors = expected[:, None] - seen[None]
    errors[..., :2] /= facts[:, 2, None, None]
    spreads = np.concatenate([facts[:, :2] ** 2, facts[:, 3:4] * (0.01, 0.004)], axis=1) + BOX_ERROR**2
    position = (TAIL + 4) / 2 * np.log1p((errors**2 / spreads[:, None]).sum(axis=2) / TAIL)
    own = np.array([track.appearance.stripes for track in tracks])
    looks = (own**2).sum(axis=1)[:, None] + (stripes**2).sum(axis=1) - 2 * own @ stripes.T
    costs = position + LOOKS * np.sqrt(np.maximum(looks, 0) / 6) + WEAK * np.maximum(0.6 - found.scores, 0)
    costs += (0.5 * np.log(spreads[:, :2] / BOX_ERROR[:2] ** 2).sum(axis=1) + UNNAMED * facts[:, 4] - 3)[:, None]
    costs += OVERLAP * (0.5 - overlaps(boxes, found.boxes))
    costs = np.minimum(costs, GATE)
    rows, columns = linear_sum_assignment(costs)
    pairs = []
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        if (cost := costs.item(row, column)) < GATE:
            costs[row, column] = GATE
            pairs.append((row, column, min(costs[:, column].tolist()) - cost))
    return pairs
