"""A seeded simulation of people who walk along a chain of cameras, as the messages that trackers would send."""

import heapq
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from passerby.messages import Box, Message, Presence, Sighting, Tick, TrackEnded, TrackStarted
from passerby.tracking.shots import FIRST_PAUSE_S, GROWTH

SHOTS_AT_S = tuple(itertools.accumulate(FIRST_PAUSE_S * GROWTH**number for number in (1, *range(1, 6))))
"""When the shot chooser takes its shots of someone who walks in alone."""
PRESENCE_S = 0.5


@dataclass(frozen=True, slots=True)
class Visit:
    """One person crosses one camera's view, from the left edge to the right or back."""

    person: int
    camera: str
    track: str
    start: float
    end: float
    rightwards: bool
    lane: float

    def box(self, time: float) -> Box:
        along = (time - self.start) / (self.end - self.start)
        left = 0.9 * (along if self.rightwards else 1 - along)
        return left, self.lane, left + 0.1, self.lane + 0.4


Look = Callable[[Visit, float, float], Message]
"""Makes a visit's `Shot` or `Signature`, given its time and quality."""


def walks(seed: int, people: int, cameras: int, arrivals_per_s: float) -> Iterator[Visit]:
    """In order of their starts. A fifth of the arrivals are crowds of two to five, who stay together.

    A quarter of the parties cross one view and never return, and the rest cross two to four. Each pair of neighbouring
    cameras has its own usual travel time, from 5 to 40 s, and one trip in ten takes several times as long.
    """
    random = np.random.default_rng(seed)
    usual_s = random.uniform(5, 40, cameras)
    waiting: list[tuple[float, int, Visit]] = []
    tracks, person, arrival = itertools.count(1), 0, 0.0
    while person < people:
        size = min(int(random.integers(2, 6)) if random.random() < 0.2 else 1, people - person)
        time = arrival = arrival + random.exponential(size / arrivals_per_s)
        while waiting and waiting[0][0] < arrival:
            yield heapq.heappop(waiting)[2]
        place, step = int(random.integers(cameras)), int(random.choice((-1, 1)))
        for _ in range(1 if random.random() < 0.25 else min(int(random.integers(2, 5)), cameras)):
            for member in range(person, person + size):
                start, number = time + random.uniform(0, 2), next(tracks)
                end, lane = start + random.uniform(3, 9), random.uniform(0.1, 0.55)
                visit = Visit(member, f"camera-{place}", f"t-{number}", start, end, step > 0, lane)
                heapq.heappush(waiting, (start, number, visit))
            if not 0 <= place + step < cameras:
                break
            dawdle = random.uniform(2, 6) if random.random() < 0.1 else 1
            time += 11 + usual_s[min(place, place + step)] * random.lognormal(0, 0.3) * dawdle
            place += step
        person += size
    yield from (visit for _, _, visit in sorted(waiting))


def messages(visits: Iterator[Visit], look: Look, seed: int = 0, settle_s: float = 130) -> Iterator[Message]:
    """Everything in order of time, with a `Tick` each second until `settle_s` after the last visit."""
    random = np.random.default_rng(seed)
    upcoming, present, last = next(visits, None), list[tuple[Visit, list[Message]]](), 0.0
    for step in itertools.count(1):
        now = step * PRESENCE_S
        while upcoming and upcoming.start <= now:
            visit, upcoming, last = upcoming, next(visits, None), max(last, upcoming.end)
            times = [time for after_s in SHOTS_AT_S if (time := visit.start + after_s) < visit.end]
            shots = [look(visit, time, random.uniform(0.7, 1)) for time in times]
            started = TrackStarted(visit.camera, visit.start, visit.track, visit.box(visit.start))
            ended = TrackEnded(visit.camera, visit.end, visit.track, visit.box(visit.end), "left")
            present.append((visit, [ended, *shots[::-1], started]))
        due: list[Message] = []
        views: dict[str, list[Sighting]] = {}
        for visit, unsent in present:
            while unsent and unsent[-1].time <= now:
                due.append(unsent.pop())
            if unsent:
                views.setdefault(visit.camera, []).append(Sighting(visit.track, visit.box(now), 0.9, False))
        present = [(visit, unsent) for visit, unsent in present if unsent]
        yield from sorted(due, key=attrgetter("time"))
        yield from (Presence(camera, now, tuple(targets)) for camera, targets in views.items())
        if now % 1 == 0:
            yield Tick(now)
        if upcoming is None and now > last + settle_s:
            return
