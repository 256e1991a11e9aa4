"""The track stage alone, with some of its constants changed, on copies of the views that should score alike.

The matcher is left out, so that it neither mends nor hides what a change does.
"""

import multiprocessing
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple
from unittest.mock import patch

import cv2
import numpy as np

from benchmarks.views import View
from passerby.messages import Frame, Sightings
from passerby.pictures import Pixels, planes_of, size_of
from passerby.settings.places import Places
from passerby.settings.tracking import DetectorSettings, TrackingSettings
from passerby.stages.track import TrackStage
from passerby.tracking import motion
from passerby.tracking.budget import Budget
from passerby.tracking.detection import Detector
from passerby.tracking.layouts import Rows
from passerby.tracking.presets import PRESETS
from passerby.tracking.tracker import Tracker
from passerby.tracking.windows import INPUT_SIZES
from passerby_workers.adapters.detectors import load_detector
from passerby_workers.adapters.video import read_video

Changes = dict[str, Any]
"""New values by name: `module.CONSTANT` under `passerby.tracking`, `preset.field` or `settings.field`."""
SCORED_PER_S = 7
"""Scoring every frame would take as long as tracking does."""


class Trial(NamedTuple):
    """Copy number `copy` starts that many frames late, and is mirrored if that is odd."""

    view: View
    copy: int
    changes: Changes


class _Counting:
    fixed_size = None

    def __init__(self) -> None:
        self.pixels = 0

    def __call__(self, bgr: Pixels) -> Rows:
        self.pixels += bgr.shape[0] * bgr.shape[1]
        return _detector()(bgr)


def run_trials(trials: Sequence[Trial]) -> np.ndarray:
    """A row for each: IDF1, HOTA, and the millions of pixels that the detector was shown."""
    batches: dict[tuple[View, int], list[Changes]] = {}
    for each in trials:
        batches.setdefault((each.view, each.copy), []).append(each.changes)
    with multiprocessing.Pool() as pool:
        rows = pool.starmap(_run_batch, [(*key, changes) for key, changes in batches.items()], chunksize=1)
    results = dict(zip(batches, map(iter, rows), strict=True))
    return np.array([next(results[each.view, each.copy]) for each in trials])


@cache
def _detector() -> Detector:
    cv2.setNumThreads(1)
    return load_detector(DetectorSettings(), "cpu", INPUT_SIZES)


def _run_batch(view: View, copy: int, batch: list[Changes]) -> list[tuple[float, float, float]]:
    frames, truth = list(read_video(view.video, view.name))[copy:], view.truth
    size = size_of(frames[0].yuv)
    if copy % 2:
        for frame in frames:
            for plane in planes_of(frame.yuv):
                plane[:] = plane[:, ::-1]
        truth[:, 2] = size[0] - truth[:, 2] - truth[:, 4]
    every = max(round(len(frames) / frames[-1].time / SCORED_PER_S), 1)
    truth = truth[(truth[:, 0] > copy) & (truth[:, 0] % every == 0)]
    results = []
    for changes in batch:
        detector = _Counting()
        rows = np.array([row for row in _track(frames, detector, changes) if row[0] % every == 0]).reshape(-1, 6)
        rows[:, 2:] *= size * 2
        results.append((*view.score(rows, truth), detector.pixels / 1e6))
    return results


def _track(frames: list[Frame], detector: Detector, changes: Changes) -> Iterator[tuple[float, ...]]:
    fields: dict[str, Changes] = {"preset": {}, "settings": {}}
    with ExitStack() as stack:
        for name, value in changes.items():
            owner, _, field = name.partition(".")
            if owner in fields:
                fields[owner][field] = value
            else:
                stack.enter_context(patch(f"passerby.tracking.{name}", value))
        motion._transition.cache_clear()
        preset = replace(PRESETS["balanced"], **fields["preset"])
        stack.enter_context(patch.dict(PRESETS, balanced=preset))
        tracker = Tracker(detector, TrackingSettings(**fields["settings"]), Budget(preset.pixels_per_s), "")
        stage = TrackStage("", tracker, Places())
        for seen in (each for frame in frames for each in stage.handle(frame) if isinstance(each, Sightings)):
            for target in seen.targets:
                left, top, right, bottom = target.box
                yield seen.number, -int(target.track), left, top, right - left, bottom - top
