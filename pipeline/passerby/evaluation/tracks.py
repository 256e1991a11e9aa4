"""HOTA and IDF1 of many targets on many cameras, computed by TrackEval.

Rows are MOTChallenge's: frame, id, x, y, width, height. A seventh column of 0 in the truth marks a "don't care" box.
"""

import contextlib
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from passerby.boxes import overlaps
from passerby.errors import InputError

Rows = NDArray[np.float64]
MATCHING_OVERLAP = 0.5


@dataclass(frozen=True, slots=True)
class _Moment:
    """One frame of one camera."""

    people: NDArray[np.float64]
    ids: NDArray[np.float64]
    overlaps: NDArray[np.float64]


def corners_of(rows: Rows) -> NDArray[np.float64]:
    return np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]])


def score_tracks(
    truth: Mapping[str, Rows], reported: Mapping[str, Rows], overlap: float = MATCHING_OVERLAP
) -> dict[str, Any]:
    """`hota`, `idf1` (per cent), `people` and `ids` of the whole scene, and the same under `cameras` for each camera.

    Both arguments map a camera's name to its rows. An id means the same person on every camera. Two boxes match
    from this `overlap`.
    """
    moments = {camera: _moments(camera, rows, reported[camera], overlap) for camera, rows in truth.items()}
    cameras = {camera: _figures(own, overlap) for camera, own in moments.items()}
    if len(cameras) == 1:
        return next(iter(cameras.values())) | {"cameras": cameras}
    return _figures([moment for own in moments.values() for moment in own], overlap) | {"cameras": cameras}


def _by_frame(rows: Rows, frames: NDArray[np.float64]) -> list[Rows]:
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    return np.split(rows, np.searchsorted(rows[:, 0], frames[1:]))


def _moments(camera: str, truth: Rows, reported: Rows, overlap: float) -> list[_Moment]:
    frames = np.union1d(truth[:, 0], reported[:, 0])
    moments = []
    for frame, people, boxes in zip(frames, _by_frame(truth, frames), _by_frame(reported, frames), strict=False):
        if len(np.unique(boxes[:, 1])) < len(boxes):
            raise InputError(f"{camera}: frame {frame:.0f} has two boxes with one id")
        shared = overlaps(corners_of(people), corners_of(boxes))
        cared_for = people[:, 6] != 0 if people.shape[1] > 6 else np.ones(len(people), bool)
        judged = np.ones(len(boxes), bool)
        if not cared_for.all():
            # A box that lies on a "don't care" person is neither right nor wrong.
            close = shared * (shared >= overlap)
            person, box = linear_sum_assignment(close, maximize=True)
            judged[box[(close[person, box] > 0) & ~cared_for[person]]] = False
        moments.append(_Moment(people[cared_for, 1], boxes[judged, 1], shared[np.ix_(cared_for, judged)]))
    return moments


def _renumbered(ids: list[NDArray[np.float64]]) -> tuple[list[NDArray[np.intp]], int]:
    """TrackEval wants ids that count from 0."""
    known = np.unique(np.concatenate([np.empty(0), *ids]))
    return [np.searchsorted(known, own) for own in ids], len(known)


def _figures(moments: list[_Moment], overlap: float) -> dict[str, Any]:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints the data sets that it cannot load.
            from trackeval.metrics import HOTA, Identity
    except ModuleNotFoundError as error:
        raise InputError("scoring tracks needs TrackEval: pip install '.[trackeval]' in Passerby's folder") from error
    people, people_count = _renumbered([moment.people for moment in moments])
    ids, id_count = _renumbered([moment.ids for moment in moments])
    sequence = dict(gt_ids=people, num_gt_ids=people_count, num_gt_dets=sum(map(len, people)))  # noqa: C408
    sequence.update(tracker_ids=ids, num_tracker_ids=id_count, num_tracker_dets=sum(map(len, ids)))
    sequence.update(similarity_scores=[moment.overlaps for moment in moments], num_timesteps=len(moments))
    hota = HOTA().eval_sequence(sequence)["HOTA"].mean()
    idf1 = Identity({"THRESHOLD": overlap, "PRINT_CONFIG": False}).eval_sequence(sequence)["IDF1"]
    return {"hota": 100 * float(hota), "idf1": 100 * float(idf1), "people": people_count, "ids": id_count}
