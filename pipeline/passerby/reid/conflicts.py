"""Why two groups of parts cannot be one person as they stand."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from passerby.reid.parts import INSTANT_S, Part
from passerby.reid.topology import Topology

TRIM = 2.5
"""The log odds against a track's having left its person since its last signature."""
TOGETHER = 3.0
"""The same against two tracks on one person, for each unit of the lesser one's weight."""


class Conflict(NamedTuple):
    """Without a `veto`, the groups can join once each of the `trims` has been cut at its time.

    `cost` is the log odds against their being one person all the same, and `holders` are their parts that meet ours.
    """

    veto: str | None = None
    cost: float = 0.0
    trims: tuple[tuple[Part, float], ...] = ()
    holders: tuple[Part, ...] = ()


def conflict(
    ours: Sequence[Part], theirs: Sequence[Part], topology: Topology, can_cut: Callable[[Part], bool]
) -> Conflict:
    veto, cost, trims, holders = None, 0.0, [], []
    for a in ours:
        for b in theirs:
            if a.key in b.apart_from or b.key in a.apart_from:
                return Conflict("operator", math.inf)
            if topology.forbids(a.camera, b.camera, max(a.start, b.start) - min(a.last, b.last)):
                return Conflict("travel", math.inf)
            if a.meets(b):
                earlier, later = (a, b) if a.start < b.start else (b, a)
                holders.append(b)
                if max(earlier.shot_at, earlier.start) + INSTANT_S >= later.start:
                    veto, cost = "together", cost + TRIM + TOGETHER * min(a.weight, b.weight)
                elif later.start <= earlier.last <= later.end and can_cut(earlier):
                    trims.append((earlier, later.start))
                    cost += TRIM
                else:
                    # A track that is out of sight will soon either end or be seen again.
                    veto, cost = "together", cost + TRIM
    return Conflict(veto, cost, tuple(trims), tuple(dict.fromkeys(holders)))
