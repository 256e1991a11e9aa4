"""A walking figure, seen from the side."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.pictures import Pixels

Colour = tuple[int, int, int]  # blue, green, red
Point = tuple[float, float]

TOPS: tuple[Colour, ...] = (
    (40, 40, 200), (190, 110, 30), (40, 200, 235), (70, 150, 50), (240, 240, 240), (150, 50, 130), (30, 120, 240),
    (45, 40, 40), (190, 190, 60), (180, 140, 245), (110, 45, 25), (40, 105, 105), (45, 30, 115),
)  # fmt: skip
BOTTOMS: tuple[Colour, ...] = (
    (115, 65, 35), (35, 32, 30), (120, 170, 200), (45, 85, 60), (195, 150, 105), (35, 55, 100), (228, 228, 225),
)  # fmt: skip
SKINS: tuple[Colour, ...] = ((165, 190, 235), (120, 160, 210), (80, 115, 170), (55, 75, 115))
HAIRS: tuple[Colour, ...] = ((22, 22, 25), (30, 55, 90), (90, 175, 215), (170, 170, 170), (30, 70, 160))
PATTERNS = ("plain", "stripes", "jacket", "band")
LEGWEAR = ("trousers", "trousers", "trousers", "shorts", "skirt")
SUBPIXEL_BITS = 3
# The box around a figure, as fractions of its height.
HALF_WIDTH = 0.19


@dataclass(frozen=True)
class Look:
    top: Colour
    trim: Colour
    bottom: Colour
    skin: Colour
    hair: Colour
    pattern: str
    legwear: str
    long_sleeves: bool
    long_hair: bool
    backpack: bool


def dress(seed: int, person: int) -> Look:
    """Tops and bottoms come round in cycles of coprime length, so a pairing recurs only every 91 people."""
    wardrobe, own = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1, person])
    top = wardrobe.permutation(len(TOPS))[person % len(TOPS)]
    return Look(
        top=TOPS[top],
        trim=TOPS[(top + own.integers(1, len(TOPS))) % len(TOPS)],
        bottom=BOTTOMS[wardrobe.permutation(len(BOTTOMS))[person % len(BOTTOMS)]],
        skin=SKINS[own.integers(len(SKINS))],
        hair=HAIRS[own.integers(len(HAIRS))],
        pattern=PATTERNS[own.integers(len(PATTERNS))],
        legwear=LEGWEAR[own.integers(len(LEGWEAR))],
        long_sleeves=own.random() < 0.6,
        long_hair=own.random() < 0.4,
        backpack=own.random() < 0.3,
    )


@dataclass(frozen=True)
class Pen:
    """Draws in body units: x points the way the figure faces, y up from the feet, and the height is 1."""

    picture: Pixels
    feet: Point
    height: float
    facing: int
    light: NDArray[np.float64]

    def _pixels(self, points: list[Point]) -> NDArray[np.int32]:
        placed = np.array(points) * (self.facing * self.height, -self.height) + self.feet
        return np.rint(placed * 2**SUBPIXEL_BITS).astype(np.int32)

    def _lit(self, colour: Colour, shade: float) -> list[float]:
        return (self.light * colour * shade).tolist()

    def stroke(self, points: list[Point], width: float, colour: Colour, shade: float = 1) -> None:
        thickness = max(round(width * self.height), 1)
        cv2.polylines(
            self.picture, [self._pixels(points)], False, self._lit(colour, shade), thickness, cv2.LINE_AA, SUBPIXEL_BITS
        )

    def fill(self, points: list[Point], colour: Colour, shade: float = 1) -> None:
        cv2.fillConvexPoly(self.picture, self._pixels(points), self._lit(colour, shade), cv2.LINE_AA, SUBPIXEL_BITS)

    def band(self, low: float, high: float, back: float, front: float, colour: Colour, shade: float = 1) -> None:
        self.fill([(back, low), (front, low), (front, high), (back, high)], colour, shade)


def _reach(start: Point, angle: float, length: float) -> Point:
    return start[0] + length * math.sin(angle), start[1] - length * math.cos(angle)


def _leg(pen: Pen, look: Look, phase: float, shade: float) -> None:
    hip, swing = (0.0, 0.5), 0.36 * math.sin(phase)
    knee = _reach(hip, swing, 0.24)
    ankle = _reach(knee, swing - 0.65 * max(math.cos(phase), 0), 0.23)
    pen.stroke([knee, ankle], 0.062, look.bottom if look.legwear == "trousers" else look.skin, shade)
    pen.stroke([hip, knee], 0.085, look.skin if look.legwear == "skirt" else look.bottom, shade)
    pen.stroke([ankle, (ankle[0] + 0.05, ankle[1] - 0.008)], 0.04, (38, 36, 36), shade)


def _arm(pen: Pen, look: Look, phase: float, shade: float) -> None:
    shoulder, swing = (0.0, 0.79), 0.42 * math.sin(phase)
    elbow = _reach(shoulder, swing, 0.16)
    wrist = _reach(elbow, swing + 0.35, 0.14)
    pen.stroke([wrist, _reach(wrist, swing + 0.35, 0.025)], 0.04, look.skin, shade)
    pen.stroke([elbow, wrist], 0.045, look.top if look.long_sleeves else look.skin, shade)
    pen.stroke([shoulder, elbow], 0.055, look.top, shade)


def _torso(pen: Pen, look: Look) -> None:
    if look.legwear == "skirt":
        pen.fill([(-0.08, 0.53), (0.08, 0.53), (0.135, 0.28), (-0.135, 0.28)], look.bottom)
    pen.band(0.45, 0.53, -0.08, 0.08, look.bottom)
    if look.backpack:
        pen.stroke([(-0.115, 0.76), (-0.12, 0.62)], 0.085, look.trim, 0.6)
    pen.fill([(-0.09, 0.51), (0.09, 0.51), (0.1, 0.78), (0.055, 0.835), (-0.06, 0.835), (-0.1, 0.78)], look.top)
    if look.pattern == "stripes":
        for low in (0.55, 0.63, 0.71):
            pen.band(low, low + 0.025, -0.09, 0.09, look.trim)
    elif look.pattern == "band":
        pen.band(0.66, 0.74, -0.095, 0.095, look.trim)
    elif look.pattern == "jacket":
        pen.band(0.52, 0.8, 0.05, 0.09, look.trim)


def _head(pen: Pen, look: Look) -> None:
    pen.stroke([(0.0, 0.84), (0.005, 0.88)], 0.045, look.skin, 0.85)
    pen.stroke([(-0.005, 0.94), (-0.04, 0.85) if look.long_hair else (-0.01, 0.93)], 0.105, look.hair)
    pen.stroke([(0.02, 0.925), (0.022, 0.905)], 0.08, look.skin)


def draw(pen: Pen, look: Look, phase: float) -> None:
    """`phase` advances by pi with each step."""
    _arm(pen, look, phase, 0.7)
    _leg(pen, look, phase + math.pi, 0.75)
    _leg(pen, look, phase, 1)
    _torso(pen, look)
    _head(pen, look)
    _arm(pen, look, phase + math.pi, 0.88)
