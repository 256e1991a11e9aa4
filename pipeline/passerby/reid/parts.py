"""A part is a stretch of one track that shows one person. Identities are sets of parts."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from passerby.messages import Box, Signature

Vector = NDArray[np.float32]
GREY = "/grey"
INSTANT_S = 0.002
"""Between the two sides of a cut. Events tell time in milliseconds."""


def space_of(signature: Signature) -> str:
    """Signatures are compared only within a space: one recipe, and either colour or grey."""
    return signature.recipe + GREY * signature.grey


@dataclass(frozen=True, slots=True)
class Look:
    """The mean of some signatures, weighted by quality. `weight` is the sum of their qualities."""

    mean: Vector
    weight: float

    def __add__(self, other: "Look") -> "Look":
        weight = self.weight + other.weight
        return Look(self.mean + (other.mean - self.mean) * (other.weight / weight), weight)


@dataclass(slots=True, eq=False)
class Part:
    key: str
    camera: str
    track: str
    start: float
    first_box: Box
    last: float
    box: Box
    open: bool = True
    """Its track is still running."""
    cut: bool = False
    """It began at a cut, so its start is an estimate."""
    next: str | None = None
    """The key of the part that was cut from its end."""
    folded: bool = False
    """It stands for several old parts."""
    identity: int | None = None
    pinned: bool = False
    """An operator put it where it is, so the matcher leaves it there."""
    apart_from: list[str] = field(default_factory=list)
    """The keys of parts that an operator said show someone else."""
    uniform: bool = False
    """Someone else was seen to have its look, so that look tells nobody apart."""
    told: bool = False
    """An event has named it before, or cut it, so any further word on it is a correction."""
    contested: bool = True
    """At its last review, at `reviewed_weight`, its identity was not beyond doubt."""
    reviewed_weight: float = 0.0
    taught: bool = False
    """The topology has learned from it."""
    velocity: tuple[float, float] = (0.0, 0.0)
    """Of the box's centre, in pictures per second."""
    shot_at: float = -math.inf
    """The time of the newest signature in `looks`."""
    crossed_at: float = -math.inf
    """When it came closest to another track, or was hidden, since `shot_at`. `crossing` is how close."""
    crossing: float = 0.0
    clear_s: float = 0.0
    """For how long it was seen, and apart from other tracks."""
    looks: dict[str, Look] = field(default_factory=dict)
    looks_from: float = math.inf
    """The time of the oldest signature in `looks`."""
    doubts: dict[str, Look] = field(default_factory=dict)
    """Its latest signatures, held apart for as long as they look like someone else."""
    doubted_from: float = math.inf
    doubted_at: float = -math.inf

    @property
    def end(self) -> float:
        return math.inf if self.open else self.last

    @property
    def weight(self) -> float:
        return sum(look.weight for look in self.looks.values())

    @property
    def oldest_signature(self) -> float:
        """When it was taken. Infinite if the part holds none."""
        return min(self.looks_from if self.looks else math.inf, self.doubted_from if self.doubts else math.inf)

    @property
    def solid(self) -> bool:
        """Whether it is surely a person of its own, and not a second track of a neighbour."""
        return self.clear_s >= max(1.0, min(0.3 * (self.last - self.start), 4))

    def is_beside(self, other: "Part") -> bool:
        return other.box[0] > self.box[2] or self.box[0] > other.box[2]

    def was_shot_with(self, other: "Part") -> bool:
        """Whether there is a time at which signatures vouch for both."""
        return max(self.looks_from, other.looks_from) <= min(self.shot_at, other.shot_at)

    def add(self, space: str, look: Look) -> None:
        self.looks[space] = self.looks[space] + look if space in self.looks else look

    def meets(self, other: "Part") -> bool:
        """Whether the two are, or may yet be, on one camera at one time."""
        return self.camera == other.camera and self.start <= other.end and other.start <= self.end
