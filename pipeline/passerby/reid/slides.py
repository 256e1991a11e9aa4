"""Noticing that a track has slid onto another person."""

from collections.abc import Callable

from passerby.reid.gallery import Gallery
from passerby.reid.parts import INSTANT_S, Look, Part
from passerby.reid.ranking import Ranking, log_sum
from passerby.reid.space import Space

AGAINST_AFTER_CROSSING, AGAINST_WHEN_CLEAR = 2.5, 4.0
"""The log odds against a slide, before the signature is looked at."""
PLAINLY_SAME_AFTER_CROSSING, PLAINLY_SAME_WHEN_CLEAR = 9.0, 2.0
"""A signature that fits this well is not compared with anyone else."""
NEIGHBOUR, ANYONE, NOBODY = -1.0, -2.0, -3.0
"""The log shares of slides that end on one person in this view, one elsewhere, and someone unknown."""
DOUBT = -2.5


def time_of_slide(
    part: Part, space: Space, look: Look, time: float, gallery: Gallery, rank: Callable[[list[Part]], Ranking]
) -> float | None:
    """When it slid, if it now surely has. A look that may be someone else's waits in `part.doubts` for the next."""
    earlier, part.doubts = part.doubts.get(space.name), {}
    if part.pinned or space.name not in part.looks or (odds := _odds(part, space, look, gallery, rank)) < DOUBT:
        return None
    if earlier:
        look += earlier
        odds = _odds(part, space, look, gallery, rank) + 1
    else:
        part.doubted_from = time
    part.doubts, part.doubted_at = {space.name: look}, time
    if odds <= 0:
        return None
    crossed = part.crossing and part.shot_at < part.crossed_at <= part.doubted_from
    cut = max(part.crossed_at if crossed else (part.shot_at + part.doubted_from) / 2, part.shot_at + 2 * INSTANT_S)
    return cut if cut <= time else None


def _odds(part: Part, space: Space, look: Look, gallery: Gallery, rank: Callable[[list[Part]], Ranking]) -> float:
    person = gallery.person(part.identity)
    known, seen = space.portrait(person.parts if person else [part]), space.portrait_of([(part.camera, look)])
    assert known
    _, same = space.likeness(space.without(seen, [part.identity]), space.without(known, [part.identity]))
    # A poor crop is often unlike anyone, so it cannot cut a track alone.
    same = max(same, -1 - 3 * look.weight)
    if same > (PLAINLY_SAME_AFTER_CROSSING if part.crossing else PLAINLY_SAME_WHEN_CLEAR):
        return -same - AGAINST_WHEN_CLEAR
    probe = Part("", part.camera, part.track, part.last, part.box, part.last, part.box, looks={space.name: look})
    near = {other.identity for other in gallery.in_view[part.camera].values()}
    others = [
        # While the part is undecided, any candidate may be its own person.
        other.appearance
        + (NEIGHBOUR if other.identity in near else ANYONE)
        - (0 if person else max(space.likeness(known, other.portrait)[1], 0))
        for other in rank([probe]).candidates
        if other.portrait and other.identity != part.identity
    ]
    return log_sum([NOBODY, *others]) - same - (AGAINST_AFTER_CROSSING if part.crossing else AGAINST_WHEN_CLEAR)
