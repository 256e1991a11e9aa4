"""The tracker of one camera: predict, search, look, associate, retire."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passerby.boxes import Boxes, areas, intersections
from passerby.messages import Box, EndReason
from passerby.pictures import Pixels, size_of
from passerby.settings.tracking import TrackingSettings
from passerby.tracking.appearance import COLUMNS, NO_COVERS, ROWS, Appearance, stripes_of, view_of
from passerby.tracking.association import associate
from passerby.tracking.background import Background
from passerby.tracking.motion import Motion
from passerby.tracking.presets import Preset
from passerby.tracking.schedule import Look, Lookout
from passerby.tracking.track import Track

IDLE_STEP_S = 0.28
START = 0.35
CONFIRM = 0.6
LOST_S = 2.5
UNDETECTED_S = 4.0
COAST_S = 0.4
HIDDEN_S = 1.2
MIN_CONF = 0.2
MAX_STRANGE = 2.5
SEARCH_NOISE = 0.6
STILL_S = 1.0
UNSURE = 2.0
CROWD = 1.5
YOUNG = 2.0
MISSED = 0.5
UNCONFIRMED_S = 1.5
INSIDE = 0.4
DUPLICATE = 0.75


class Changes(NamedTuple):
    started: list[Track]
    ended: list[tuple[Track, EndReason]]
    detected: list[Track]


class Tracker:
    def __init__(self, lookout: Lookout, preset: Preset, settings: TrackingSettings, run: str) -> None:
        self._lookout, self._preset, self._settings, self._run = lookout, preset, settings, run
        self._background: Background | None = None
        self._examined_at = -math.inf
        self.next_time = 0.0
        """Frames before this time are not examined."""
        self.tracks: list[Track] = []
        self.counts: Counter[str] = Counter()
        self.ignored: Callable[[Boxes], NDArray[np.bool_]] | None = None
        """Says which boxes, in fractions of the picture, may not start a track."""

    def update(self, yuv: Pixels, time: float) -> Changes:
        """Advance to a frame. Its time may not be before the last one's."""
        changes = Changes([], [], [])
        background, elapsed = self._fit(yuv, time), time - self._examined_at
        for track in self.tracks:
            track.box = track.motion.box_at(time)
        if time < self.next_time:
            return changes
        self._examined_at = time
        background.update(yuv, time, [track.box for track in self.tracks if track.shown])
        covers = self._covers()
        for track, in_front in covers.items():
            self._follow(track, yuv, time, elapsed, in_front, background)
        if look := self._lookout.look(yuv, time, self.tracks, background):
            self._take_in(look, yuv, time, covers, background, changes)
        self._retire(time, background.size, changes)
        self.next_time = time + (self._preset.step_s if self.tracks or background.moves > 2 else IDLE_STEP_S)
        return changes

    def clear(self) -> list[Track]:
        """Forget everything, and return the tracks that had been started."""
        started, self.tracks, self._background = [track for track in self.tracks if track.name], [], None
        return started

    def _fit(self, yuv: Pixels, time: float) -> Background:
        size = size_of(yuv)
        if self._background is None or self._background.size != size:
            if self._background:
                across, down = (new / old for new, old in zip(size, self._background.size, strict=True))
                for track in self.tracks:
                    track.motion.move(0, 0, across, down)
                    left, top, right, bottom = track.seen_box
                    track.seen_box = left * across, top * down, right * across, bottom * down
            self._background = Background(yuv, time)
        return self._background

    def _covers(self) -> dict[Track, Boxes]:
        """For each track, the boxes of those in front of it. Whoever stands lower in the picture is nearer."""
        covers = dict.fromkeys(self.tracks, NO_COVERS)
        solid = [track.box for track in self.tracks if track.name and track.shown]
        for track in self.tracks:
            left, top, right, bottom = track.box
            in_front = [
                box for box in solid if box[0] < right and box[2] > left and box[3] > bottom and box[1] < bottom
            ]
            shared = sum((min(box[2], right) - max(box[0], left)) * (bottom - max(box[1], top)) for box in in_front)
            track.hidden = min(shared / ((right - left) * (bottom - top)), 1)
            if in_front:
                covers[track] = np.array(in_front)
        return covers

    def _follow(
        self, track: Track, yuv: Pixels, time: float, elapsed: float, covers: Boxes, background: Background
    ) -> None:
        """Search for a track, and raise its doubt by how hard that was."""
        motion, pace = track.motion, 1.0
        if np.count_nonzero(background.moving[background.cells_of(track.box)]) > 2:
            track.moved_at = time
        if time - track.moved_at > STILL_S:
            pace = 0.25
        if self._settings.descriptor != "none":
            spread_x, spread_y = motion.spread_at(time)
            found = track.appearance.search(
                yuv, track.box, (2.5 * spread_x * motion.size, 2.5 * spread_y * motion.size), covers
            )
            self.counts["searches"] += 1
            if (
                found.confidence > MIN_CONF
                and found.strangeness < MAX_STRANGE
                and not (track.occluded and track.misses and track.hidden < 0.1 and found.strangeness > 1.3)
            ):
                noise = SEARCH_NOISE * max(found.strangeness, 1) / (found.confidence * found.visible)
                motion.correct_centre(time, found.box, noise)
                track.box = track.seen_box = motion.box_at(time)
                track.seen_at = time
            elif found.visible > 0.3:
                pace *= UNSURE
        if track.hidden > 0.1:
            pace *= CROWD
        if track.hits < 3:
            pace *= YOUNG
        if not track.name:
            pace *= 2
        if track.misses > 1:
            pace *= MISSED
        track.doubt += pace * elapsed / self._preset.recheck_s

    def _take_in(
        self, look: Look, yuv: Pixels, time: float, covers: dict[Track, Boxes], background: Background, changes: Changes
    ) -> None:
        found = look.found.only(~look.found.cut)
        boxes: list[Box] = [tuple(box) for box in found.boxes.tolist()]
        self.counts["looks"] += 1
        self.counts["detections"] += len(boxes)
        stripes = np.array([stripes_of(view_of(yuv, box).terms) for box in boxes])
        for track in look.sought:
            track.looked_at, track.doubt, track.misses = time, 0, track.misses + 1
        spare = set(range(len(boxes)))
        for at, match, _ in associate(self.tracks, time, found, stripes):
            track, score = self.tracks[at], float(found.scores[match])
            spare.remove(match)
            track.motion.correct(time, boxes[match], float(found.noise[match]) * (1 + track.hidden))
            track.box = track.seen_box = track.motion.box_at(time)
            track.detected_at = track.seen_at = track.looked_at = time
            track.score, track.hits, track.misses, track.doubt = score, track.hits + 1, 0, 0
            track.evidence += score - 0.3
            if score > 0.3:
                track.appearance.learn(
                    yuv, track.box, covers[track], background.foreground_in(track.box, ROWS, COLUMNS)
                )
            changes.detected.append(track)
        for match in sorted(spare):
            box, score = boxes[match], float(found.scores[match])
            if score >= START and self._is_new(box, score, background.size):
                appearance = Appearance(yuv, box, background.foreground_in(box, ROWS, COLUMNS), self._settings.update)
                track = Track(
                    Motion(box, time, float(found.noise[match])),
                    appearance,
                    box,
                    score,
                    time,
                    time,
                    time,
                    box,
                    time,
                    evidence=score,
                )
                self.tracks.append(track)
                changes.detected.append(track)
        for track in changes.detected:
            if not track.name and track.evidence >= CONFIRM:
                self.counts["tracks_started"] += 1
                track.name = f"{self._run}-{self.counts['tracks_started']}"
                changes.started.append(track)

    def _is_new(self, box: Box, score: float, size: tuple[int, int]) -> bool:
        boxes = np.array([box])
        if self.ignored and self.ignored(boxes / (size * 2))[0]:
            return False
        if len(self.tracks) >= self._settings.max_tracks:
            self.counts["tracks_refused"] += 1
            return False
        others = np.array([track.box for track in self.tracks if not track.misses]).reshape(-1, 4)
        shared = intersections(boxes, others)[0] / np.minimum(areas(others), areas(boxes))
        return score > 0.7 or not (shared > DUPLICATE).any()

    def _retire(self, time: float, size: tuple[int, int], changes: Changes) -> None:
        kept = []
        for track in self.tracks:
            left, top, right, bottom = track.box
            inside = max(min(right, size[0]) - max(left, 0), 0) * max(min(bottom, size[1]) - max(top, 0), 0)
            inside /= (right - left) * (bottom - top)
            unseen_s, undetected_s = time - track.seen_at, time - track.detected_at
            occluded = unseen_s > 0 and (track.misses > 0 or track.hidden > 0.5)
            self.counts["occlusions"] += occluded and not track.occluded
            track.occluded = occluded
            if track.hidden > 0.4:
                track.shown = (
                    not track.misses or undetected_s < HIDDEN_S or (unseen_s < COAST_S and undetected_s < 2 * HIDDEN_S)
                )
            else:
                track.shown = not track.misses or (unseen_s < COAST_S and undetected_s < UNCONFIRMED_S and inside > 0.9)
            reason: EndReason | None = None
            if (inside < INSIDE and undetected_s > 0) or (inside < 0.8 and track.misses > 1):
                reason = "left"
            elif track.misses > 1 and (not track.name or unseen_s > LOST_S or undetected_s > UNDETECTED_S):
                reason = "lost"
            if reason is None:
                kept.append(track)
            elif track.name:
                changes.ended.append((track, reason))
        self.tracks = kept
