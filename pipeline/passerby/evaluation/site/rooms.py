"""What each camera of the generated site sees when nobody is there."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.evaluation.site.figures import Colour
from passerby.pictures import Pixels

WIDTH, HEIGHT = 640, 360
HORIZON = 170


@dataclass(frozen=True)
class Room:
    """`light` scales blue, green and red. `pillar` is the columns of the picture that stand in front of everyone."""

    picture: Pixels
    light: NDArray[np.float64]
    pillar: slice


def _block(picture: Pixels, left: int, top: int, right: int, bottom: int, colour: Colour, frame: int = 0) -> None:
    cv2.rectangle(picture, (left - frame, top - frame), (right + frame, bottom + frame), (70, 68, 66), -1)
    cv2.rectangle(picture, (left, top), (right, bottom), colour, -1)


def _shell(wall: Colour, floor: Colour, tile: int) -> Pixels:
    picture = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    picture[:HORIZON], picture[HORIZON:] = wall, floor
    joint = [channel * 0.88 for channel in floor]
    for offset in range(-6 * WIDTH, 6 * WIDTH, tile * 2):
        cv2.line(picture, (WIDTH // 2 + offset // 2, HORIZON), (WIDTH // 2 + offset, HEIGHT), joint, 1, cv2.LINE_AA)
    for depth in np.geomspace(1, 2, 8):
        cv2.line(picture, (0, row := round(HORIZON + (depth - 1) * (HEIGHT - HORIZON))), (WIDTH, row), joint, 1)
    picture[HORIZON - 7 : HORIZON] = [channel * 0.6 for channel in wall]
    return picture


def _plant(picture: Pixels, x: int, random: np.random.Generator) -> None:
    for _ in range(40):
        centre = round(x + random.normal(0, 8)), round(HORIZON - 34 + random.normal(0, 11))
        green = np.array((60, 120, 70)) * random.uniform(0.7, 1.2)
        cv2.ellipse(picture, centre, (8, 3), random.uniform(0, 180), 0, 360, green.tolist(), -1, cv2.LINE_AA)
    _block(picture, x - 10, HORIZON - 12, x + 10, HORIZON + 10, (95, 110, 140))


def _entrance(random: np.random.Generator) -> Pixels:
    picture = _shell((196, 200, 202), (158, 162, 165), 44)
    for left in (50, 140, 420, 510):
        _block(picture, left, 26, left + 80, 120, (228, 208, 180), frame=3)
        _block(picture, left, 92, left + 80, 120, (150, 178, 155))
    for left in (264, 323):
        _block(picture, left, 40, left + 53, HORIZON - 3, (205, 192, 172), frame=3)
    _block(picture, 262, HORIZON + 3, 378, HORIZON + 16, (105, 105, 110))
    _plant(picture, 240, random)
    _plant(picture, 400, random)
    return picture


def _hall(random: np.random.Generator) -> Pixels:
    picture = _shell((184, 192, 198), (140, 152, 162), 30)
    for left in (50, 150, 520):
        _block(picture, left, 44, left + 66, 100, (220, 226, 228), frame=2)
        for _ in range(3):
            centre = left + int(random.integers(16, 50)), int(random.integers(60, 85))
            cv2.circle(picture, centre, 11, random.uniform(110, 200, 3).tolist(), -1, cv2.LINE_AA)
    _block(picture, 410, 52, 464, HORIZON - 3, (112, 134, 158), frame=3)
    _block(picture, 60, HORIZON - 16, 200, HORIZON - 8, (100, 122, 148), frame=1)
    _plant(picture, 600, random)
    return picture


def _yard(random: np.random.Generator) -> Pixels:
    picture = _shell((150, 156, 166), (150, 150, 148), 60)
    for row, top in enumerate(range(0, HORIZON - 18, 12)):
        for left in range(-15 * (row % 2), WIDTH, 30):
            brick = np.array((138, 148, 172)) * random.uniform(0.93, 1.06)
            cv2.rectangle(picture, (left, top), (left + 27, top + 9), brick.tolist(), -1)
    _block(picture, 90, 46, 250, HORIZON - 3, (172, 170, 166), frame=4)
    picture[52 : HORIZON - 3 : 9, 90:251] = 135
    _block(picture, 440, 40, 520, 96, (190, 180, 160), frame=3)
    _plant(picture, 340, random)
    _plant(picture, 580, random)
    return picture


_PLANS: dict[str, tuple[Callable[[np.random.Generator], Pixels], tuple[float, float, float], slice]] = {
    "entrance": (_entrance, (1.04, 1.03, 1.0), slice(0, 0)),  # daylight
    "hall": (_hall, (0.84, 0.94, 1.04), slice(292, 352)),  # warm lamps
    "yard": (_yard, (0.9, 0.82, 0.76), slice(0, 0)),  # shade
}
NAMES = tuple(_PLANS)


def build(name: str) -> Room:
    paint, light, pillar = _PLANS[name]
    random = np.random.default_rng(NAMES.index(name))
    picture = paint(random).astype(np.float64)
    roundness = np.sin(np.linspace(0.5, 2.4, pillar.stop - pillar.start))
    picture[:, pillar] = (120 + 90 * roundness)[:, None]
    y, x = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    vignette = 1 - 0.1 * (x**2 + y**2)
    grain = cv2.GaussianBlur(random.normal(0, 7, (HEIGHT, WIDTH)), (0, 0), 1.2)
    lit = (picture * vignette[..., None] + grain[..., None]) * light
    return Room(lit.clip(0, 255).astype(np.uint8), np.array(light), pillar)
