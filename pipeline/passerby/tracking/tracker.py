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
from passerby.tracking.track import CONFIRMED, Track

IDLE_STEP_S = 0.28
START = 0.35
MIN_CONF = 0.2
MAX_STRANGE = 2.5
SEARCH_NOISE = 0.6
STILL_S = 1.0
UNSURE = 2.0
CROWD = 1.5
YOUNG = 2.0
MISSED = 0.5
DUPLICATE = 0.75
GIVE_UP = 2
TWIN = 0.7
SURE = 0.7
LEARN = 0.3
EASY = 0.8
SCALED = True
EMPTY = 0.0
CROWDED_START = 0.3
DOUBT = 3.0


class Changes(NamedTuple):
    started: list[Track]
    ended: list[tuple[Track, EndReason]]
    detected: list[Track]
    doubtful: list[Track]


class Tracker:
    def __init__(self, lookout: Lookout, preset: Preset, settings: TrackingSettings, run: str) -> None:
        self._lookout, self._preset, self._settings, self._run = lookout, preset, settings, run
        self._background: Background | None = None
        self._examined_at = self._shaken_at = -math.inf
        self.next_time = 0.0
        """Frames before this time are not examined."""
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
        if time < self.next_time or not background.update(
            yuv, time, [track.box for track in self.tracks if track.shown]
        ):
            return changes
        elapsed, self._examined_at = time - self._examined_at, time
        if any(background.shift):
            self._shaken_at = time
            for track in self.tracks:
                track.motion.move(*background.shift)
                track.box = track.motion.box_at(time)
        covers = self._covers()
        for track, in_front in covers.items():
            self._follow(track, yuv, time, elapsed, in_front, background)
        if look := self._lookout.look(yuv, time, self.tracks, background):
            self._take_in(look, yuv, time, covers, background, changes)
            if any(track.misses for track in look.sought):
                self._covers()
        self._retire(time, background.size, changes)
        if not self.tracks and background.moves <= 2:
            self.next_time = time + IDLE_STEP_S
        elif time - self._shaken_at > 1:
            self.next_time = time + self._preset.step_s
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
        solid = [track for track in self.tracks if track.name and not track.misses]
        for track in self.tracks:
            left, top, right, bottom = track.box
            area, hidden, in_front, track.twin = (right - left) * (bottom - top), 0.0, [], False
            for other in solid:
                box = other.box
                if box[0] < right and box[2] > left and box[1] < bottom and box[3] > top and other is not track:
                    shared = (min(box[2], right) - max(box[0], left)) * (min(box[3], bottom) - max(box[1], top))
                    track.twin |= shared > TWIN * (area + (box[2] - box[0]) * (box[3] - box[1]) - shared)
                    if box[3] > bottom or track.misses:
                        hidden += shared
                        in_front.append(box)
            track.hidden = min(hidden / area, 1)
            if in_front:
                covers[track] = np.array(in_front)
        return covers

    def _follow(
        self, track: Track, yuv: Pixels, time: float, elapsed: float, covers: Boxes, background: Background
    ) -> None:
        """Search for a track, and raise its doubt by how hard that was."""
        motion, pace = track.motion, 1.0
        moving = background.moving[background.cells_of(track.box)]
        if np.count_nonzero(moving) > 0.03 * moving.size:
            track.moved_at = time
        if time - track.moved_at > STILL_S:
            pace = 0.25
        if self._settings.descriptor != "none" and track.misses < GIVE_UP:
            spread_x, spread_y = motion.spread_at(time)
            reach = 2.5 * spread_x * motion.size, 2.5 * spread_y * motion.size
            found = track.appearance.search(yuv, track.box, reach, covers)
            self.counts["searches"] += 1
            if found.confidence > MIN_CONF and found.strangeness < MAX_STRANGE:
                noise = SEARCH_NOISE * max(found.strangeness, 1) / (found.confidence * found.visible)
                (motion.correct if SCALED else motion.correct_centre)(time, found.box, noise)
                track.found(time)
                if found.confidence > 0.4 and found.strangeness < 1.3 and not track.hidden:
                    pace *= EASY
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
        scores, noise = found.scores.tolist(), found.noise.tolist()
        self.counts["looks"] += 1
        self.counts["detections"] += len(boxes)
        stripes = np.array([stripes_of(view_of(yuv, box).terms) for box in boxes])
        pairs = associate(self.tracks, time, found, stripes)
        matches = {match: self.tracks[at] for at, match, _ in pairs}
        changes.doubtful.extend(self.tracks[at] for at, _, margin in pairs if margin < DOUBT or self.tracks[at].misses)
        for track in set(look.sought).difference(matches.values()):
            track.miss()
            mask = background.foreground[background.cells_of(track.box)]
            track.vacant = np.count_nonzero(mask) < EMPTY * mask.size and track.moved_at > time - 1
        for match in sorted(range(len(boxes)), key=lambda match: match not in matches):
            box, score = boxes[match], scores[match]
            if match in matches:
                track = matches[match]
                track.motion.correct(time, box, noise[match] * (1 + track.hidden))
                box = track.motion.box_at(time)
                foreground = background.foreground_in(box, ROWS, COLUMNS)
                if score > LEARN:
                    track.appearance.learn(yuv, box, covers[track], foreground)
            elif score >= START and self._is_new(box, score, background.size):
                foreground = background.foreground_in(box, ROWS, COLUMNS)
                appearance = Appearance(yuv, box, foreground, self._settings.update)
                track = Track(Motion(box, time, noise[match]), appearance, box, box, time, time, time)
                self.tracks.append(track)
            else:
                continue
            track.hit(
                time, score, np.count_nonzero(foreground) > 0.15 * foreground.size or time - background.relit_at < 0.2
            )
            changes.detected.append(track)
            if not track.name and track.evidence >= CONFIRMED + CROWDED_START * (
                self._crowding(track.box, track) > 0.5
            ):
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
        return score > SURE or self._crowding(box) <= DUPLICATE

    def _crowding(self, box: Box, own: Track | None = None) -> float:
        """The most that a box shares with a track, as a part of the smaller of the two."""
        others = [track.box for track in self.tracks if not track.misses and track.name and track is not own]
        boxes, others = np.array([box]), np.array(others).reshape(-1, 4)
        return (intersections(boxes, others)[0] / np.minimum(areas(others), areas(boxes))).max(initial=0)

    def _retire(self, time: float, size: tuple[int, int], changes: Changes) -> None:
        kept = []
        for track in self.tracks:
            was_occluded = track.occluded
            if (reason := track.review(time, size)) is None:
                kept.append(track)
                self.counts["occlusions"] += track.occluded and not was_occluded
            elif track.name:
                changes.ended.append((track, reason))
        self.tracks = kept
