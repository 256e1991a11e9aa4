"""Zones, lines, ignore regions and privacy masks.

A person stands at their foot point, the middle of their box's lower edge. Hysteresis is measured in fractions of that
box, so it holds near and far, and at any picture size.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby import polygons
from passerby.boxes import Boxes
from passerby.messages import Box, Passage, Sighting, TrackEnded
from passerby.pictures import Pixels, planes_of, size_of
from passerby.polygons import Point, Segment
from passerby.settings.places import Places

# How far a foot point may wander without its owner going anywhere, as fractions of the box's width and height.
SWAY = 0.35, 0.08
HEADING_S, HIDDEN_S = 0.3, 1.0
"""Someone who comes out from behind another is watched for the first time, and traced back for the second."""
BLACK = 16, 128, 128
DIRECTIONS = {1: "in", -1: "out"}


def foot_point(box: Box) -> Point:
    """Kept just inside the picture, so that a zone drawn to the edge holds someone whose feet are cut off."""
    return min(max((box[0] + box[2]) / 2, 1e-6), 1 - 1e-6), min(max(box[3], 1e-6), 1 - 1e-6)


def ignored(places: Places, boxes: Boxes) -> NDArray[np.bool_]:
    """Which boxes, in fractions of the picture, have their centre in an ignore region."""
    centres = ((boxes[:, :2] + boxes[:, 2:4]) / 2).tolist()
    return np.array([any(polygons.contains(area, centre) for area in places.ignore) for centre in centres], bool)


def _sign(line: Segment, point: Point) -> int:
    return 1 if polygons.side(line, point) > 0 else -1


@dataclass(slots=True)
class _Approach:
    """One track's standing with one line."""

    line: Segment
    settled_side: int
    # Steps over the segment itself since the track was last clear of the line: inwards less outwards.
    steps_over: int = 0

    def step(self, start: Point, end: Point, sway: Point) -> str | None:
        side = _sign(self.line, end)
        if side != _sign(self.line, start) and polygons.straddles(self.line, (start, end)):
            self.steps_over += side
        (ax, ay), (bx, by) = self.line
        clear = abs(polygons.side(self.line, end)) > math.hypot((by - ay) * sway[0], (bx - ax) * sway[1])
        return self.settle(end) if clear else None

    def settle(self, foot: Point) -> str | None:
        side = _sign(self.line, foot)
        crossed = side != self.settled_side and self.steps_over * side > 0
        self.settled_side, self.steps_over = side, 0
        return DIRECTIONS[side] if crossed else None


@dataclass(slots=True)
class _Walker:
    foot: Point
    approaches: dict[str, _Approach] = field(default_factory=dict)
    zones: list[str] = field(default_factory=list)
    emerged: tuple[float, Box] | None = None
    """When and where it came out from behind someone, until its way there has been traced back."""


class PlaceWatcher:
    """Turns one camera's sightings into passages."""

    def __init__(self, places: Places) -> None:
        self.places = places
        """May be replaced at any time. Whoever is on their way over a line that stays is still counted."""
        self._walkers: dict[str, _Walker] = {}

    @property
    def is_needed(self) -> bool:
        return bool(self.places.zones or self.places.lines or self._walkers)

    def begin(self, time: float, track: str, box: Box, emerged: bool) -> None:
        """Note where a track was first seen, and whether it `emerged` from behind someone."""
        self._walkers[track] = _Walker(foot_point(box), emerged=(time, box) if emerged else None)

    def update(self, camera: str, time: float, targets: Iterable[Sighting]) -> list[Passage]:
        """A coasting box is a guess, so an occluded target stays where it was until it is seen again."""
        return [passage for target in targets if not target.occluded for passage in self._move(camera, time, target)]

    def end(self, ended: TrackEnded) -> list[Passage]:
        """What to report just before the track's end."""
        walker = self._walkers.pop(ended.track, None)
        if walker is None:
            return []
        last_seen = ended.camera, ended.time, ended.track, ended.box
        passages = [Passage(*last_seen, "zone.left", name) for name in walker.zones]
        # Behind a line along a door or the picture's edge, people vanish before they are clear of it.
        if ended.reason in ("left", "lost"):
            for name, approach in walker.approaches.items():
                if direction := approach.settle(walker.foot):
                    passages.append(Passage(*last_seen, "line.crossed", name, direction))
        return passages

    def _move(self, camera: str, time: float, target: Sighting) -> Iterable[Passage]:
        left, top, right, bottom = box = target.box
        foot = foot_point(box)
        sway = max(SWAY[0] * (right - left), 1e-6), max(SWAY[1] * (bottom - top), 1e-6)
        walker = self._walkers.setdefault(target.track, _Walker(foot))
        step, walker.foot = (walker.foot, foot), foot

        if walker.emerged and (age_s := time - walker.emerged[0]) >= HEADING_S:
            unseen, walker.emerged = _way_back(walker.emerged[1], box, HIDDEN_S / age_s), None
            for name, line in self.places.lines.items():
                if polygons.meet(line, unseen):
                    yield Passage(
                        camera, time, target.track, box, "line.crossed", name, DIRECTIONS[_sign(line, unseen[1])]
                    )

        before, walker.approaches = walker.approaches, {}
        for name, line in self.places.lines.items():
            known = name in before and before[name].line == line
            approach = walker.approaches[name] = before[name] if known else _Approach(line, _sign(line, step[0]))
            if direction := approach.step(*step, sway):
                yield Passage(camera, time, target.track, box, "line.crossed", name, direction)

        for name, zone in self.places.zones.items():
            # One step can pass right through a narrow zone.
            if name not in walker.zones and (polygons.contains(zone, foot) or _cuts(step, zone)):
                walker.zones.append(name)
                yield Passage(camera, time, target.track, box, "zone.entered", name)
        for name in [name for name in walker.zones if _is_clear(foot, self.places.zones.get(name), sway)]:
            walker.zones.remove(name)
            yield Passage(camera, time, target.track, box, "zone.left", name)


def _way_back(first: Box, now: Box, length: float) -> Segment:
    """The step that led to `first`, if it was like the one from there to `now` and `length` times as long."""
    left, top, right, bottom = (at + length * (at - later) for at, later in zip(first, now, strict=True))
    # It may have begun beside the picture, where no line is.
    return ((left + right) / 2, foot_point((left, top, right, bottom))[1]), foot_point(first)


def _cuts(step: Segment, zone: Sequence[Point]) -> bool:
    return any(polygons.meet(edge, step) for edge in polygons.edges(zone))


def _is_clear(foot: Point, zone: Sequence[Point] | None, sway: Point) -> bool:
    """Entering takes no margin, or a narrow zone could never be entered. Leaving takes the whole swing."""
    if zone is None:
        return True
    edges = polygons.edges(zone)
    return not polygons.contains(zone, foot) and all(polygons.distance(edge, foot, sway) > 2 for edge in edges)


class Mask:
    """Blanks every pixel that a polygon touches, in pictures of any size."""

    def __init__(self, areas: Sequence[Sequence[Point]]) -> None:
        self._areas = areas
        self._keep: Pixels = np.empty(0, np.uint8)
        self._fill: Pixels = np.empty(0, np.uint8)

    def apply(self, yuv: Pixels) -> Pixels:
        """The input is never written to: it may be a picture that the decoder still predicts from."""
        if not self._areas:
            return yuv
        if self._keep.shape != yuv.shape:
            self._draw(yuv)
        blanked = yuv & self._keep
        blanked |= self._fill
        return blanked

    def _draw(self, yuv: Pixels) -> None:
        width, height = size_of(yuv)
        covered = np.zeros((height // 2, width // 2), np.uint8)
        # One call per polygon, because a single call leaves their overlaps unfilled.
        for area in self._areas:
            corners = np.round((np.array(area) * (width / 2, height / 2) - 0.5) * 16).astype(np.int32)
            cv2.fillPoly(covered, [corners], 1, shift=4)
        chroma = cv2.dilate(covered, np.ones((3, 3), np.uint8)) > 0
        self._fill = np.zeros(yuv.shape, np.uint8)
        hidden = chroma.repeat(2, axis=0).repeat(2, axis=1), chroma, chroma
        for plane, where, level in zip(planes_of(self._fill), hidden, BLACK, strict=True):
            plane[where] = level
        self._keep = np.where(self._fill > 0, 0, 255).astype(np.uint8)
