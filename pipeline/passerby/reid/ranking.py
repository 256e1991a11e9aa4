"""Who some parts might be: a shortlist from the index, weighed in full."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from passerby.reid.conflicts import conflict
from passerby.reid.evidence import Evidence, Query, weigh
from passerby.reid.gallery import Gallery
from passerby.reid.likeness import log_sum
from passerby.reid.parts import Part
from passerby.reid.topology import Topology

SHORTLIST = 5
FAR_BEHIND = 7.0
"""A candidate whose rough evidence is this far behind the leader's is not weighed."""
WEARERS = 1.5
"""The log of how many may share a look that two are known to."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """`candidates` come best first. `own` is the rest of the parts' present identity, and is among them."""

    query: Query
    candidates: list[Evidence]
    own: Evidence | None

    @property
    def best(self) -> Evidence | None:
        return self.candidates[0] if self.candidates else None

    @property
    def known(self) -> float:
        """The log odds that it is any of them, against a stranger."""
        return log_sum(*(one.total for one in self.candidates))

    def runner_up(self, chosen: Evidence | None) -> Evidence | None:
        return next((other for other in self.candidates if other is not chosen), None)

    def margin(self, chosen: Evidence) -> float:
        """Its log odds against a stranger and all the others together."""
        rivals = (one.total for one in self.candidates if one is not chosen and not one.veto)
        return chosen.total - log_sum(self.discount(chosen), *rivals)

    def discount(self, chosen: Evidence) -> float:
        """How much of its evidence is lost if the stranger may be one more of those who are known to share the look."""
        twin = max(part.twin for part in (*self.query.parts, *chosen.parts))
        if not (twin and (likeness := chosen.likeness)):
            return 0.0
        wearers = (one for one in self.candidates if one is not chosen and any(part.twin for part in one.parts))
        # Two who looked alike in one view may be plain to tell apart in this one.
        level = max((one.likeness.resemblance for one in wearers if one.likeness), default=twin)
        among_twins = (likeness.resemblance - level) * likeness.best_case / likeness.space.prior.tail - WEARERS
        # People in one uniform tend to come together, so a likely trip does not tell them apart either.
        return max(likeness.odds + max(chosen.travel, 0) - among_twins, 0)


def rank(parts: Sequence[Part], gallery: Gallery, topology: Topology) -> Ranking:
    arrival, identity = parts[0], parts[0].identity
    shortlist = dict.fromkeys([] if identity is None else [identity])
    portraits, returning = [], 0.0
    for space in gallery.spaces.values():
        if (portrait := space.portrait(parts)) is None:
            continue
        identities, cameras, lasts = space.rows()
        # Someone seen since the arrival may have been anywhere at the time.
        rates = topology.rates(cameras, arrival.camera, np.maximum(arrival.start - lasts, 0))
        cosines = space.cosines(portrait)
        # Nor can it be anyone who was in that view before it.
        there = (other for other in gallery.in_view.get(arrival.camera, {}).values() if other.start <= arrival.start)
        busy = [row for other in there if (row := space.row_of(other.identity)) is not None]
        returning = max(returning, float(rates.sum() - rates[busy].sum()))
        portraits.append((space, portrait))
        scores = cosines / space.prior.tail + np.log(rates.astype(np.float32))
        shortlist |= dict.fromkeys(_leaders(scores, identities, identity))
    query = Query(parts, portraits, topology.newcomer_rate(arrival.camera, returning))
    candidates = []
    for candidate in shortlist:
        person = gallery.live.get(candidate)
        if person and (theirs := [part for part in person.parts if part not in parts]):
            clash = conflict(parts, theirs, topology, gallery.is_changeable)
            candidates.append(weigh(query, candidate, theirs, topology, clash))
    candidates.sort(key=lambda evidence: (-evidence.total, -evidence.appearance, evidence.identity))
    own = next((evidence for evidence in candidates if evidence.identity == identity), None)
    return Ranking(query, candidates, own)


def _leaders(scores: NDArray[np.float32], identities: NDArray[np.int64], own: int | None) -> list[int]:
    rows = np.argpartition(-scores, SHORTLIST)[: SHORTLIST + 1] if len(scores) > SHORTLIST else range(len(scores))
    ranked = sorted(
        ((float(scores[row]), int(identities[row])) for row in rows if identities[row] != own), reverse=True
    )
    return [one for place, (score, one) in enumerate(ranked) if place < 2 or score > ranked[0][0] - FAR_BEHIND]
