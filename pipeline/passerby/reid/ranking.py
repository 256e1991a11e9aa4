"""Who some parts might be: a shortlist from the index, weighed in full."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from passerby.reid.conflicts import Conflict, conflict
from passerby.reid.evidence import Evidence, Query, weigh
from passerby.reid.gallery import Gallery
from passerby.reid.lookalikes import sameness, threat
from passerby.reid.parts import Part
from passerby.reid.space import Space
from passerby.reid.topology import Topology, flat_rate

SHORTLIST = 5
FAR_BEHIND = 7.0
"""A candidate whose rough evidence is this far behind the leader's is not weighed."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """`candidates` come best first. `own` is the rest of the parts' present identity, and is among them."""

    query: Query
    candidates: list[Evidence]
    own: Evidence | None
    flat_total: float
    """The rate at which the gallery's people would arrive if nothing were known of the site."""
    uniform: bool
    """Several people are known to have this look."""
    margin: float
    """The odds of the best candidate against a stranger and all the others together."""

    @property
    def best(self) -> Evidence | None:
        return self.candidates[0] if self.candidates and not self.candidates[0].veto else None

    def runner_up(self, chosen: Evidence | None) -> Evidence | None:
        return next((other for other in self.candidates if other is not chosen), None)

    @property
    def wearers(self) -> list[Evidence]:
        """The candidates who have this look, if it is a uniform."""
        return [one for one in self.candidates if self.uniform and one.appearance > 0]

    def unaided(self) -> tuple[Evidence | None, float]:
        """The likeliest candidate and its probability, with no vote from what the topology has learned."""
        possible = [one for one in self.candidates if not one.veto]
        odds = [one.appearance + one.continuity + math.log(flat_rate(one.gap_s) / self.flat_total) for one in possible]
        if not odds:
            return None, 0.0
        return possible[odds.index(max(odds))], math.exp(max(odds) - log_sum([0.0, *odds]))


def log_sum(logs: Sequence[float]) -> float:
    top = max(logs)
    return top + math.log(sum(math.exp(value - top) for value in logs))


def rank(parts: Sequence[Part], nearby: Iterable[int], gallery: Gallery, topology: Topology) -> Ranking:
    """`nearby` names identities to weigh whatever they look like."""
    arrival, identity = parts[0], parts[0].identity
    shortlist = dict.fromkeys([*nearby, *([] if identity is None else [identity])])
    portraits, returning, flat_total = [], 0.0, float(flat_rate(0))
    for space in gallery.spaces.values():
        if (portrait := space.portrait(parts)) is None:
            continue
        identities, cameras, lasts = space.rows()
        # Someone seen since the arrival may have been anywhere at the time.
        gaps_s = np.maximum(arrival.start - lasts, 0)
        rates, cosines = topology.rates(cameras, arrival.camera, gaps_s), space.cosines(portrait)
        busy = _already_there(arrival, space, gallery)
        flat = flat_rate(gaps_s)
        returning = max(returning, float(rates.sum() - rates[busy].sum()))
        flat_total = max(flat_total, float(flat.sum() - flat[busy].sum()))
        portraits.append((space, portrait, space.commonness(portrait, cosines)))
        shortlist |= dict.fromkeys(
            _leaders(cosines / space.temper.tail + np.log(rates.astype(np.float32)), identities, identity)
        )
    query = Query(parts, portraits, topology.newcomer_rate(arrival.camera, returning))

    def clash(ours: Sequence[Part], theirs: Sequence[Part]) -> Conflict:
        return conflict(ours, theirs, topology, gallery.is_changeable)

    candidates, groups = [], {}
    for candidate in shortlist:
        person = gallery.live.get(candidate)
        if person and (theirs := [part for part in person.parts if part not in parts]):
            candidates.append(weigh(query, candidate, theirs, topology, clash(parts, theirs)))
            groups[candidate] = theirs
    candidates.sort(key=lambda evidence: (-evidence.total, -evidence.appearance, evidence.identity))
    own = next((evidence for evidence in candidates if evidence.identity == identity), None)
    uniform = any(space.is_uniform(portrait) for space, portrait, _ in portraits)
    margin = _margin(candidates, uniform, lambda a, b: clash(groups[a.identity], groups[b.identity]), gallery)
    return Ranking(query, candidates, own, flat_total, uniform, margin)


def _margin(
    candidates: Sequence[Evidence], uniform: bool, clash: Callable[[Evidence, Evidence], Conflict], gallery: Gallery
) -> float:
    if not candidates or candidates[0].veto:
        return -math.inf
    best, *rivals = candidates
    if uniform:
        return min(best.total, best.continuity)
    threats = [0.0]
    for rival in rivals:
        threats.append(threat(rival, best))
        # A rival who is probably the best one again, under a second number, is that much less of a rival.
        if (odds := sameness(rival, best, gallery.spaces)) > 0 and not clash(rival, best).veto:
            threats[-1] -= odds
    return best.total - log_sum(threats)


def _already_there(arrival: Part, space: Space, gallery: Gallery) -> list[int]:
    """The rows of those who cannot be the arrival, as they were in that view before it."""
    others = gallery.in_view.get(arrival.camera, {}).values()
    rows = (space.row_of(other.identity) for other in others if other.start <= arrival.start)
    return [row for row in rows if row is not None]


def _leaders(scores: NDArray[np.float32], identities: NDArray[np.int64], own: int | None) -> list[int]:
    rows = np.argpartition(-scores, SHORTLIST)[: SHORTLIST + 1] if len(scores) > SHORTLIST else range(len(scores))
    ranked = sorted(
        ((float(scores[row]), int(identities[row])) for row in rows if identities[row] != own), reverse=True
    )
    return [one for place, (score, one) in enumerate(ranked) if place < 2 or score > ranked[0][0] - FAR_BEHIND]
