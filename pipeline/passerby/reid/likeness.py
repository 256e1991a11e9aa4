"""How alike two portraits are, and what that says about their being one person.

Cosines are compared as Fisher's z, on which both one person's and strangers' have tails close to logistic ones.
"""

import math
from dataclasses import dataclass

from passerby.reid.parts import GREY, Vector

NETWORK = "network"
"""Recipes that hold an embedding start with this."""
# How far a mean signature strays from the person's own, as variances beside the person's: by camera, track and shot.
CAMERA_NOISE, TRACK_NOISE, SHOT_NOISE = 0.2, 0.15, 0.5
STEADY = 0.85
"""The cosine of two perfect portraits of one person, whose front and back differ."""
SAME_TAIL = 0.11
SAME_VIEW = 0.2
"""How much more alike strangers look on one camera than on two."""
NEAR_TWINS, FLATTEN = 7.0, 0.3
"""About one pair in e^7 dresses nearly alike, so from that rarity on, more likeness says less."""
STRANGERS_PRIOR, STRANGERS_MEMORY = 12.0, 1000.0


@dataclass(frozen=True, slots=True)
class Temper:
    """What is assumed of a kind of signature before the site has shown anything."""

    spread: float
    tail: float
    """The standard deviation of strangers' z, and the scale of its upper tail."""
    centring: float
    """A camera's mean is shrunk as if this many more people had shown none: how people vary, over what they share."""

    @classmethod
    def of(cls, space: str) -> "Temper":
        spread, tail, centring = (0.13, 0.065, 6.0) if space.startswith(NETWORK) else (0.2, 0.085, 0.6)
        return cls(1.5 * spread, 1.25 * tail, centring / 2) if space.endswith(GREY) else cls(spread, tail, centring)


@dataclass(frozen=True, slots=True)
class Portrait:
    """Some parts as one signature: `mean` as it was seen, and `vector` less the cameras' means, of unit length."""

    space: str
    mean: Vector
    vector: Vector
    reliability: float
    """The share of it that is the person, and not noise."""
    cameras: dict[str, float]
    """The share that each camera has in it."""
    leftover: float
    """The cosine that strangers have only because their cameras' means are not yet well known."""

    def cosine(self, other: "Portrait") -> float:
        leftover = math.sqrt(self.leftover * other.leftover)
        return max((float(self.vector @ other.vector) - leftover) / (1 - leftover), -1)

    def shared(self, other: "Portrait") -> float:
        """From 0 to 1, how far the two come from the same cameras."""
        return sum(share * other.cameras.get(camera, 0) for camera, share in self.cameras.items())

    def expected(self, other: "Portrait") -> float:
        """The usual cosine of two such portraits of one person."""
        return STEADY * (1 + CAMERA_NOISE * self.shared(other)) * math.sqrt(self.reliability * other.reliability)


@dataclass(slots=True)
class Strangers:
    """Running moments of the z of people who are surely different."""

    mean: float
    square: float
    count: float = STRANGERS_PRIOR

    @property
    def upper_decile(self) -> float:
        return self.mean + 1.28 * math.sqrt(max(self.square - self.mean**2, 0))

    def observe(self, cosine: float) -> None:
        # A team in uniform says little about everyone else.
        z = min(fisher(cosine), self.upper_decile + 0.2)
        self.count = min(self.count + 1, STRANGERS_MEMORY)
        self.mean += (z - self.mean) / self.count
        self.square += (z * z - self.square) / self.count


def fisher(cosine: float) -> float:
    return math.atanh(min(max(cosine, -0.99), 0.99))


def log_ratio(a: Portrait, b: Portrait, cosine: float, upper_decile: float, tail: float) -> float:
    """The log of how much more often one person looks so alike than two do. It always rises with the cosine."""
    z = fisher(cosine)
    rarity = _softplus((z - upper_decile - SAME_VIEW * a.shared(b)) / tail + math.log(9))
    rarity -= FLATTEN * max(rarity - NEAR_TWINS, 0)
    shortfall = _softplus((fisher(a.expected(b)) - z) / SAME_TAIL)
    return rarity - shortfall + math.log(tail / SAME_TAIL)


def resemblance(a: Portrait | None, b: Portrait | None) -> float:
    """Near 1 when the two are as alike as one person's portraits usually are."""
    return a.cosine(b) / a.expected(b) if a and b and a.space == b.space else 0.0


def _softplus(x: float) -> float:
    return max(x, 0) + math.log1p(math.exp(-abs(x)))
