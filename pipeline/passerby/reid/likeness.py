"""How alike two portraits are, and what that says about their being one person.

The cosines of one person's portraits, and those of strangers, are both taken to have logistic tails.
"""

import math
from dataclasses import dataclass, replace

from passerby.reid.parts import GREY, Vector

NETWORK = "network"
"""Recipes that hold an embedding start with this."""
CAMERA_NOISE, TRACK_NOISE, SHOT_NOISE = 0.15, 0.1, 0.5
"""How far a mean signature strays from the person's own, as variances beside the person's."""
SAME_TAIL = 0.085
"""The scale of one person's lower tail, at a usual cosine of 0. It narrows as that rises."""
OTHER_VIEW = 0.6
"""Of the likeness that strangers have on one camera, this share is left between two."""
NEAR_TWINS, FLATTEN = 4.0, 0.4
"""About one pair in e^4 dresses much alike, so from that rarity on, more likeness says less."""
BELOW_ZERO = 1.0
"""Strangers' cosines centre a little below zero, which makes any likeness this much rarer."""
GREY_TAIL = 1.5
"""Without colour, strangers look this much more alike."""


@dataclass(frozen=True, slots=True)
class Prior:
    """What is assumed of a kind of signature."""

    tail: float
    """The scale of the upper tail of strangers' cosines."""
    centring: float
    """A camera's mean is shrunk as if this many more people had shown none: how people vary, over what they share."""
    steadiness: float
    """What a site starts from. A weak signature starts high, or chance likenesses would pass for links."""

    @classmethod
    def of(cls, space: str) -> "Prior":
        prior = NETWORK_PRIOR if space.startswith(NETWORK) else BROWNIAN_PRIOR
        if space.endswith(GREY):
            return replace(prior, tail=GREY_TAIL * prior.tail, centring=prior.centring / 2)
        return prior


NETWORK_PRIOR = Prior(tail=0.07, centring=2.5, steadiness=0.5)
BROWNIAN_PRIOR = Prior(tail=0.21, centring=0.6, steadiness=0.9)


@dataclass(frozen=True, slots=True)
class Portrait:
    """Some parts as one signature: `mean` as it was seen, and `vector` less the cameras' means, of unit length."""

    mean: Vector
    vector: Vector
    reliability: float
    """The share of it that is the person, and not noise."""
    cameras: dict[str, float]
    """The share that each camera has in it."""
    leftover: float
    """The cosine that strangers have only because their cameras' means are not yet well known."""


def compare(a: Portrait, b: Portrait) -> tuple[float, float]:
    """Their cosine, and how far they come from the same cameras, from 0 to 1."""
    shared = sum(share * b.cameras.get(camera, 0) for camera, share in a.cameras.items())
    leftover = math.sqrt(a.leftover * b.leftover) * (OTHER_VIEW + (1 - OTHER_VIEW) * shared)
    cosine = max((float(a.vector @ b.vector) - leftover) / (1 - leftover), -1)
    return cosine, shared


def log_ratio(cosine: float, usual: float, tail: float) -> float:
    """The log of how much more often one person looks so alike than two do. It never falls as the cosine rises."""
    spread = SAME_TAIL * math.sqrt(max(1 - usual, SAME_TAIL))
    strange = max(cosine, 0) / tail
    rarity = strange + 2 * log_sum(0, -strange) - FLATTEN * max(strange - NEAR_TWINS, 0)
    return rarity - log_sum(0, (usual - cosine) / spread) + math.log(tail / spread) + BELOW_ZERO


def log_sum(*logs: float) -> float:
    top = max(logs, default=-math.inf)
    return top + math.log(sum([math.exp(value - top) for value in logs])) if top > -math.inf else top
