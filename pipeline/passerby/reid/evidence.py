"""Whether two groups of parts are one person. Evidence is in natural logs of odds, so it adds up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from passerby.reid.conflicts import Conflict
from passerby.reid.likeness import Portrait
from passerby.reid.parts import Part
from passerby.reid.space import Space
from passerby.reid.topology import Topology

CONTINUITY_S = 6.0
"""For how long the place where a track ended says something about the next."""
TRIM_COST = 1.5
JUST_BROKEN, AFTER_SLIDE, SAME_TRACK = 1.7, 1.5, 2.5


@dataclass(frozen=True, slots=True)
class Evidence:
    """For `identity`, against a stranger."""

    identity: int
    cosine: float | None
    appearance: float
    travel: float
    continuity: float
    conflict: Conflict
    portrait: Portrait | None
    source: str
    gap_s: float

    @property
    def veto(self) -> str | None:
        return self.conflict.veto

    @property
    def total(self) -> float:
        if self.veto:
            return -math.inf
        return (
            self.appearance
            + self.travel
            + self.continuity
            - TRIM_COST * (len(self.conflict.trims) + 2 * len(self.conflict.evictions))
        )

    @property
    def distance(self) -> float | None:
        """Between unit vectors, so from 0 to 2."""
        return None if self.cosine is None else round(math.sqrt(max(2 - 2 * self.cosine, 0)), 4)


@dataclass(frozen=True, slots=True)
class Query:
    """Parts that want an identity. Each portrait comes with its space and its commonness there.

    `newcomer_rate` is how often strangers turn up where these parts did.
    """

    parts: Sequence[Part]
    portraits: Sequence[tuple[Space, Portrait, float]]
    newcomer_rate: float


def weigh(query: Query, identity: int, parts: Sequence[Part], topology: Topology, clash: Conflict) -> Evidence:
    cosine, appearance, surest, theirs = None, 0.0, 0.0, None
    for space, portrait, commonness in query.portraits:
        if (other := space.portrait(parts)) and (sureness := portrait.reliability * other.reliability) > surest:
            both = identity, query.parts[0].identity
            cosine, appearance = space.likeness(space.without(portrait, both), space.without(other, both), commonness)
            surest, theirs = sureness, other
    earlier, later = sorted((query.parts, parts), key=lambda group: group[0].start)
    arrival = later[0]
    source = predecessor(arrival, earlier) or earlier[0]
    gap_s = gap_between(source, arrival)
    if theirs:
        travel = math.log(topology.rate(source.camera, arrival.camera, gap_s) / query.newcomer_rate)
        # A track mostly slides onto someone who is about already.
        travel += AFTER_SLIDE * (arrival.cut and gap_s < 2)
    else:
        # With no looks to compare, only a track that has just broken off is a candidate at all.
        travel = JUST_BROKEN if source.camera == arrival.camera and gap_s < 2 and not arrival.cut else 0.0
    continuity = 0.0 if clash.veto else _continuity(query.parts, parts)
    return Evidence(identity, cosine, appearance, travel, continuity, clash, theirs, source.camera, gap_s)


def predecessor(part: Part, parts: Sequence[Part]) -> Part | None:
    """Where the person last was when this part began. Late data makes that differ from the part that came in last."""
    before = [other for other in parts if other is not part and other.start <= part.start]
    return max(before, key=lambda other: (other.last, other.start), default=None)


def gap_between(earlier: Part, later: Part) -> float:
    """Below zero, it is the time for which both were in view."""
    return later.start - min(earlier.last, later.last)


def _continuity(ours: Sequence[Part], theirs: Sequence[Part]) -> float:
    found = [
        carries_on(*((a, b) if a.start < b.start else (b, a)))
        for a in ours
        for b in theirs
        if a.camera == b.camera
        and max(a.start, b.start) - min(a.last, b.last) < CONTINUITY_S
        # Where a cut fell, the box is not known.
        and not (b.cut or a.next if a.start < b.start else a.cut or b.next)
    ]
    # The tracker took the two sides of a cut for one person, and it is usually right.
    cuts = sum(a.next == b.key or b.next == a.key for a in ours for b in theirs)
    return max(found, default=0.0) + SAME_TRACK * min(cuts, 3)


def carries_on(ended: Part, begun: Part) -> float:
    """How much likelier it is that a track begins just there if it continues the one that ended."""
    gap_s = max(begun.start - ended.last, 0)
    (left, top, right, bottom), (left2, top2, right2, bottom2) = ended.box, begun.first_box
    width, height = max(right - left, right2 - left2, 1e-3), max(bottom - top, bottom2 - top2, 1e-3)
    coasted_s = 2 * -math.expm1(-gap_s / 2)
    dx = (left2 + right2 - left - right) / 2 - ended.velocity[0] * coasted_s
    dy = (top2 + bottom2 - top - bottom) / 2 - ended.velocity[1] * coasted_s
    spread_x, spread_y = width * (0.5 + 0.7 * gap_s), height * (0.12 + 0.1 * gap_s)
    growth = math.log(max(bottom2 - top2, 1e-3) / max(bottom - top, 1e-3)) / (0.2 + 0.05 * gap_s)
    misfit = (dx / spread_x) ** 2 + (dy / spread_y) ** 2 + growth**2
    # Tracks begin in a small share of the picture: at its doors and edges, and behind the same few obstacles.
    sharpness = min(max(0.3 / (2 * math.pi * spread_x * spread_y), 3), 60)
    share = 0.9 * math.exp(-gap_s / CONTINUITY_S)
    return math.log(share * sharpness * math.exp(-misfit / 2) + 1 - share)
