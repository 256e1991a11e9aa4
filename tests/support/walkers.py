"""Blocks that walk over a plain scene, and a detector that finds them in the pixels by their shade."""

from dataclasses import dataclass

import cv2
import numpy as np

from passerby.boxes import overlaps
from passerby.messages import Frame, Sightings
from passerby.pictures import from_bgr
from passerby.settings.places import Places
from passerby.settings.tracking import TrackingSettings
from passerby.stages.track import TrackStage
from passerby.tracking.budget import Budget
from passerby.tracking.presets import PRESETS
from passerby.tracking.tracker import Tracker
from support.targets import texture

SHADES = (30, 185, 62, 222)
TINTS = ((18, -4, 0), (-20, -4, 16), (0, 10, -20), (14, -10, 14))


@dataclass
class Walker:
    """`path` holds (time, x) pairs, and x, `foot` and `height` are fractions. It is absent outside the path's times."""

    path: list
    dress: int = 0
    foot: float = 0.8
    height: float = 0.4

    def box(self, time):
        times, xs = zip(*self.path, strict=True)
        if not times[0] <= time <= times[-1]:
            return None
        x, half = float(np.interp(time, times, xs)), 0.11 * self.height
        return x - half, self.foot - self.height, x + half, self.foot


class Scene:
    def __init__(self, *walkers, pillar=None, size=(320, 180)):
        self.walkers, self.pillar, self.size = walkers, pillar, size
        self._empty = cv2.cvtColor(texture(0, 320, 180, grain=5)[..., 0] // 4 + 88, cv2.COLOR_GRAY2BGR)
        self._cloth = [texture(dress + 1, 16, 40, grain=5)[..., :1] // 16 - 8.0 for dress in range(len(SHADES))]

    def picture(self, time):
        width = self.size[0]
        picture = cv2.resize(self._empty, self.size)
        for walker in sorted(self.walkers, key=lambda walker: walker.foot):
            if box := walker.box(time):
                left, top, right, bottom = np.round(np.multiply(box, self.size * 2)).astype(int)
                cloth = self._cloth[walker.dress] + SHADES[walker.dress] + TINTS[walker.dress]
                block = cv2.resize(cloth, (right - left, bottom - top))
                if right > 0 and left < width:
                    picture[top:bottom, max(left, 0) : right] = block[:, max(-left, 0) : width - left]
        if self.pillar:
            picture[:, round(self.pillar[0] * width) : round(self.pillar[1] * width)] = 120
        return picture

    def frames(self, seconds, fps=10, start=0, loss=0, effect=lambda picture, time: picture):
        chance = np.random.default_rng(1)
        for number in range(round(start * fps), round(seconds * fps)):
            if chance.random() >= loss:
                yield Frame(
                    "hall", number / fps, number + 1, from_bgr(effect(self.picture(number / fps), number / fps))
                )


class ShadeDetector:
    """As a network would, it doubts a sliver."""

    fixed_size, person_px = None, 60

    def __init__(self):
        self.looks = self.pixels = 0

    def __call__(self, bgr):
        self.looks, self.pixels = self.looks + 1, self.pixels + bgr.size // 3
        grey, rows = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), []
        for shade in SHADES:
            mask = cv2.morphologyEx(cv2.inRange(grey, shade - 14, shade + 14), cv2.MORPH_OPEN, np.ones((3, 3)))
            for x, y, width, height, _ in cv2.connectedComponentsWithStats(mask)[2][1:]:
                if height > 10 and 0.2 * height < width < 0.8 * height:
                    rows.append((x, y, x + width, y + height, 0.85 if width > 0.3 * height else 0.35))
        return np.array(rows, np.float32).reshape(-1, 5)


def track_stage(detector, places=None, budget=None, **settings):
    settings = TrackingSettings(**settings)
    budget = budget or Budget(PRESETS[settings.preset].pixels_per_s)
    return TrackStage("hall", Tracker(detector, settings, budget, "run"), places or Places())


def play(stage, frames):
    return [message for frame in frames for message in stage.handle(frame)]


def only(kind, messages):
    return [message for message in messages if isinstance(message, kind)]


def tracks_on(walker, messages, overlap=0.5):
    """For each frame that the walker is in, the track that lies best on it, or None."""
    found = []
    for seen in only(Sightings, messages):
        if box := walker.box(seen.time):
            shared = {target.track: overlaps(np.array([box]), np.array([target.box]))[0, 0] for target in seen.targets}
            found.append(max(shared, key=shared.get) if max(shared.values(), default=0) > overlap else None)
    return found
