"""The track stage alone, with some of its constants changed, on copies of the views that should score alike.

The matcher is left out, so that it neither mends nor hides what a change does.
"""

import multiprocessing
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import Any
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
"""New values by name: `module.CONSTANT` of `passerby.tracking`, or a field of `preset`, `settings` or `detector`."""
SCORED_PER_S = 7
"""Scoring every frame would take as long as tracking does."""


class _Counting:
    def __init__(self, changes: Changes) -> None:
        self._detector, self.pixels = _detector(changes.get("detector.model", "auto")), 0
        self.fixed_size, self.person_px = None, self._detector.person_px

    def __call__(self, bgr: Pixels) -> Rows:
        self.pixels += bgr.shape[0] * bgr.shape[1]
        return self._detector(bgr)


def run_grid(variants: Sequence[Changes], copies: int, views: Sequence[View]) -> np.ndarray:
    """IDF1, HOTA and the millions of pixels that the detector was shown, by variant, copy and view.

    Copy number n starts n frames late, and is mirrored if n is odd.
    """
    with multiprocessing.Pool() as pool:
        rows = pool.starmap(_run_batch, [(each, copy, variants) for copy in range(copies) for each in views], 1)
    return np.reshape(rows, (copies, len(views), len(variants), 3)).transpose(2, 0, 1, 3)


@cache
def _detector(model: str) -> Detector:
    cv2.setNumThreads(1)
    return load_detector(DetectorSettings(model=model), "cpu", INPUT_SIZES)


def _run_batch(view: View, copy: int, batch: Sequence[Changes]) -> list[tuple[float, float, float]]:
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
        detector = _Counting(changes)
        rows = np.array([row for row in _track(frames, detector, changes) if row[0] % every == 0]).reshape(-1, 6)
        rows[:, 2:] *= size * 2
        results.append((*view.score(rows, truth), detector.pixels / 1e6))
    return results


def _track(frames: list[Frame], detector: Detector, changes: Changes) -> Iterator[tuple[float, ...]]:
    fields: dict[str, Changes] = {"preset": {}, "settings": {}, "detector": {}}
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
