"""Who some parts might be: a shortlist from the index, weighed in full."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from passerby.reid.conflicts import Conflict, conflict
from passerby.reid.evidence import Evidence, Query, weigh
from passerby.reid.gallery import Gallery
from passerby.reid.parts import Part
from passerby.reid.space import Portrait
from passerby.reid.topology import Topology, flat_rate

SHORTLIST = 5
FAR_BEHIND = 9.0
TWIN_SHARE = 0.2
TELL = 3.0
ALIKE = 2.0
TWINS = 0.9
GROUP = 0.9
TWIN_WEIGHT = 1.2


@dataclass(frozen=True, slots=True)
class Ranking:
    """`candidates` come best first. `own` is the rest of the parts' present identity, and is among them."""

    query: Query
    candidates: list[Evidence]
    own: Evidence | None
    flat_total: float
    uniformed: list[Evidence]
    """Those who have this look, if two of them are known to be different people."""

    @property
    def best(self) -> Evidence | None:
        return self.candidates[0] if self.candidates and not self.candidates[0].veto else None

    def runner_up(self, chosen: Evidence | None) -> Evidence | None:
        return next((other for other in self.candidates if other is not chosen), None)

    def margin(self, chosen: Evidence) -> float:
        """The odds of one candidate against a stranger and all the others together."""
        if self.uniformed:
            return min(chosen.total, chosen.continuity)
        return chosen.total - log_sum(
            [0.0, *(_threat(other, chosen) for other in self.candidates if other is not chosen)]
        )

    def unaided(self) -> tuple[Evidence | None, float]:
        """The likeliest candidate and its probability, with no vote from what the topology has learned."""
        possible = [one for one in self.candidates if not one.veto]
        odds = [one.appearance + one.continuity + math.log(flat_rate(one.gap_s) / self.flat_total) for one in possible]
        if not odds:
            return None, 0.0
        return possible[odds.index(max(odds))], math.exp(max(odds) - log_sum([0.0, *odds]))


def _threat(rival: Evidence, chosen: Evidence) -> float:
    """Between two people who look alike, which of them looks nearer is mostly chance.

    A rival who is ruled out still counts for a little, because a look that two people have may be a uniform.
    """
    appearance = rival.appearance
    if 0 < appearance < chosen.appearance:
        alike = _resemblance(rival.portrait, chosen.portrait)
        appearance = chosen.appearance - (chosen.appearance - appearance) * min(max(TELL * (1 - alike), 0.1), 1)
    if rival.veto:
        return appearance + chosen.travel + math.log(TWIN_SHARE)
    return rival.total - rival.appearance + appearance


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
        # Whoever is on this camera already cannot arrive there.
        here = [
            space.row_of(other.identity)
            for other in gallery.in_view.get(arrival.camera, {}).values()
            if other.start <= arrival.start
        ]
        busy = [row for row in here if row is not None]
        flat = flat_rate(gaps_s)
        returning = max(returning, float(rates.sum() - rates[busy].sum()))
        flat_total = max(flat_total, float(flat.sum() - flat[busy].sum()))
        portraits.append((space, portrait, space.commonness(portrait, cosines)))
        shortlist |= dict.fromkeys(
            _leaders(cosines / space.tail + np.log(rates.astype(np.float32)), identities, identity)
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
    alike = [evidence for evidence in candidates if evidence.appearance > ALIKE]
    clashes = itertools.chain(
        (one.conflict for one in alike if any(_resemblance(one.portrait, ours) > GROUP for _, ours, _ in portraits)),
        (
            clash(groups[a.identity], groups[b.identity])
            for a, b in itertools.combinations(alike, 2)
            if _resemblance(a.portrait, b.portrait) > GROUP
        ),
    )
    uniform = any(one.witnesses and _are_twins(*one.witnesses, gallery) for one in clashes)
    return Ranking(query, candidates, own, flat_total, alike if uniform else [])


def _leaders(scores: NDArray[np.float32], identities: NDArray[np.int64], own: int | None) -> list[int]:
    rows = np.argpartition(-scores, SHORTLIST)[: SHORTLIST + 1] if len(scores) > SHORTLIST else range(len(scores))
    ranked = sorted(
        ((float(scores[row]), int(identities[row])) for row in rows if identities[row] != own), reverse=True
    )
    return [one for place, (score, one) in enumerate(ranked) if place < 2 or score > ranked[0][0] - FAR_BEHIND]


def _are_twins(a: Part, b: Part, gallery: Gallery) -> bool:
    spaces = [gallery.spaces[name] for name in a.looks if min(a.weight, b.weight) >= TWIN_WEIGHT]
    return any(_resemblance(space.portrait([a]), space.portrait([b])) > TWINS for space in spaces)


def _resemblance(a: Portrait | None, b: Portrait | None) -> float:
    """Near 1 when the two are as alike as one person's portraits usually are."""
    return a.cosine(b) / a.expected(b) if a and b and a.space == b.space else 0.0
