"""What it means for a match that other people look the same."""

import math
from collections.abc import Iterable, Iterator, Mapping

from passerby.reid.evidence import Evidence
from passerby.reid.likeness import resemblance
from passerby.reid.parts import Part
from passerby.reid.space import Space

TWINS_IN_ONE_VIEW, TWINS = 1.0, 0.9
"""The resemblance from which two people cannot be told apart."""
TWIN_WEIGHT = 1.2
UNSEEN_TWIN, TWO_NUMBERS = -4.0, -2.0
"""The log odds that someone has a look-alike whom we have not met, and that two identities are one person."""


def threat(rival: Evidence, chosen: Evidence) -> float:
    """A rival's evidence, as it counts against the chosen. Which of two look-alikes looks nearer is mostly chance.

    A rival who is ruled out still counts for a little, because a look that two people have may be a third's too.
    """
    appearance = rival.appearance
    if 0 < appearance < chosen.appearance:
        telling = min(max(3 * (1 - resemblance(rival.portrait, chosen.portrait)), 0.1), 1)
        appearance = chosen.appearance - telling * (chosen.appearance - appearance)
    return appearance + (chosen.travel + UNSEEN_TWIN if rival.veto else rival.total - rival.appearance)


def sameness(a: Evidence, b: Evidence, spaces: Mapping[str, Space]) -> float:
    """The log odds, by looks alone, that two candidates who both fit are one person."""
    if (
        a.veto
        or min(a.appearance, b.appearance) < 0
        or not (a.portrait and b.portrait and a.portrait.space == b.portrait.space)
    ):
        return -math.inf
    return spaces[a.portrait.space].likeness(a.portrait, b.portrait)[1] + TWO_NUMBERS


def neighbours(part: Part, in_view: Iterable[Part], space: Space) -> Iterator[tuple[Part, Part]]:
    """The part with whoever looks most like it among those who stand clear of it in its view."""
    if own := part.looks.get(space.name):
        others = [
            other
            for other in in_view
            if space.name in other.looks and part.is_beside(other) and part.was_shot_with(other)
        ]
        if others:
            yield part, max(others, key=lambda other: float(own.mean @ other.looks[space.name].mean))


def are_twins(a: Part, b: Part, space: Space) -> bool:
    """For two parts that are surely two people, unless one has slid onto the other's person."""
    vouched = all(part.weight >= TWIN_WEIGHT and part.solid and not part.cut and not part.doubts for part in (a, b))
    least = TWINS_IN_ONE_VIEW if a.camera == b.camera else TWINS
    return vouched and resemblance(space.portrait([a]), space.portrait([b])) > least
