"""Who some parts might be: a shortlist from the index, weighed in full."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from passerby.reid.evidence import Evidence, Query, weigh
from passerby.reid.gallery import Gallery
from passerby.reid.parts import Part
from passerby.reid.topology import Topology, flat_rate

SHORTLIST = 5
FAR_BEHIND = 9.0
TWIN_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Ranking:
    """`candidates` come best first. `own` is the rest of the parts' present identity, and is among them."""

    query: Query
    candidates: list[Evidence]
    own: Evidence | None
    flat_total: float

    @property
    def best(self) -> Evidence | None:
        return self.candidates[0] if self.candidates and not self.candidates[0].veto else None

    def runner_up(self, chosen: Evidence | None) -> Evidence | None:
        return next((other for other in self.candidates if other is not chosen), None)

    def stranger(self) -> float:
        """The evidence for someone not yet known. A look that a person who is ruled out also has may be a uniform."""
        twins = [other.appearance + math.log(TWIN_SHARE) for other in self.candidates if other.veto]
        return log_sum([0.0, *twins])

    def margin(self, chosen: Evidence) -> float:
        """The odds of one candidate against everything else together."""
        rivals = [other.total for other in self.candidates if other is not chosen]
        return chosen.total - log_sum([self.stranger(), *rivals])


def log_sum(logs: Sequence[float]) -> float:
    top = max(logs)
    return top + math.log(sum(math.exp(value - top) for value in logs))


def rank(parts: Sequence[Part], nearby: Iterable[int], gallery: Gallery, topology: Topology) -> Ranking:
    """`nearby` names identities to weigh whatever they look like."""
    portraits = [(space, portrait) for space in gallery.spaces.values() if (portrait := space.portrait(parts))]
    arrival, identity = parts[0], parts[0].identity
    shortlist = dict.fromkeys([*nearby, *([] if identity is None else [identity])])
    returning, flat_total = 0.0, float(flat_rate(0))
    for space in [space for space, _ in portraits] or gallery.spaces.values():
        identities, cameras, lasts = space.rows()
        # Someone seen since the arrival may have been anywhere at the time.
        gaps_s = np.maximum(arrival.start - lasts, 0)
        rates = topology.rates(cameras, arrival.camera, gaps_s)
        returning = max(returning, float(rates.sum()))
        flat_total = max(flat_total, float(flat_rate(gaps_s).sum()))
        for portrait in (portrait for own, portrait in portraits if own is space and len(space)):
            scores = space.cosines(portrait) / space.strangers.scale + np.log(rates.astype(np.float32))
            rows = np.argpartition(-scores, SHORTLIST)[: SHORTLIST + 1] if len(space) > SHORTLIST else range(len(space))
            others = sorted((scores[row], int(identities[row])) for row in rows if identities[row] != identity)[::-1]
            shortlist |= {
                other: None
                for rank, (score, other) in enumerate(others)
                if rank < 2 or score > others[0][0] - FAR_BEHIND
            }
    query = Query(parts, portraits, topology.newcomer_rate(arrival.camera, returning))
    candidates = []
    for candidate in shortlist:
        person = gallery.live.get(candidate)
        if person and (theirs := [part for part in person.parts if part not in parts]):
            candidates.append(weigh(query, candidate, theirs, topology))
    candidates.sort(key=lambda evidence: (-evidence.total, -evidence.appearance, evidence.identity))
    own = next((evidence for evidence in candidates if evidence.identity == identity), None)
    return Ranking(query, candidates, own, flat_total)
