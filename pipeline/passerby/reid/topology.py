"""Which cameras overlap or adjoin, and how long people take between them: declared, or learned from the site.

It all comes down to a rate: how often, per second, someone who left one camera a given time ago turns up on another.
A declared link forbids any trip that is too quick. A learned one forbids nothing, as a clock may be wrong.
"""

import bisect
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passerby.messages import Record
from passerby.reid.floors import Floors
from passerby.reid.space import camera_code
from passerby.settings.identity import Link

SKEW_S = 2.0
"""How late one stream may run beside another."""
# Gaps fall into bins. The first holds people who were still in the other view.
EDGES = [0.0, *(1.25**step * 2 - 1.5 for step in range(1, 34))]
WIDTHS = np.array([10.0, *np.diff(EDGES), math.inf])
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
USUAL_WAIT_S = 30.0
PRIOR_DEPARTURES = 12.0
UNSEEN_ROUTES = 0.07
"""The least share of the flat rate that is left to routes and waits never seen."""
MEMORY = 2000.0
"""A camera's counts are halved at this many arrivals, so that a changed site is learned anew."""
SOURCES = 24
ENOUGH_TRIPS = 5.0
FORGET_CAMERA_S = 30 * 86_400


@dataclass(slots=True)
class _Camera:
    """`trips` holds, for each camera that people came from, how many took the time of each bin."""

    seen: float
    arrivals: float = 0.0
    returns: float = 0.0
    trips: dict[str, list[float]] = field(default_factory=dict)


def flat_rate(gap_s: Any) -> Any:
    """With nothing known, each doubling of the wait is as likely as the last."""
    return 0.2 / (USUAL_WAIT_S + np.maximum(gap_s, 0))


class Topology:
    def __init__(self, links: Sequence[Link], records: Sequence[Record]) -> None:
        self._declared: dict[str, dict[str, Link]] = {}
        for link in links:
            for a, b in (link.between, link.between[::-1]):
                self._declared.setdefault(a, {})[b] = link
        self._cameras = {each.key: _read(each.value) for each in records if each.kind == "camera" and each.value}
        self._tables: dict[str, dict[str, NDArray[np.float64]]] = {}
        self._changed: dict[str, None] = {}
        self.floors = Floors()
        """Learned again after a restart, within a few passages."""

    def notice(self, camera: str, time: float) -> None:
        if camera not in self._cameras:
            for name in [name for name, known in self._cameras.items() if known.seen < time - FORGET_CAMERA_S]:
                del self._cameras[name]
                self._changed[name] = None
            self._cameras[camera] = _Camera(time)
            self._tables.clear()
            self._changed[camera] = None

    def forbids(self, a: str, b: str, gap_s: float) -> bool:
        """`gap_s` is below zero for as long as both cameras had someone in view."""
        link = self._declared.get(a, {}).get(b)
        return link is not None and not link.overlap and gap_s < (link.min_travel or 0) - SKEW_S

    def rate(self, source: str, target: str, gap_s: float) -> float:
        table = self._table(target).get(source)
        known = 0.0 if table is None else float(table[bisect.bisect_left(EDGES, gap_s)])
        return self._background(target) * float(flat_rate(gap_s)) + known

    def rates(self, sources: NDArray[np.uint32], target: str, gaps_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """`rate` for many people at once. `sources` are camera codes."""
        rates = self._background(target) * flat_rate(gaps_s)
        for source, table in self._table(target).items():
            rows = np.flatnonzero(sources == camera_code(source))
            rates[rows] += table[np.searchsorted(EDGES, gaps_s[rows])]
        return rates

    def newcomer_rate(self, target: str, returning_rate: float) -> float:
        """How often strangers turn up, given how often those in the gallery should. So it grows with the gallery."""
        camera = self._cameras.get(target) or _Camera(0)
        odds = (camera.arrivals - camera.returns + 2) / (camera.returns + 2)
        return min(max(odds, 0.1), 3) * (returning_rate + self._background(target) * float(flat_rate(0)) / 4)

    def learn(self, target: str, time: float, trip: tuple[str, float, float] | None) -> None:
        """One arrival. `trip` is where it came from, the gap, and how sure that is without the topology's own vote."""
        self.notice(target, time)
        camera = self._cameras[target]
        camera.seen, camera.arrivals = max(camera.seen, time), camera.arrivals + 1
        if trip:
            source, gap_s, belief = trip
            counts = list(camera.trips.pop(source, [0.0] * len(WIDTHS)))
            counts[bisect.bisect_left(EDGES, gap_s)] += belief
            strongest = sorted(camera.trips.items(), key=lambda item: -sum(item[1]))[: SOURCES - 1]
            camera.trips, camera.returns = dict([*strongest, (source, counts)]), camera.returns + belief
        if camera.arrivals > MEMORY:
            camera.arrivals, camera.returns = camera.arrivals / 2, camera.returns / 2
            camera.trips = {source: [count / 2 for count in counts] for source, counts in camera.trips.items()}
        self._tables.pop(target, None)
        self._changed[target] = None

    def links(self) -> list[dict[str, Any]]:
        """Declared links, and those that enough trips have shown, in the config's terms."""
        trips: dict[tuple[str, ...], dict[str, NDArray[np.float64]]] = {}
        for a, links in self._declared.items():
            trips.update({tuple(sorted((a, b))): {} for b in links})
        for target, camera in self._cameras.items():
            for source, counts in camera.trips.items():
                if source != target and source in self._cameras:
                    trips.setdefault(tuple(sorted((source, target))), {})[target] = np.array(counts)
        found = []
        for (a, b), towards in sorted(trips.items()):
            both = sum(towards.values(), np.zeros(len(WIDTHS)))
            declared = self._declared.get(a, {}).get(b)
            if declared or both.sum() >= ENOUGH_TRIPS:
                link = declared.model_dump(exclude={"between"}) if declared else _measured(both)
                flows = [round(towards[end].sum()) if end in towards else 0 for end in (b, a)]
                typical = _quantile(both, 0.5) if both.any() else None
                found.append(
                    {"between": [a, b], **link, "declared": bool(declared), "trips": flows, "typical_s": typical}
                )
        return found

    def cameras(self) -> list[str]:
        return sorted(self._cameras)

    def records(self) -> Iterator[Record]:
        changed, self._changed = self._changed, {}
        for name in changed:
            yield Record("camera", name, _value(self._cameras[name]) if name in self._cameras else None)

    def _background(self, target: str) -> float:
        arrivals = self._cameras[target].arrivals if target in self._cameras else 0
        return max(PRIOR_DEPARTURES / (PRIOR_DEPARTURES + arrivals), UNSEEN_ROUTES) / max(len(self._cameras), 1)

    def _table(self, target: str) -> dict[str, NDArray[np.float64]]:
        if target not in self._tables:
            table, camera = {}, self._cameras.get(target) or _Camera(0)
            for source in sorted(camera.trips.keys() & self._cameras.keys()):
                counts = camera.trips[source]
                departures = max(self._cameras[source].arrivals, sum(counts)) + PRIOR_DEPARTURES
                table[source] = np.convolve(counts, _SMOOTHING, "same") / WIDTHS / departures
            for source, link in self._declared.get(target, {}).items():
                if link.overlap or link.max_travel or source not in table:
                    table[source] = _declared_rates(link)
            self._tables[target] = table
        return self._tables[target]


def _value(camera: _Camera) -> dict[str, Any]:
    return {"seen": camera.seen, "arrivals": camera.arrivals, "returns": camera.returns, "trips": dict(camera.trips)}


def _read(value: dict[str, Any]) -> _Camera:
    return _Camera(value["seen"], value["arrivals"], value["returns"], value["trips"])


def _declared_rates(link: Link) -> NDArray[np.float64]:
    quickest = -1 if link.overlap else max((link.min_travel or 0) - SKEW_S, 1e-3)
    slowest = link.max_travel or (5 if link.overlap else 4 * quickest + 2 * USUAL_WAIT_S)
    span = slice(bisect.bisect_left(EDGES, quickest), bisect.bisect_left(EDGES, slowest + SKEW_S) + 1)
    rates = np.zeros(len(WIDTHS))
    rates[span] = 0.3 / WIDTHS[span].sum()
    return rates


def _quantile(counts: NDArray[np.float64], share: float) -> float:
    upper = min(int(np.searchsorted(np.cumsum(counts), share * counts.sum())), len(EDGES) - 1)
    return round((EDGES[max(upper - 1, 0)] + EDGES[upper]) / 2, 1)


def _measured(counts: NDArray[np.float64]) -> dict[str, Any]:
    """The bounds are wide, because they turn into vetoes once they are pasted into a config."""
    if counts[0] >= max(0.2 * counts.sum(), 2):
        return {"overlap": True, "min_travel": None, "max_travel": None}
    quickest, slowest = math.floor(_quantile(counts, 0.05) / 2), math.ceil(1.5 * _quantile(counts, 0.9))
    return {"overlap": False, "min_travel": quickest or None, "max_travel": max(slowest, 1)}
