"""Why two groups of parts cannot be one person, and the trims that would let them be.

A part is only vouched for between its first and last signatures. Where two parts meet outside of that, and one of
them had cause to slide, the overlap can be cut off.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from passerby.reid.parts import INSTANT_S, Part
from passerby.reid.topology import Topology

LOOSE_END_S = 2.0
MOST_TRIMS = 4
MINOR = 0.25
"""A part with less than this share of its group's weight cannot keep two groups apart by a doubtful overlap."""


class Trim(NamedTuple):
    """`earlier` should stop before `time`, and `later` should start no sooner."""

    earlier: Part
    later: Part
    time: float


class Conflict(NamedTuple):
    """Without a `veto`, the groups can join after these trims, once the `evictions` have left them."""

    veto: str | None = None
    trims: tuple[Trim, ...] = ()
    evictions: tuple[Part, ...] = ()
    witnesses: tuple[Part, Part] | None = None
    """Two parts, one from each side, that are surely two people."""


def conflict(
    ours: Sequence[Part], theirs: Sequence[Part], topology: Topology, can_cut: Callable[[Part], bool]
) -> Conflict:
    trims, evictions, veto = [], list[Part](), None
    for a in ours:
        for b in theirs:
            if a.camera != b.camera:
                if topology.forbids(a.camera, b.camera, max(a.start, b.start) - min(a.last, b.last)):
                    return Conflict("travel", witnesses=(a, b))
            elif a.meets(b):
                trim = _trim(*sorted((a, b), key=lambda part: part.looks_from))
                weaker, group = min((a, ours), (b, theirs), key=lambda pair: pair[0].clear_s)
                if trim and can_cut(a) and can_cut(b):
                    trims.append(trim)
                elif a.solid and b.solid and a.was_shot_with(b):
                    return Conflict("together", witnesses=(a, b))
                elif can_cut(weaker) and weaker.weight < MINOR * sum(p.weight for p in group):
                    evictions += [] if weaker in evictions else [weaker]
                else:
                    veto = "together"
    if veto or len(trims) + len(evictions) > MOST_TRIMS:
        return Conflict("together")
    for one, other in ((ours, theirs), (theirs, ours)):
        keys = {key for part in one for key in part.apart_from}
        if keys and any(part.key in keys for part in other):
            return Conflict("operator")
    return Conflict(None, tuple(trims), tuple(evictions))


def _trim(earlier: Part, later: Part) -> Trim | None:
    if not (earlier.looks and later.looks and max(earlier.shot_at, earlier.start) + 2 * INSTANT_S < later.looks_from):
        return None
    time = max(later.start, max(earlier.shot_at, earlier.start) + 2 * INSTANT_S)
    if later.cut and earlier.end + INSTANT_S <= later.looks_from:
        return Trim(earlier, later, earlier.last + INSTANT_S)
    shaky = earlier.crossing > 0 or earlier.end - time < LOOSE_END_S
    return Trim(earlier, later, time) if shaky and (later.cut or time == later.start) else None
