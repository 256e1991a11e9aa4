"""A Kalman filter for one box, stepped by elapsed time.

The state is the middle of the box's top, the logarithms of width and height, and the rates of that point and of the
size. A head is what stays in view when legs are hidden or cut off. Noise is in units of the box's own size, so the same
constants serve at any resolution.
"""

import math
from functools import lru_cache

import numpy as np
from filterpy import kalman
from numpy.typing import NDArray

from passerby.messages import Box

X, Y, WIDTH, HEIGHT, SPEED_X, SPEED_Y, GROWTH = range(7)

# Standard deviations.
WANDER, RESHAPE = 0.03, 0.05
"""The drift in one second of the place and of the shape."""
SWERVE_X, SWERVE_Y, SWELL = 0.18, 0.1, 0.05
"""The same of the three rates."""
FIRST_S = 12.0
"""A new target's rates are as unknown as they would be after this long."""
SIDE, TOP, BOTTOM = 0.035, 0.025, 0.04
"""The errors of a good detection's edges."""
SEARCH = 0.02
FAR = 0.18
"""Someone who fills more than this share of the picture's height is near, and their rates change that much faster."""
UNSEEN = 1e3
"""The error of an edge that says nothing."""
AT_BORDER = 0.02
"""An edge within this many sizes of the picture's border is at it."""
LOOSE = 1.0
"""Legs may be hidden, so a bottom edge that lies higher than expected has this share of the difference as its error."""

_RATES = np.zeros((7, 7))
_RATES[[X, Y, WIDTH, HEIGHT], [SPEED_X, SPEED_Y, GROWTH, GROWTH]] = 1


@lru_cache(maxsize=1024)
def _transition(t: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A step's matrix and its noise, which is white on the rates. The same few steps come up again and again."""
    drift = np.diag(np.square([WANDER, WANDER, RESHAPE, RESHAPE, SWERVE_X, SWERVE_Y, SWELL]))
    noise = t * drift + t**2 * (_RATES @ drift + drift @ _RATES.T) / 2 + t**3 * _RATES @ drift @ _RATES.T / 3
    return np.eye(7) + t * _RATES, noise


class Motion:
    """The filter holds the place relative to where it last was, in sizes, which keeps its matrices constant."""

    def __init__(self, box: Box, time: float, noise: float = 1, picture: tuple[float, float] = (math.inf,) * 2) -> None:
        self.time, self._picture = time, picture
        self._x, self._y = (box[0] + box[2]) / 2, box[1]
        self._width, self._height = box[2] - box[0], box[3] - box[1]
        self._rates = [0.0, 0.0, 0.0]
        place = noise * np.array([SIDE, TOP, 4 * SIDE, BOTTOM])
        self._covariance = np.diag([*place**2, *(FIRST_S * np.square([SWERVE_X, SWERVE_Y, SWELL]))])
        self._measure_up()

    @property
    def speed(self) -> float:
        """In sizes per second."""
        return math.hypot(*self._rates[:2])

    def box_at(self, time: float) -> Box:
        elapsed, (speed_x, speed_y, growth) = time - self.time, self._rates
        x, y = self._x + self.size * speed_x * elapsed, self._y + self.size * speed_y * elapsed
        grown = math.exp(growth * min(elapsed, 1))
        half_width = grown * self._width / 2
        return x - half_width, y, x + half_width, y + grown * self._height

    def spread_at(self, time: float) -> tuple[float, float]:
        """The standard deviations of the place, in sizes."""
        t = time - self.time
        across, down = (math.sqrt(a + t * (b + t * (c + t * d))) for a, b, c, d in self._variances)
        return across, down

    def correct(self, time: float, box: Box, noise: float = 1) -> None:
        """Take in a detection, edge by edge. `noise` is relative to that of a good one.

        An edge at the picture's border says only that the person reaches that far.
        """
        half, height = self._width / 2 / self.size, self._height / self.size
        sees = np.zeros((4, 7))
        sees[:, :4] = (1, 0, -half, 0), (0, 1, 0, 0), (1, 0, half, 0), (0, 1, 0, height)
        errors = [noise * error for error in (SIDE, TOP, SIDE, BOTTOM)]
        expected, margin = self.box_at(time), AT_BORDER * self.size
        for axis in (0, 1):
            if expected[axis] < box[axis] < margin:
                errors[axis] = UNSEEN
            if expected[axis + 2] > box[axis + 2] > self._picture[axis] - margin:
                errors[axis + 2] = UNSEEN
        errors[3] = max(errors[3], LOOSE * (expected[3] - box[3]) / self.size)
        self._step(time, np.subtract(box, self.box_at(self.time)) / self.size, sees, errors)

    def follow(self, time: float, box: Box, noise: float = 1) -> None:
        """Take in a search's box, which says where the target's centre is, and nothing of its size."""
        dx, dy = (box[0] + box[2]) / 2 - self._x, (box[1] + box[3] - self._height) / 2 - self._y
        sees = np.eye(2, 7)
        sees[Y, HEIGHT] = self._height / self.size / 2
        self._step(time, np.array([dx, dy]) / self.size, sees, [noise * SEARCH, noise * SEARCH])

    def move(self, dx: float, dy: float, stretch_x: float = 1, stretch_y: float = 1) -> None:
        """The picture has been stretched and then shifted under the target."""
        self._x, self._y = self._x * stretch_x + dx, self._y * stretch_y + dy
        self._width, self._height = self._width * stretch_x, self._height * stretch_y
        self._picture = self._picture[0] * stretch_x, self._picture[1] * stretch_y
        self._measure_up()

    def _step(self, time: float, seen: NDArray[np.float64], sees: NDArray[np.float64], errors: list[float]) -> None:
        state, covariance = np.array([0, 0, 0, 0, *self._rates]), self._covariance
        if (t := time - self.time) > 0:
            step, noise = _transition(round(t, 9))
            state, covariance = kalman.predict(state, covariance, step, self.nearness**2 * noise)
        state, self._covariance = kalman.update(state, covariance, seen, np.diag(np.square(errors)), sees)
        dx, dy, wider, taller, *self._rates = state.tolist()
        self.time, self._x, self._y = time, self._x + dx * self.size, self._y + dy * self.size
        # A step across a long gap can ask for any size, but a box must keep an area.
        self._width, self._height = max(self._width * math.exp(wider), 1), max(self._height * math.exp(taller), 1)
        self._measure_up()

    def _measure_up(self) -> None:
        self.size = max(self._width, self._height)
        self.nearness = near = max(min(self.size / self._picture[1], 1) / FAR, 1)
        # The place's variances as cubics in the time ahead, which spares a step of the filter for each prediction.
        entry = self._covariance.item
        self._variances = [
            (entry(at, at), 2 * entry(at, rate) + (near * WANDER) ** 2, entry(rate, rate), (near * swerve) ** 2 / 3)
            for at, rate, swerve in ((X, SPEED_X, SWERVE_X), (Y, SPEED_Y, SWERVE_Y))
        ]
