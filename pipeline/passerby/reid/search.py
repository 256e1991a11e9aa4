"""Finding the visits that look like a picture."""

import itertools
import math

import numpy as np

from passerby.reid.gallery import Gallery
from passerby.reid.parts import GREY, Vector

Hit = tuple[int | None, str, float]
"""An identity, or None for an undecided track; its nearest track; and the distance, from 0 to 2."""


def search(gallery: Gallery, vector: Vector, recipe: str, limit: int) -> list[Hit]:
    """Nearest first, one hit for each identity. No camera's mean is removed, as the picture's camera is unknown."""
    looks = [
        (part, look.mean)
        for part in gallery.parts.values()
        for space, look in part.looks.items()
        if space.removesuffix(GREY) == recipe and look.mean.shape == vector.shape
    ]
    unit = vector / max(float(np.linalg.norm(vector)), 1e-12)
    cosines = [float(mean @ unit) / max(math.sqrt(mean @ mean), 1e-12) for _, mean in looks]
    hits: dict[int | str, Hit] = {}
    for index in itertools.takewhile(lambda _: len(hits) < limit, np.argsort(cosines, stable=True)[::-1]):
        part, distance = looks[index][0], math.sqrt(max(2 - 2 * cosines[index], 0))
        hits.setdefault(part.identity or part.track, (part.identity, part.track, round(distance, 4)))
    return list(hits.values())
