"""A part is a stretch of one track that shows one person. Identities are sets of parts."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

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

    def __sub__(self, other: "Look") -> "Look":
        return self + Look(other.mean, -other.weight)


class Glimpse(NamedTuple):
    """One signature, and the time of the one before it. In between, the track `crossed` another then, or did not."""

    time: float
    look: Look
    after: float
    crossed: float | None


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
    twin: float = 0.0
    """If two people with its look were seen side by side, their resemblance. A link must beat that to count."""
    told: bool = False
    """An event has named it before, or cut it, so any further word on it is a correction."""
    taught: bool = False
    """The topology has learned from it."""
    looks: dict[str, Look] = field(default_factory=dict)
    looks_from: float = math.inf
    shot_at: float = -math.inf
    """The times of the oldest and the newest signature in `looks`."""
    # What follows serves only while the part is open, and is not stored.
    glimpses: dict[str, list[Glimpse]] = field(default_factory=dict)
    """Its latest signatures in one space, which a cut can still take out of `looks`. Its first is never among them."""
    closest: tuple[float, float | None] = (0.0, None)
    """Its largest overlap with another track since `shot_at`, and when that was."""

    @property
    def end(self) -> float:
        return math.inf if self.open else self.last

    @property
    def weight(self) -> float:
        return sum(look.weight for look in self.looks.values())

    def add(self, space: str, look: Look) -> None:
        self.looks[space] = self.looks[space] + look if space in self.looks else look

    def forget_looks(self) -> None:
        self.looks, self.glimpses, self.looks_from, self.shot_at = {}, {}, math.inf, -math.inf

    def pass_looks(self, to: "Part") -> None:
        """Give it the signatures that were taken after its start, as far as they can still be told apart."""
        if to.start <= self.looks_from:
            to.looks, to.glimpses, to.looks_from, to.shot_at = self.looks, self.glimpses, self.looks_from, self.shot_at
            self.forget_looks()
        for space, glimpses in self.glimpses.items():
            for time, look, after, _ in (each for each in reversed(glimpses) if each.time >= to.start):
                self.looks[space] -= look
                to.add(space, look)
                self.shot_at, to.looks_from, to.shot_at = after, time, max(to.shot_at, time)

    def meets(self, other: "Part") -> bool:
        """Whether the two are, or may yet be, on one camera at one time."""
        return self.camera == other.camera and self.start <= other.end and other.start <= self.end
