"""Where one view's floor lies in another's, learned from people who are in both at once."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from passerby.reid.parts import Part

AT_ONCE_S = 0.6
"""Two sightings within this time are of one moment."""
PICTURE_FOOT = 0.99
"""A box that reaches below this has its feet out of the picture."""
GRID, LESSONS = 24, 12
"""Each place counts once. A fit needs this many places, and at least as many sightings since the last."""
WRONG = 0.02
"""The share of sightings of one person that lie anywhere, as when their feet are hidden."""
LEAST_ERROR, MOST_ERROR = 0.12, 0.4
"""In heights. A fit is never trusted more than the first, and not at all if it usually misses by the second."""
FLOOR = 0.3
"""The share of a picture in which people stand."""
Pair = tuple[float, float, float, float, float]
"""A foot point in each view, and the height in the second."""


@dataclass(slots=True)
class _Map:
    """`error` is how far the last fit missed the sightings that came after it, at the median."""

    places: dict[tuple[int, int], Pair] = field(default_factory=dict)
    fresh: list[Pair] = field(default_factory=list)
    homography: cv2.typing.MatLike | None = None
    error: float = math.inf

    def learn(self, pair: Pair) -> None:
        self.places[int(GRID * pair[0]), int(GRID * pair[1])] = pair
        self.fresh.append(pair)
        if len(self.fresh) >= max(len(self.places) / 2, LESSONS):
            self.error, self.fresh = max(statistics.median(map(self.miss, self.fresh)), LEAST_ERROR), []
            if len(self.places) >= LESSONS:
                pairs = np.array(list(self.places.values()))
                self.homography, _ = cv2.findHomography(pairs[:, :2], pairs[:, 2:4], cv2.LMEDS)

    def miss(self, pair: Pair) -> float:
        if self.homography is None:
            return math.inf
        x, y, scale = (self.homography @ (*pair[:2], 1)).tolist()
        return math.dist((x / scale, y / scale), pair[2:4]) / pair[4] if scale else math.inf


class Floors:
    def __init__(self) -> None:
        self._maps = defaultdict[tuple[str, str], _Map](_Map)

    def learn(self, sources: Sequence[Part], target: Part) -> None:
        """Take in where one person now stands in several views."""
        for source in sources:
            if pair := _pair(source, target):
                self._maps[source.camera, target.camera].learn(pair)

    def odds(self, sources: Sequence[Part], targets: Sequence[Part]) -> float:
        """The log odds that their places give for their being one person."""
        found = []
        for source, target in itertools.product(sources, targets):
            known = self._maps.get((source.camera, target.camera))
            if known and known.error < MOST_ERROR and (pair := _pair(source, target)):
                # Misses have a long tail, here that of Student's t with four degrees of freedom.
                peak = max(FLOOR / (2 * math.pi * (known.error * pair[4]) ** 2 + 1e-9), 1)
                found.append(math.log(WRONG + peak / (1 + (min(known.miss(pair), 1e3) / known.error) ** 2 / 4) ** 3))
        return statistics.fmean(found or [0])


def _pair(source: Part, target: Part) -> Pair | None:
    a, b = source.box, target.box
    # Where a cut fell, the box is not known.
    if source.camera == target.camera or abs(source.last - target.last) > AT_ONCE_S or source.next or target.next:
        return None
    in_picture = max(a[3], b[3]) <= PICTURE_FOOT and b[3] > b[1]
    return ((a[0] + a[2]) / 2, a[3], (b[0] + b[2]) / 2, b[3], b[3] - b[1]) if in_picture else None
