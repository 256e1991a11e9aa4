"""The tracker of one camera: predict, search, look, associate, retire."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passerby.boxes import Boxes
from passerby.messages import EndReason
from passerby.pictures import Pixels, size_of
from passerby.settings.tracking import TrackingSettings
from passerby.tracking.appearance import Appearance
from passerby.tracking.association import associate, newcomers
from passerby.tracking.background import Background
from passerby.tracking.blobs import MotionDetector
from passerby.tracking.budget import Allowance, Budget
from passerby.tracking.detection import Detection, Detector
from passerby.tracking.heights import Heights
from passerby.tracking.memory import glance_at
from passerby.tracking.motion import Motion
from passerby.tracking.occlusion import find_covers, origin_of
from passerby.tracking.presets import PRESETS
from passerby.tracking.schedule import Look, NetworkSchedule, Schedule
from passerby.tracking.track import Track

IDLE_STEP_S = 0.38
"""The time between examined frames while nobody is in view and nothing moves."""
BLIND_S = 0.25
"""Over a longer gap between frames the search is a guess, so the detector looks at everyone."""


class Changes(NamedTuple):
    """What one frame did. `doubtful` are those of `detected` that had been missed, or that a rival nearly beat."""

    started: list[Track]
    ended: list[tuple[Track, EndReason]]
    detected: list[Track]
    doubtful: list[Track]


class _View(NamedTuple):
    """What is known of the scene, for as long as the picture keeps its size."""

    background: Background
    heights: Heights
    schedule: Schedule


class Tracker:
    def __init__(self, detector: Detector | None, settings: TrackingSettings, budget: Budget, run: str) -> None:
        """Without a detector, whatever moves is tracked. Tracks are named `run`, a hyphen and a number."""
        self._preset, self._settings, self._budget, self._run = PRESETS[settings.preset], settings, budget, run
        self._detector, self._appearance = detector, Appearance
        if settings.descriptor == "covariance":
            from passerby.tracking.covariance import CovarianceAppearance  # It has kernels of its own to load.

            self._appearance = CovarianceAppearance
        self._view: _View | None = None
        self._examined_at = -math.inf
        self.next_time = 0.0
        """Frames before this time are not examined: their boxes are predictions."""
        self.tracks: list[Track] = []
        self.counts: Counter[str] = Counter()
        self.ignored: Callable[[Boxes], NDArray[np.bool_]] | None = None
        """Says which boxes, in fractions of the picture, may not start a track."""

    def update(self, yuv: Pixels, time: float) -> Changes:
        """Advance to a frame. Its time may not be before the last one's."""
        changes = Changes([], [], [], [])
        background, heights, schedule = view = self._view_of(yuv, time)
        for track in self.tracks:
            track.box = track.motion.box_at(time)
        if time < self.next_time:
            return changes
        if not background.update(yuv, time, [track.box for track in self.tracks if track.shown]):
            return changes
        self._follow(yuv, time, background)
        if look := schedule.look(yuv, time, self.tracks):
            self._take_in(look, yuv, time, view, changes)
        self._retire(time, background.size, changes)
        for track in self.tracks:
            if track.seen_at == time:
                track.stand(heights)
        step_s = self._preset.step_s if self.tracks or background.is_stirring else IDLE_STEP_S
        self._examined_at = time
        # No filter can predict a shake, so then every frame counts.
        self.next_time = time + self._budget.slowed(0 if any(background.shift) else step_s)
        return changes

    def clear(self) -> list[Track]:
        """Forget everything, and return the tracks that had been started."""
        started, self.tracks, self._view = [track for track in self.tracks if track.name], [], None
        return started

    def _view_of(self, yuv: Pixels, time: float) -> _View:
        size = size_of(yuv)
        if self._view is None or self._view.background.size != size:
            old = self._view.background.size if self._view else size
            for track in self.tracks:
                track.move(0, 0, size[0] / old[0], size[1] / old[1])
            background, heights = Background(yuv, time), Heights(size)
            schedule = (
                NetworkSchedule(self._detector, self._preset, Allowance(self._budget), background, heights)
                if self._detector
                else MotionDetector(background)
            )
            self._view = _View(background, heights, schedule)
        return self._view

    def _follow(self, yuv: Pixels, time: float, background: Background) -> None:
        for track in self.tracks:
            if any(background.shift):
                track.move(*background.shift)
            if background.relit_at == time:
                track.relight()
        find_covers(self.tracks)
        elapsed = time - self._examined_at
        for track in self.tracks:
            if self._settings.descriptor != "none" and track.follow(yuv, time):
                self.counts["searches"] += 1
            track.doubt += elapsed / self._preset.recheck_s * track.pace + (elapsed > BLIND_S)

    def _take_in(self, look: Look, yuv: Pixels, time: float, view: _View, changes: Changes) -> None:
        background, found = view.background, look.found
        self.counts["looks"] += 1
        self.counts["detections"] += len(found)
        # A moving blob may hold several people, and would then look like none of them.
        glances = glance_at(yuv, found) if self._detector else {}
        pairs = associate(self.tracks, time, found, glances, background.size)
        for track, at, contested in pairs:
            if contested or track.misses:
                changes.doubtful.append(track)
            track.correct(yuv, time, found[at])
        matched = [(track, at) for track, at, _ in pairs]
        for at in newcomers(found, [at for _, at in matched]):
            if started := self._start(yuv, time, found[at], background.size):
                matched.append((started, at))
        for track, at in matched:
            track.hit(time, found[at].score, background.moves_in(found[at].box), glances.get(at))
            if track.is_whole(background.size):
                view.heights.learn(found[at].box)
            if track.is_confirmed and not track.name:
                self.counts["tracks_started"] += 1
                track.name = f"{self._run}-{self.counts['tracks_started']}"
                changes.started.append(track)
            changes.detected.append(track)
        if missed := set(look.sought).difference(changes.detected):
            for track in missed:
                track.miss()
            find_covers(self.tracks)

    def _start(self, yuv: Pixels, time: float, detection: Detection, size: tuple[int, int]) -> Track | None:
        if self.ignored and self.ignored(np.array([detection.box]) / (size * 2))[0]:
            return None
        if len(self.tracks) >= self._settings.max_tracks:
            self.counts["tracks_refused"] += 1
            return None
        appearance = self._appearance(yuv, detection.box, self._settings.update)
        track = Track(Motion(detection.box, time, detection.noise, size), appearance)
        track.origin = origin_of(track.box, time, self.tracks)
        self.tracks.append(track)
        return track

    def _retire(self, time: float, size: tuple[int, int], changes: Changes) -> None:
        kept = []
        for track in self.tracks:
            was_occluded = track.occluded
            if (reason := track.review(time, size)) is None:
                kept.append(track)
                if track.occluded and not was_occluded and track.name:
                    self.counts["occlusions"] += 1
            elif track.name:
                changes.ended.append((track, reason))
        self.tracks = kept
