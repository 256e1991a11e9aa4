"""Noticing that two people share a look, as those in one uniform do."""

from collections.abc import Iterable

import numpy as np

from passerby.boxes import overlaps
from passerby.reid.parts import Part
from passerby.reid.space import Space

TWINS, LEAST_COSINE = 0.8, 0.55
"""Two people are look-alikes from this resemblance. Few shots inflate that, so the cosine has a floor too."""
LEAST_WEIGHT, APART = 1.5, 0.3
"""Two parts are surely two people when each has this weight, and their boxes overlap by less than this."""


def lookalike_of(part: Part, in_view: Iterable[Part], space: Space) -> tuple[Part, float] | None:
    """Whoever stands apart from it in its view with nearly its look, and their resemblance."""
    own = part.looks[space.name]
    others = [
        (float(own.mean @ look.mean), other)
        for other in in_view
        if other is not part and (look := other.looks.get(space.name)) and min(own.weight, look.weight) >= LEAST_WEIGHT
        if other.shot_at >= part.looks_from
    ]
    if not others:
        return None
    _, other = max(others, key=lambda pair: pair[0])
    ours, theirs = (space.portrait_of([(part.camera, each.looks[space.name])]) for each in (part, other))
    likeness = space.likeness(ours, theirs, [part.identity, other.identity])
    is_twin = likeness.resemblance > TWINS and likeness.cosine > LEAST_COSINE
    if is_twin and overlaps(np.array([part.box]), np.array([other.box])).item() < APART:
        return other, likeness.resemblance
    return None
