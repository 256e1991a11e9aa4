"""Noticing that a track has slid onto another person."""

import math
from collections.abc import Callable
from functools import reduce
from operator import add

from passerby.reid.likeness import log_sum
from passerby.reid.parts import INSTANT_S, Part, Vector
from passerby.reid.ranking import Ranking
from passerby.reid.space import Space

AGAINST_AFTER_CROSSING, AGAINST_WHEN_CLEAR = 3.5, 5.0
"""The log odds against a slide between two signatures, before they are looked at."""
PLAINLY_SAME = 6.0
"""With these log odds against a slide, nobody else is weighed."""
LEAST_WEIGHT = 0.5
"""A poor crop is often unlike anyone, so it cannot cut a track alone."""
UNCHANGED = 0.7
"""Above this cosine, as seen, there was no slide. Where all dress alike, a camera's mean leaves nothing to compare."""
NOBODY, SOMEONE = -3.0, -1.5
"""The log shares of slides that end on someone unknown, and on any one known person."""


def time_of_slide(
    part: Part, siblings: list[Part], space: Space, rank: Callable[[list[Part]], Ranking]
) -> float | None:
    """When it slid, if its latest signatures say that it has. `siblings` are the other parts of its identity."""
    glimpses = part.glimpses[space.name]
    elsewhere = [(each.camera, each.looks[space.name]) for each in siblings if space.name in each.looks]
    cuts = []
    for at, glimpse in enumerate(glimpses):
        since = reduce(add, (each.look for each in glimpses[at:]))
        known = space.portrait_of([*elsewhere, (part.camera, part.looks[space.name] - since)])
        if since.weight < LEAST_WEIGHT or _cosine(since.mean, known.mean) > UNCHANGED:
            continue
        same = space.likeness(space.portrait_of([(part.camera, since)]), known, [part.identity]).odds
        same += AGAINST_WHEN_CLEAR if glimpse.crossed is None else AGAINST_AFTER_CROSSING
        if same < PLAINLY_SAME:
            cuts.append((same, glimpse, since, known))
    if not cuts:
        return None
    same, (latest, _, earliest, crossed), since, known = min(cuts, key=lambda cut: cut[0])
    probe = Part("", part.camera, part.track, part.last, part.box, part.last, part.box, looks={space.name: since})
    # Anyone who looks like the track's beginning too may be its own person.
    others = [
        one.appearance + SOMEONE - max(space.likeness(known, theirs, [one.identity, part.identity]).odds, 0)
        for one in rank([probe]).candidates
        if one.identity != part.identity and (theirs := space.portrait(one.parts))
    ]
    time = max((earliest + latest) / 2 if crossed is None else crossed, max(earliest, part.start) + 2 * INSTANT_S)
    return time if log_sum(NOBODY, *others) > same and time <= latest else None


def _cosine(a: Vector, b: Vector) -> float:
    return float(a @ b) / max(math.sqrt((a @ a) * (b @ b)), 1e-12)
