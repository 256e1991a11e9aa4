"""Scores of one followed target against its true boxes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from passerby.boxes import Boxes, overlaps
from passerby.following.matches import Candidates

NEIGHBOURHOOD_PX = 4.5
"""A centre is right when it lies in the 9x9 pixels around the true one."""


@dataclass(frozen=True, slots=True)
class FollowScore:
    """Per labelled frame: intersection over union, the error of the centre, and whether the centre is right."""

    frames: NDArray[np.intp]
    overlaps: NDArray[np.float64]
    errors_px: NDArray[np.float64]
    detected: NDArray[np.bool_]
    trial_ratio: float | None = None

    def figures(self) -> dict[str, float | None]:
        """Overlap and detection rate are in per cent. The centre error is over the frames that have a box."""
        errors = self.errors_px[np.isfinite(self.errors_px)]
        return {
            "overlap": 100 * float(self.overlaps.mean()),
            "centre_error_px": float(errors.mean()) if len(errors) else None,
            "detection_rate": 100 * float(self.detected.mean()),
            "trial_ratio": self.trial_ratio,
        }

    def over_time(self) -> dict[str, list[float | None]]:
        errors = [error if math.isfinite(error) else None for error in self.errors_px.round(2).tolist()]
        return {"frames": self.frames.tolist(), "centre_errors_px": errors}


def _centres(boxes: Boxes) -> NDArray[np.float64]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def score_following(
    frames: NDArray[np.intp], truth: Boxes, found: Boxes, trial_ratio: float | None = None
) -> FollowScore:
    """`truth` and `found` have a row of corners for each of `frames`. A row of NaN in `found` is a miss."""
    offsets = _centres(found) - _centres(truth)
    shared = np.array([overlaps(true[None], own[None]).item() for true, own in zip(truth, found, strict=True)])
    detected = np.abs(offsets).max(axis=1) <= NEIGHBOURHOOD_PX
    return FollowScore(frames, np.nan_to_num(shared), np.hypot(*offsets.T), detected, trial_ratio)


def trial_ratio(candidates: Candidates, true_box: Boxes) -> float:
    """The share of the searched regions that one tries, best first, up to a right one. All, if none is right."""
    centres, costs = candidates
    right = (np.abs(centres - _centres(true_box)) <= NEIGHBOURHOOD_PX).all(axis=1)
    return (1 + int((costs[~right] <= costs[right].min()).sum())) / len(costs) if right.any() else 1.0
