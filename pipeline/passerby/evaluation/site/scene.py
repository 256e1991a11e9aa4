"""Who is where on the generated site. Every picture is a function of the seed and the time, so it never ends."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from passerby.evaluation.site import figures, rooms
from passerby.evaluation.site.rooms import HEIGHT, WIDTH
from passerby.messages import Box, Frame
from passerby.pictures import Pixels, from_bgr

CAMERAS = rooms.NAMES
SIZE = WIDTH, HEIGHT
FPS = 10
FIRST_ARRIVAL_S = 1.0
ARRIVAL_EVERY_S = 4.5
LONGEST_WALK_S = 45
MARGIN = 40  # pixels beyond the edge, where a walk begins and ends


class TrueBox(NamedTuple):
    """`visible` is the share of the box's width that is in the picture and clear of the pillar."""

    person: int
    box: Box
    visible: float


@dataclass(frozen=True)
class Crossing:
    """One person's walk across one view."""

    person: int
    look: figures.Look
    start_s: float
    duration_s: float
    facing: int
    rows: tuple[float, float]
    stature: float

    def pose(self, time: float) -> tuple[float, float, float]:
        """Where the feet are, and the height, in pixels."""
        progress = (time - self.start_s) / self.duration_s
        x = WIDTH / 2 + self.facing * (progress - 0.5) * (WIDTH + 2 * MARGIN)
        y = self.rows[0] + progress * (self.rows[1] - self.rows[0])
        return x, y, self.stature * (0.44 * y + 8)


@lru_cache(maxsize=64)
def _walk(seed: int, person: int) -> dict[str, Crossing]:
    random = np.random.default_rng([seed, 2, person])
    look, stature = figures.dress(seed, person), random.uniform(0.92, 1.06)
    facing = -1 if person % 3 == 2 else 1
    time = FIRST_ARRIVAL_S + (person - 1) * ARRIVAL_EVERY_S + random.uniform(0, 1)
    pace_s = random.uniform(6, 7.5)
    # People keep to their right, so those who meet pass in front of one another.
    lane = (285, 335) if facing > 0 else (225, 265)
    crossings = {}
    for camera in CAMERAS[::facing]:
        duration_s = pace_s * random.uniform(0.95, 1.05)
        rows = random.uniform(*lane), random.uniform(*lane)
        crossings[camera] = Crossing(person, look, time, duration_s, facing, rows, stature)
        time += duration_s + random.uniform(1, 2.5)
    return crossings


class Site:
    """People are numbered from 1, and each crosses all three views once."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        self._rooms = {name: rooms.build(name) for name in CAMERAS}
        self._noise = np.random.default_rng(seed).integers(0, 5, (2 * HEIGHT, WIDTH), np.uint8)

    def _crossings(self, camera: str, time: float) -> list[Crossing]:
        """Farthest first."""
        newest = int(time / ARRIVAL_EVERY_S) + 1
        oldest = max(newest - math.ceil(LONGEST_WALK_S / ARRIVAL_EVERY_S), 1)
        crossings = (_walk(self.seed, person)[camera] for person in range(oldest, newest + 1))
        present = [each for each in crossings if 0 <= time - each.start_s <= each.duration_s]
        return sorted(present, key=lambda each: each.pose(time)[1])

    def truth(self, camera: str, time: float) -> list[TrueBox]:
        pillar = self._rooms[camera].pillar
        boxes = []
        for crossing in self._crossings(camera, time):
            x, y, height = crossing.pose(time)
            left, right = x - figures.HALF_WIDTH * height, x + figures.HALF_WIDTH * height
            if (shown := min(right, WIDTH) - max(left, 0)) > 0:
                hidden = max(min(right, pillar.stop) - max(left, pillar.start), 0)
                box = left / WIDTH, (y - height) / HEIGHT, right / WIDTH, y / HEIGHT
                boxes.append(TrueBox(crossing.person, box, (shown - hidden) / (right - left)))
        return boxes

    def picture(self, camera: str, time: float) -> Pixels:
        """In BGR, without sensor noise."""
        room = self._rooms[camera]
        picture = room.picture.copy()
        for crossing in self._crossings(camera, time):
            x, y, height = crossing.pose(time)
            _cast_shadow(picture, x, y, height)
            step = x * crossing.facing / (0.42 * height)
            pen = figures.Pen(picture, (x, y), height, crossing.facing, room.light)
            figures.draw(pen, crossing.look, math.pi * step)
        picture[:, room.pillar] = room.picture[:, room.pillar]
        return picture

    def frame(self, camera: str, number: int) -> Frame:
        """Frame `number`, counted from 1, as a camera would deliver it."""
        time = (number - 1) / FPS
        yuv = from_bgr(self.picture(camera, time))
        row = number * 97 % HEIGHT
        yuv[:HEIGHT] += self._noise[row : row + HEIGHT]  # limited range leaves room above white
        return Frame(camera, time, number, yuv)


def _cast_shadow(picture: Pixels, x: float, y: float, height: float) -> None:
    across, down = round(0.2 * height), round(0.04 * height)
    left, top = max(round(x) - across, 0), round(y) - down
    floor = picture[top : top + 2 * down + 1, left : max(round(x) + across + 1, 0)]
    if floor.size:
        shade = np.zeros_like(floor)
        cv2.ellipse(shade, (round(x) - left, down), (across, down), 0, 0, 360, (14, 14, 14), -1, cv2.LINE_AA)
        floor[:] = cv2.subtract(floor, shade)
