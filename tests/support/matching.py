"""Made-up people for the match stage, and a listener that knows only its events and records."""

import itertools
import math

import msgpack
import numpy as np

from passerby.errors import InputError
from passerby.messages import Event, Presence, Record, Sighting, Signature, Tick, TrackEnded, TrackStarted
from passerby.reid.operators import StoredVisit
from passerby.settings.identity import MatchSettings
from passerby.stages.match import MatchStage

RECIPE = "network-test"
LENGTH = 128


def look_of(person):
    vector = np.random.default_rng(person).normal(size=LENGTH)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def shot_of(person, *seed):
    """Two shots of one person have a cosine of about 0.75."""
    vector = look_of(person) + np.random.default_rng([person, *seed]).normal(0, 0.05, LENGTH)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


class Stay:
    """One track. It shows `person`, or from `slide[0]` on, `slide[1]`. A shot is taken every second."""

    def __init__(self, person, camera, start, seconds=4, left=0.1, speed=0.0, slide=None, ends=True, **signature):
        self.person, self.camera, self.start, self.end = person, camera, start, start + seconds
        self.left, self.speed, self.slide, self.ends = left, speed, slide, ends
        self.track = f"{camera}-{start}-{left}"
        self.signature = {"quality": 1.0, "recipe": RECIPE, "grey": False} | signature

    def box(self, time):
        left = self.left + self.speed * (time - self.start)
        return left, 0.3, left + 0.1, 0.7

    def shows(self, time):
        return self.slide[1] if self.slide and time >= self.slide[0] else self.person

    def messages(self, time):
        where = self.camera, time, self.track, self.box(time)
        if time == self.start:
            yield TrackStarted(*where)
        if (time - self.start) % 1 == 0 and self.shows(time) is not None:
            vector = shot_of(self.shows(time), round(2 * time), round(100 * self.left), *self.camera.encode())
            yield Signature(*where, vector=vector, **self.signature)
        if time == self.end and self.ends:
            yield TrackEnded(*where, "left")


def film(*stays):
    """What the trackers send, in order of time. Starts and lengths are multiples of half a second."""
    times = sorted({step / 2 for stay in stays for step in range(round(2 * stay.start), round(2 * stay.end) + 1)})
    for time in times:
        views = {}
        for stay in (stay for stay in stays if stay.start <= time <= stay.end):
            yield from stay.messages(time)
            if time < stay.end or not stay.ends:
                views.setdefault(stay.camera, []).append(Sighting(stay.track, stay.box(time), 0.9, False))
        yield from (Presence(camera, time, tuple(targets)) for camera, targets in views.items())


class Site:
    """`rows` is the visits table as docs/events.md says to build it: per track, each part's start and identity."""

    def __init__(self, retention_s=86_400, **settings):
        self.settings, self.retention_s = MatchSettings(**settings), retention_s
        self.events, self.records, self.rows, self.ends, self.cameras = [], {}, {}, {}, {}
        self.restart()

    def restart(self):
        records = [Record(*key, msgpack.unpackb(value)) for key, value in self.records.items()]
        self.stage = MatchStage(self.settings, self.retention_s, records)

    def send(self, *messages):
        return [event for message in messages for event in self.take(self.stage.handle(message))]

    def play(self, *stays):
        return self.send(*film(*stays))

    def wait_until(self, time):
        return self.send(Tick(time))

    def split(self, track, index=-1):
        """As an operator would, who sees only the table."""
        visits = [StoredVisit(self.cameras[track], track, start, (0, 0, 1, 1), who) for start, who in self.rows[track]]
        visit, *later = visits[index:]
        if not visit.identity or [row[1] for row in itertools.chain(*self.rows.values())].count(visit.identity) < 2:
            raise InputError("it shares its identity with no other")
        return self.take(self.stage.split(visit, later))

    def take(self, output):
        for record in (each for each in output if isinstance(each, Record)):
            self.records[record.kind, record.key] = msgpack.packb(record.value)
            if record.value is None:
                del self.records[record.kind, record.key]
        events = [each for each in output if isinstance(each, Event)]
        for event in events:
            self._apply(event)
        self.events += events
        return events

    def _apply(self, event):
        track = event.data.get("track")
        if event.type == "track.started":
            assert track not in self.rows
            self.rows[track], self.cameras[track] = [[event.time, None]], event.data["camera"]
        elif event.type == "track.ended":
            assert track not in self.ends
            self.ends[track] = event.time
        elif event.type in ("identity.new", "identity.moved"):
            self.rows[track][-1][1] = event.identity
        elif event.type == "identity.split":
            self.rows[track] = [*(row for row in self.rows[track] if row[0] < event.time), [event.time, event.identity]]
        elif event.type == "identity.merged":
            for row in itertools.chain(*self.rows.values()):
                row[1] = event.identity if row[1] == int(event.data["merged"]) else row[1]

    def identity(self, stay, time=math.inf):
        return [identity for start, identity in self.rows[stay.track] if start <= time][-1]

    def told(self, kind):
        return [event for event in self.events if event.type == kind]

    def parts(self):
        return [msgpack.unpackb(value) for (kind, _), value in self.records.items() if kind == "part"]

    def signatures(self):
        """Every vector in the records."""
        looks = [look for part in self.parts() for look in part["looks"].values()]
        return [np.frombuffer(mean, np.float32) for mean, _ in looks]
