"""Who a track is following: the mean of the Brownian terms of its past detections.

The search's model keeps up with every step and turn, so it soon adopts whoever it slides onto. A memory changes slowly.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passerby.boxes import nearest_overlaps
from passerby.descriptor.signature import dependence_signature
from passerby.pictures import Pixels, crop_bgr
from passerby.tracking.detection import FAINT, Detection, boxes_of

SPAN, TRUSTED = 6.0, 0.6
"""In clear detections: the most that a memory weighs against the next, and the least to count in full."""
NEUTRAL, MOST = 0.18, 0.12
"""The cosine distance that speaks neither for nor against a match, and the most that one can differ from it."""
CLEAR_HEIGHT_PX = 130
"""A crop is less clear below this height, and the more it overlaps another."""


class Glance(NamedTuple):
    """One detection. `clarity` runs from 0 to 1."""

    signature: NDArray[np.float32]
    clarity: float


class Memory:
    def __init__(self) -> None:
        self.signature, self.weight = np.zeros(1, np.float32), 0.0

    def learn(self, glance: Glance, visible: float) -> None:
        weight = (visible if self.weight else 1) * glance.clarity
        blend = self.weight * self.signature + weight * glance.signature
        self.signature, self.weight = blend / np.sqrt(blend @ blend), min(self.weight + weight, SPAN)


def glance_at(yuv: Pixels, found: Sequence[Detection]) -> dict[int, Glance]:
    """By the detections' indices. Faint ones are not worth the cost."""
    glances = {}
    for at, ((box, score, *_), overlap) in enumerate(zip(found, nearest_overlaps(boxes_of(found)), strict=True)):
        if score > FAINT:
            clarity = (1 - overlap) ** 2 * min((box[3] - box[1]) / CLEAR_HEIGHT_PX, 1)
            glances[at] = Glance(dependence_signature(crop_bgr(yuv, *box)), clarity)
    return glances


def unlikeness(memories: Sequence[Memory], glances: Collection[Glance]) -> NDArray[np.float64]:
    """For each memory and glance: above zero if they look like two people, and below it if like one."""
    cosines = np.array([one.signature for one in memories]) @ np.array([one.signature for one in glances]).T
    trust = np.outer([min(one.weight / TRUSTED, 1) for one in memories], [one.clarity for one in glances])
    return np.asarray(trust * np.clip(1 - NEUTRAL - cosines, -MOST, MOST))
