"""Following one target through a video file, and scoring that against its truth."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from passerby.boxes import Boxes
from passerby.errors import InputError
from passerby.evaluation.following import FollowScore, score_following, trial_ratio
from passerby.evaluation.tracks import Rows, corners_of
from passerby.following.follower import Follower, checked_box
from passerby.following.matches import Candidates
from passerby.following.methods import Method
from passerby.pictures import Pixels, from_bgr, size_of, to_bgr
from passerby_workers.adapters.datasets import read_rows
from passerby_workers.adapters.video import describe_video, read_video

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".wmv", ".h264", ".h265"}

Followed = tuple[int, Boxes, float, Callable[[], Candidates] | None]
"""A frame's number, the box, its score, and the regions that were tried."""


def follow_video(video: Path, box: Boxes, method: Method, start: int = 1) -> Iterator[Followed]:
    """Boxes are corners in the source's pixels, turned upright, whatever size the frames are decoded at."""
    source = describe_video(video)
    checked_box(box, source.width, source.height)
    follower, frame = None, None
    for frame in read_video(video, video.stem):
        if frame.number < start:
            continue
        if follower is None:
            size = size_of(frame.yuv)
            to_source = np.tile(np.divide((source.width, source.height), size), 2)
            follower = Follower(frame.yuv, box / to_source, method, frame.time)
            yield frame.number, box, 1.0, None
            continue
        match = follower.step(_at_size(frame.yuv, size), frame.time)
        candidates = partial(_scaled, match.candidates, to_source[:2])
        yield frame.number, to_source * match.box, match.score if match.seen else 0.0, candidates
    if follower is None:
        raise InputError(f"{video} ends at frame {frame.number if frame else 0}, before frame {start}")


def _at_size(yuv: Pixels, size: tuple[int, int]) -> Pixels:
    """A recording may change its resolution part of the way through."""
    return yuv if size_of(yuv) == size else from_bgr(np.asarray(cv2.resize(to_bgr(yuv), size)))


def _scaled(candidates: Callable[[], Candidates], scale: Boxes) -> Candidates:
    centres, costs = candidates()
    return centres * scale, costs


def read_target(path: Path) -> Rows:
    """The rows of one target, in order of frame."""
    rows = read_rows(path)
    if len(np.unique(rows[:, 0])) < len(rows):
        raise InputError(f"{path} has two boxes on one frame: it must hold a single target")
    return rows[rows[:, 0].argsort()]


def read_truth(path: Path) -> tuple[list[int], Boxes]:
    """The frames that have a true box, and those boxes."""
    rows = read_target(path)
    if not len(rows := rows[(rows[:, 6] != 0) & (rows[:, 4:6] > 0).all(axis=1)]):
        raise InputError(f"{path} holds no true box")
    return [int(frame) for frame in rows[:, 0]], corners_of(rows)


def score_boxes(truth: Path, found: dict[int, Boxes], ratio: float | None = None) -> FollowScore:
    frames, boxes = read_truth(truth)
    rows = [found.get(frame, np.full(4, np.nan)) for frame in frames]
    return score_following(np.array(frames), boxes, np.array(rows, np.float64), ratio)


def score_file(truth: Path, result: Path) -> FollowScore:
    rows = read_target(result)
    return score_boxes(truth, dict(zip(map(int, rows[:, 0]), corners_of(rows), strict=True)))


def score_method(
    video: Path, truth: Path, method: Method, on_share: Callable[[float], object] = lambda _: None
) -> FollowScore:
    """Run `method` once, from the first true box to the last. `on_share` is told how much of that is done."""
    frames, boxes = read_truth(truth)
    true_boxes, found, ratios = dict(zip(frames, boxes, strict=True)), {}, []
    for number, box, _, candidates in follow_video(video, boxes[0], method, frames[0]):
        found[number] = box
        on_share(len(found) / (frames[-1] - frames[0] + 1))
        if candidates and number in true_boxes:
            ratios.append(trial_ratio(candidates(), true_boxes[number]))
        if number == frames[-1]:
            break
    return score_boxes(truth, found, float(np.mean(ratios)) if ratios else None)


def labelled_videos(source: Path, truth: Path | None = None) -> list[tuple[Path, Path]]:
    """One video, or each in a folder that has a NAME.txt, with that file. `truth` says where else to look."""
    if not source.is_dir():
        if not source.exists():
            raise InputError(f"there is no {source}")
        rows = truth or source.parent
        return [(source, rows / f"{source.stem}.txt" if rows.is_dir() else rows)]
    videos = [path for path in sorted(source.glob("[!.]*")) if path.suffix.lower() in VIDEO_SUFFIXES]
    pairs = [(video, rows) for video in videos if (rows := (truth or source) / f"{video.stem}.txt").is_file()]
    if not pairs:
        raise InputError(f"{source} holds no video that has true rows in a NAME.txt")
    return pairs
