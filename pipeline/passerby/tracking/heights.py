"""How tall people are at each place in one camera's picture."""

import numpy as np

from passerby.messages import Box
from passerby.pictures import Size

SLENDER = 2.6
"""A whole person is about this many times as tall as wide."""
GRID = 24
"""Each place counts once, however long someone stands there."""
LESSONS = 8
"""A fit needs this many places, and is made again after as many more boxes. A place remembers about as many."""
SPREAD = 0.1
"""How much people's heights differ. A place that is further than this from the fit has ever less say in it."""
LEVEL = 0.01
"""Until people have been seen apart, this holds the fit level."""


class Heights:
    """On a flat floor, height is linear in the foot point. This fits that plane, whatever the camera's tilt or roll."""

    def __init__(self, picture: Size) -> None:
        self._picture = picture
        self._places: dict[tuple[int, int], np.ndarray] = {}
        self._plane: list[float] = []
        self._least = self._lessons = 0

    def at(self, x: float, y: float) -> float | None:
        """The height of someone who stands there, all in pixels. None until enough people have been seen."""
        if not self._plane:
            return None
        base, across, down = self._plane
        return max(base + across * x / self._picture[0] + down * y / self._picture[1], self._least)

    def learn(self, box: Box) -> None:
        """Take in the box of a whole person."""
        seen = np.array([1, (box[0] + box[2]) / 2 / self._picture[0], box[3] / self._picture[1], box[3] - box[1]])
        place = self._places.setdefault((int(GRID * seen[1]), int(GRID * seen[2])), seen)
        place += (seen - place) / LESSONS
        self._lessons += 1
        if min(len(self._places), self._lessons) >= LESSONS:
            self._fit()

    def _fit(self) -> None:
        places = np.array(list(self._places.values()))
        feet, heights = places[:, :3], places[:, 3]
        weights = np.ones(len(places))
        for _ in range(3):
            weighted = feet.T * weights
            plane = np.linalg.solve(weighted @ feet + np.diag([0, LEVEL, LEVEL]), weighted @ heights)
            weights = 1 / (1 + ((feet @ plane / heights - 1) / SPREAD) ** 2)
        self._plane, self._least, self._lessons = plane.tolist(), heights.min() / 2, 0
