"""A Kalman filter for one box, stepped by elapsed time.

The state is the centre, the logarithms of width and height, and the rates of the centre and of the size. Noise is in
units of the box's own size, so the same constants serve near and far targets at any resolution.
"""

import math
from functools import lru_cache

import numpy as np
from filterpy import kalman
from numpy.typing import NDArray

from passerby.messages import Box

X, Y, WIDTH, HEIGHT, SPEED_X, SPEED_Y, GROWTH = range(7)

# Standard deviations. The first two tuples give the drift in one second.
_WANDER = (0.045, 0.02, 0.06, 0.045)
_SWERVE = (0.18, 0.11, 0.05)
_FIRST_RATES = (0.7, 0.25, 0.08)
_DETECTION = (0.023, 0.032, 0.12, 0.04)
_SEARCH = (0.025, 0.027, 0.045)

_SEES_BOX, _SEES_CENTRE, _SEES_SCALE = np.eye(4, 7), np.eye(2, 7), np.eye(7)[[X, Y, HEIGHT]]
_RATES = np.zeros((7, 7))
_RATES[[X, Y, WIDTH, HEIGHT], [SPEED_X, SPEED_Y, GROWTH, GROWTH]] = 1
_IDENTITY = np.eye(7)
_DRIFT = np.diag(np.square([*_WANDER, *_SWERVE]))
# White noise on the rates, integrated over a step: the factors of its first, second and third power.
_NOISE = np.stack([_DRIFT, (_RATES @ _DRIFT + _DRIFT @ _RATES.T) / 2, _RATES @ _DRIFT @ _RATES.T / 3], axis=-1)
_DETECTION_NOISE, _SEARCH_NOISE = np.diag(np.square(_DETECTION)), np.diag(np.square(_SEARCH))


def measure(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows of corners as rows of centre and log size."""
    return np.concatenate([(boxes[:, :2] + boxes[:, 2:]) / 2, np.log(boxes[:, 2:] - boxes[:, :2])], axis=1)


@lru_cache(maxsize=1024)
def _transition(t: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A step's matrix and its noise. The same few gaps between frames come up again and again."""
    return _IDENTITY + t * _RATES, _NOISE @ (t, t * t, t**3)


class Motion:
    """The filter holds the centre relative to where it last was, in sizes, which keeps its matrices constant."""

    def __init__(self, box: Box, time: float, noise: float = 1) -> None:
        self.time = time
        self._x, self._y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        self._state = [0.0, 0.0, math.log(box[2] - box[0]), math.log(box[3] - box[1]), 0.0, 0.0, 0.0]
        self._covariance = np.diag(np.square([*(noise * part for part in _DETECTION), *_FIRST_RATES]))
        self._measure_up()

    @property
    def speed(self) -> float:
        """In sizes per second."""
        return math.hypot(self._state[SPEED_X], self._state[SPEED_Y])

    def box_at(self, time: float) -> Box:
        elapsed, state = time - self.time, self._state
        x, y = self._x + self.size * state[SPEED_X] * elapsed, self._y + self.size * state[SPEED_Y] * elapsed
        half = 0.5 * math.exp(state[GROWTH] * min(elapsed, 1))
        half_width, half_height = half * self._width, half * self._height
        return x - half_width, y - half_height, x + half_width, y + half_height

    def spread_at(self, time: float) -> tuple[float, float]:
        """The standard deviations of the centre, in sizes."""
        t, (x, y) = time - self.time, self._variances
        return math.sqrt(x[0] + t * (x[1] + t * (x[2] + t * x[3]))), math.sqrt(
            y[0] + t * (y[1] + t * (y[2] + t * y[3]))
        )

    def correct(self, time: float, box: Box, noise: float = 1) -> None:
        """Take in a whole box. `noise` is relative to that of a good detection."""
        seen = [*self._offset(box), math.log(box[2] - box[0]), math.log(box[3] - box[1])]
        self._step(time, seen, _SEES_BOX, noise * noise * _DETECTION_NOISE)

    def correct_centre(self, time: float, box: Box, noise: float = 1) -> None:
        """Take in a box's position and not its size."""
        self._step(time, self._offset(box), _SEES_CENTRE, noise * noise * _DETECTION_NOISE[:2, :2])

    def follow(self, time: float, box: Box, noise: float = 1) -> None:
        """Take in a search's box, which says where the target is and how large, but nothing of its shape."""
        self._step(time, [*self._offset(box), math.log(box[3] - box[1])], _SEES_SCALE, noise * noise * _SEARCH_NOISE)

    def move(self, dx: float, dy: float, stretch_x: float = 1, stretch_y: float = 1) -> None:
        """The picture has been stretched and then shifted under the target."""
        self._x, self._y = self._x * stretch_x + dx, self._y * stretch_y + dy
        self._state[WIDTH] += math.log(stretch_x)
        self._state[HEIGHT] += math.log(stretch_y)
        self._measure_up()

    def _offset(self, box: Box) -> list[float]:
        return [((box[0] + box[2]) / 2 - self._x) / self.size, ((box[1] + box[3]) / 2 - self._y) / self.size]

    def _step(self, time: float, seen: list[float], sees: NDArray[np.float64], noise: NDArray[np.float64]) -> None:
        t = time - self.time
        state, covariance = np.array(self._state), self._covariance
        if t > 0:
            state, covariance = kalman.predict(state, covariance, *_transition(round(t, 9)))
        state, self._covariance = kalman.update(state, covariance, np.array(seen), noise, sees)
        self.time, self._state = time, state.tolist()
        self._x += self._state[X] * self.size
        self._y += self._state[Y] * self.size
        self._state[X] = self._state[Y] = 0.0
        self._measure_up()

    def _measure_up(self) -> None:
        self._width, self._height = math.exp(self._state[WIDTH]), math.exp(self._state[HEIGHT])
        self.size = max(self._width, self._height)
        # The centre's variances as cubics in the time ahead, which spares a step of the filter for each prediction.
        entry = self._covariance.item
        self._variances = [
            (entry(at, at), 2 * entry(at, rate) + _WANDER[at] ** 2, entry(rate, rate), _SWERVE[at] ** 2 / 3)
            for at, rate in ((X, SPEED_X), (Y, SPEED_Y))
        ]
