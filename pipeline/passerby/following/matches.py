"""What the loop asks of a target's model, and what a search answers."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from passerby.messages import Box
from passerby.pictures import Pixels

SMALLEST_SIDE = 4

Candidates = tuple[NDArray[np.floating], NDArray[np.floating]]
"""The centre of every region that was tried, shaped (regions, 2), and the cost of each."""


class Match(NamedTuple):
    """`box` is in pixels and `score` runs from 0 to 1. A target that is not `seen` is taken to be hidden."""

    box: Box
    score: float
    seen: bool
    candidates: Callable[[], Candidates]


class Model(Protocol):
    def search(self, yuv: Pixels, expected: Box) -> Match: ...

    def learn(self, yuv: Pixels, box: Box) -> None:
        """Take in the match that the last search found."""


def centre_of(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def box_around(x: float, y: float, width: float, height: float) -> Box:
    return float(x - width / 2), float(y - height / 2), float(x + width / 2), float(y + height / 2)


def lattice(centre: tuple[float, float], step: tuple[float, float], costs: NDArray[np.floating]) -> Candidates:
    """The candidates of a map of costs whose middle is at `centre`."""
    down, across = np.indices(costs.shape).reshape(2, -1)
    offsets = np.stack([across - (costs.shape[1] - 1) / 2, down - (costs.shape[0] - 1) / 2], axis=1)
    return offsets * step + centre, costs.ravel()
