"""Whether two groups of parts are one person. Evidence is in natural logs of odds, so it adds up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from passerby.reid.conflicts import Conflict
from passerby.reid.likeness import Portrait
from passerby.reid.parts import Part
from passerby.reid.space import Likeness, Space
from passerby.reid.topology import Topology

SAME_TRACK = 2.5
"""The tracker took the two sides of a cut for one person, and it is usually right."""
UNREPORTED_S = 0.5
"""How far an open track may be ahead of its last report."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """For `identity`, whose other `parts` these are, against a stranger."""

    identity: int
    parts: Sequence[Part]
    likeness: Likeness | None
    travel: float
    continuity: float
    conflict: Conflict

    @property
    def veto(self) -> str | None:
        return self.conflict.veto

    @property
    def appearance(self) -> float:
        return self.likeness.odds if self.likeness else 0.0

    @property
    def total(self) -> float:
        return self.appearance + self.travel + self.continuity - self.conflict.cost

    @property
    def distance(self) -> float | None:
        """Between unit vectors, so from 0 to 2."""
        return round(math.sqrt(max(2 - 2 * self.likeness.cosine, 0)), 4) if self.likeness else None


@dataclass(frozen=True, slots=True)
class Query:
    """Parts that want an identity. `newcomer_rate` is how often strangers turn up where they did."""

    parts: Sequence[Part]
    portraits: Sequence[tuple[Space, Portrait]]
    newcomer_rate: float


def weigh(query: Query, identity: int, parts: Sequence[Part], topology: Topology, clash: Conflict) -> Evidence:
    ours, both = query.parts, (identity, query.parts[0].identity)
    found = [space.likeness(own, other, both) for space, own in query.portraits if (other := space.portrait(parts))]
    likeness, travel = max(found, key=lambda each: each.best_case, default=None), 0.0
    if likeness:
        rates = (topology.rate(a.camera, b.camera, gap_between(a, b)) for a, b in _trips(ours, parts))
        travel = math.log(max(rates) / query.newcomer_rate)
    is_cut = any(a.next == b.key or b.next == a.key for a in ours if a.next or a.cut for b in parts)
    continuity = SAME_TRACK * is_cut + topology.floors.odds(parts, ours)
    return Evidence(identity, parts, likeness, travel, continuity, clash)


def predecessor(part: Part, parts: Sequence[Part]) -> Part | None:
    """Where the person last was when this part began. Late data makes that differ from the part that came in last."""
    before = [other for other in parts if other is not part and other.start <= part.start]
    return max(before, key=lambda other: (other.last, other.start), default=None)


def gap_between(earlier: Part, later: Part) -> float:
    """Below zero, it is the time for which both were in view."""
    return later.start - min(earlier.last + UNREPORTED_S * earlier.open, later.last)


def _trips(ours: Sequence[Part], theirs: Sequence[Part]) -> list[tuple[Part, Part]]:
    """The trip that the person would have made from their parts to ours, and the one back, as far as there is one."""
    first = ours[0]
    before, after = predecessor(first, theirs), next((part for part in theirs if part.start > first.start), None)
    trips = [(before, first)] if before else []
    return [*trips, (predecessor(after, ours) or first, after)] if after else trips
