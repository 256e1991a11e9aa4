"""What it means for a match that other people look the same."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence

from passerby.reid.conflicts import Conflict
from passerby.reid.evidence import Evidence, Query
from passerby.reid.likeness import resemblance
from passerby.reid.parts import Part

TWINS = 0.9
"""The resemblance from which two people cannot be told apart."""
TWIN_WEIGHT = 1.2
UNSEEN_TWIN = math.log(0.2)


def threat(rival: Evidence, chosen: Evidence) -> float:
    """A rival's evidence, as it counts against the chosen. Which of two look-alikes looks nearer is mostly chance.

    A rival who is ruled out still counts for a little, because a look that two people have may be a third's too.
    """
    appearance = rival.appearance
    if 0 < appearance < chosen.appearance:
        telling = min(max(3 * (1 - resemblance(rival.portrait, chosen.portrait)), 0.1), 1)
        appearance = chosen.appearance - telling * (chosen.appearance - appearance)
    return appearance + (chosen.travel + UNSEEN_TWIN if rival.veto else rival.total - rival.appearance)


def uniformed(
    query: Query,
    candidates: Sequence[Evidence],
    parts_of: Mapping[int, Sequence[Part]],
    clash: Callable[[Sequence[Part], Sequence[Part]], Conflict],
) -> list[Evidence]:
    """The candidates who have the query's look, if two people who have it are known to be different. Otherwise none."""
    alike = [one for one in candidates if one.appearance > 0]
    clashes = itertools.chain(
        (one.conflict for one in alike for _, ours, _ in query.portraits if resemblance(one.portrait, ours) > TWINS),
        (
            clash(parts_of[a.identity], parts_of[b.identity])
            for a, b in itertools.combinations(alike, 2)
            if resemblance(a.portrait, b.portrait) > TWINS
        ),
    )
    # The two who were seen together must look alike themselves, or one of them is merely in the wrong identity.
    for a, b in (one.witnesses for one in clashes if one.witnesses):
        for space, _, _ in query.portraits:
            if min(a.weight, b.weight) >= TWIN_WEIGHT and resemblance(space.portrait([a]), space.portrait([b])) > TWINS:
                return alike
    return []
