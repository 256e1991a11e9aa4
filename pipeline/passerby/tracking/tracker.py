"""The tracker of one camera: predict, search, look, associate, retire."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.boxes import Boxes, areas, intersections
from passerby.messages import Box, EndReason
from passerby.pictures import Pixels, size_of
from passerby.settings.tracking import TrackingSettings
from passerby.tracking.appearance import COLUMNS, ROWS, Appearance, stripes_in
from passerby.tracking.association import associate
from passerby.tracking.background import Background
from passerby.tracking.blobs import MotionDetector
from passerby.tracking.budget import Allowance, Budget
from passerby.tracking.detection import Detector
from passerby.tracking.memory import Memory, glance_at, is_at_side
from passerby.tracking.motion import Motion
from passerby.tracking.presets import PRESETS
from passerby.tracking.pursuit import find_covers, pace_of_doubt, pursue
from passerby.tracking.schedule import Look, Lookout, Scheduler
from passerby.tracking.track import CONFIRMED, Track

IDLE_STEP_S = 0.38
"""The time between examined frames while nobody is in view and nothing moves."""
START, START_INSIDE, LEARN = 0.42, 0.8, 0.3
"""The scores that a detection needs to start a track, to start one inside another, and to teach a model."""
DOUBTFUL_START = 0.3
"""The extra evidence that a track needs for a name at the picture's side, or on a track that may be the same person."""
BLIND_S = 0.06
"""A search over a long gap between frames is a guess, so each such time past two steps counts as a whole recheck."""
CLEAR_MARGIN = 3.0


class Changes(NamedTuple):
    """What one frame did. `doubtful` are those of `detected` that had been missed, or that a rival nearly beat."""

    started: list[Track]
    ended: list[tuple[Track, EndReason]]
    detected: list[Track]
    doubtful: list[Track]


class Tracker:
    def __init__(self, detector: Detector | None, settings: TrackingSettings, budget: Budget, run: str) -> None:
        """Without a detector, whatever moves is tracked. Tracks are named `run`, a hyphen and a number."""
        self._preset, self._settings, self._budget, self._run = PRESETS[settings.preset], settings, budget, run
        self._lookout: Lookout = Scheduler(detector, self._preset, Allowance(budget)) if detector else MotionDetector()
        self._appearance = Appearance
        if settings.descriptor == "covariance":
            from passerby.tracking.covariance import CovarianceAppearance  # It has kernels of its own to load.

            self._appearance = CovarianceAppearance
        self._background: Background | None = None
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
        background = self._fit(yuv, time)
        for track in self.tracks:
            track.box = track.motion.box_at(time)
        if time < self.next_time:
            return changes
        if not background.update(yuv, time, [track.box for track in self.tracks if track.shown]):
            return changes
        self._follow(yuv, time, background)
        if look := self._lookout.look(yuv, time, self.tracks, background):
            self._take_in(look, yuv, time, background, changes)
        self._retire(time, background.size, changes)
        step_s = self._preset.step_s if self.tracks or background.moves > 2 else IDLE_STEP_S
        self._examined_at = time
        # No filter can predict a shake, so then every frame counts.
        self.next_time = time + self._budget.slowed(0 if background.shaken else step_s)
        return changes

    def clear(self) -> list[Track]:
        """Forget everything, and return the tracks that had been started."""
        started, self.tracks, self._background = [track for track in self.tracks if track.name], [], None
        return started

    def _fit(self, yuv: Pixels, time: float) -> Background:
        """The background, begun afresh when the picture changes size."""
        size = size_of(yuv)
        if self._background is None or self._background.size != size:
            old = self._background.size if self._background else size
            for track in self.tracks:
                track.move(0, 0, size[0] / old[0], size[1] / old[1])
            self._background = Background(yuv, time)
        return self._background

    def _follow(self, yuv: Pixels, time: float, background: Background) -> None:
        if any(background.shift):
            for track in self.tracks:
                track.move(*background.shift)
        find_covers(self.tracks)
        rest_s = 0 if background.shaken else self._preset.rest_s
        elapsed = time - self._examined_at
        rechecks = elapsed / self._preset.recheck_s + max(elapsed - 2 * self._preset.step_s, 0) / BLIND_S
        for track in self.tracks:
            if self._settings.descriptor != "none" and pursue(track, yuv, time, rest_s):
                self.counts["searches"] += 1
            track.doubt += rechecks * pace_of_doubt(track, time, background)

    def _take_in(self, look: Look, yuv: Pixels, time: float, background: Background, changes: Changes) -> None:
        boxes: list[Box] = [tuple(box) for box in look.found.boxes.tolist()]
        scores, noise = look.found.scores.tolist(), look.found.noise.tolist()
        self.counts["looks"] += 1
        self.counts["detections"] += len(boxes)
        spare = dict.fromkeys(range(len(boxes)))
        stripes = [stripes_in(yuv, box) for box in boxes]
        # A moving blob may hold several people, and would then look like none of them.
        glances = {} if isinstance(self._lookout, MotionDetector) else glance_at(yuv, look.found, LEARN)
        for track, at, margin in associate(self.tracks, time, look.found, stripes, glances, background.relit_at):
            del spare[at]
            if margin < CLEAR_MARGIN or track.misses:
                changes.doubtful.append(track)
            track.motion.correct(time, boxes[at], noise[at] * (1 + track.hidden))
            box = track.motion.box_at(time)
            foreground = background.foreground_in(box, ROWS, COLUMNS)
            if scores[at] > LEARN and track.detected_at < background.relit_at:
                track.appearance = self._appearance(yuv, box, foreground, self._settings.update)
                track.memory = Memory()
            elif scores[at] > LEARN:
                track.appearance.learn(yuv, box, foreground, track.covers)
            if at in glances:
                track.memory.learn(glances[at], 1 - track.hidden)
            track.hit(time, scores[at], _stands_out(foreground, time, background))
            changes.detected.append(track)
        missed = set(look.sought).difference(changes.detected)
        for track in missed:
            track.miss(time, background.is_vacant(track.box))
        self._name(changes.detected, background.size[0], changes)
        for at in spare:
            if scores[at] >= START and self._may_start(boxes[at], scores[at], background.size):
                foreground = background.foreground_in(boxes[at], ROWS, COLUMNS)
                appearance = self._appearance(yuv, boxes[at], foreground, self._settings.update)
                self.tracks.append(track := Track(Motion(boxes[at], time, noise[at]), appearance))
                if at in glances:
                    track.memory.learn(glances[at], 1)
                track.hit(time, scores[at], _stands_out(foreground, time, background))
                changes.detected.append(track)
                self._name([track], background.size[0], changes)
        if missed:
            find_covers(self.tracks)

    def _name(self, tracks: list[Track], width: int, changes: Changes) -> None:
        for track in (track for track in tracks if not track.name):
            doubtful = is_at_side(track.box, width) or self._crowding(track.box, most_misses=2) > 0.4
            if track.evidence >= CONFIRMED + DOUBTFUL_START * doubtful:
                self.counts["tracks_started"] += 1
                track.name = f"{self._run}-{self.counts['tracks_started']}"
                changes.started.append(track)

    def _may_start(self, box: Box, score: float, size: tuple[int, int]) -> bool:
        if self.ignored and self.ignored(np.array([box]) / (size * 2))[0]:
            return False
        if len(self.tracks) >= self._settings.max_tracks:
            self.counts["tracks_refused"] += 1
            return False
        return score > START_INSIDE or self._crowding(box) < 0.75

    def _crowding(self, box: Box, most_misses: int = 0) -> float:
        """The most that a box shares with a named track, as a part of the smaller of the two."""
        own = np.array([box])
        named = [track.box for track in self.tracks if track.name and track.misses <= most_misses]
        others = np.array(named).reshape(-1, 4)
        return float((intersections(own, others)[0] / np.minimum(areas(others), areas(own))).max(initial=0))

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


def _stands_out(foreground: NDArray[np.float32], time: float, background: Background) -> bool:
    """A scene that was learnt a moment ago holds whoever was in it, so it cannot tell."""
    least = 0.35 if background.shaken else 0.15
    return cv2.countNonZero(foreground) > least * foreground.size or time - background.relit_at < 0.2
