"""After any run of tracks, corrections, restarts, restores and wrong clocks, every account of who was where agrees.

For a long run on fresh seeds, set PASSERBY_SEEDS to a range such as `5000:6600`.
"""

import json
import math
import os
import random
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import pytest

from passerby.errors import InputError
from passerby.messages import Passage, Presence, Sighting, Signature, TrackEnded, TrackStarted
from passerby.reid import gallery
from passerby_workers.store.backup import back_up
from passerby_workers.store.restore import put_back
from support.history import DAY, HOUR, YEAR, ClockedSite
from support.log import SCHEMA
from support.manual import ROOT, blocks
from support.matching import RECIPE, shot_of

ERASED_WITHOUT_VISITS = 20822
SEEDS = [*range(*map(int, os.environ.get("PASSERBY_SEEDS", "0:16").split(":"))), ERASED_WITHOUT_VISITS]
STEPS = 90
CAMERAS = "door", "hall", "yard"
EVENTS_S, SIGNATURES_S = 3 * DAY, 2 * HOUR
MANUAL = {}
exec(next(code for code in blocks("python", [ROOT / "docs/events.md"]) if "def apply" in code), MANUAL)


@dataclass
class Track:
    camera: str
    name: str
    person: int
    left: float
    quality: float
    zones: set = field(default_factory=set)

    @property
    def box(self):
        return self.left, 0.3, self.left + 0.1, 0.7

    def at(self, time):
        return self.camera, time, self.name, self.box


def table_of(consumer):
    return {
        (track, part["start"], int(part["identity"] or 0) or None) for track in consumer for part in consumer[track]
    }


def is_whole(log):
    """Whether retention has taken nothing from it yet."""
    return not log or log[0]["type"] != "passerby.gap"


class World:
    """Each public method but `check` is one step."""

    def __init__(self, site, seed):
        self.site, self.random, self.numbers = site, random.Random(seed), count()
        self.tracks, self.copies = [], []
        self.consumer, self.cursor = {}, 0
        self.identities, self.highest, self.visit_ids = set(), 0, {}
        self.erased, self.erased_undecided = set(), set()
        self.shot_when, self.seen_when = {}, {}
        self.visits, self.uncounted = set(), {}

    # What people do

    def enter(self):
        choose = self.random.choice
        looks = self.random.randint(1, 5), choose([0.1, 0.15, 0.5, 0.8]), choose([1, 1, 1, 0.4, 0.05])
        self.tracks.append(track := Track(choose(CAMERAS), f"t{next(self.numbers)}", *looks))
        self.site.send(TrackStarted(*track.at(self.site.now)))
        self.linger()

    def linger(self):
        messages = []
        for _ in range(self.random.randint(1, 4)):
            self.site.elapsed += self.random.uniform(0.5, 1)
            now = self.site.now
            self.shot_when[now] = self.site.elapsed
            for track in self.tracks:
                vector, picture = shot_of(track.person, next(self.numbers)), f"{track.name} at {now}".encode()
                messages.append(Signature(*track.at(now), track.quality, RECIPE, False, vector, picture))
            for camera in CAMERAS:
                there = [Sighting(track.name, track.box, 1, False) for track in self.tracks if track.camera == camera]
                messages.append(Presence(camera, now, tuple(there)))
        self.site.send(*messages)

    def slide(self):
        for track in self._some(self.tracks):
            track.person = self.random.randint(1, 5)
            self.linger()

    def pass_a_place(self):
        for track in self._some(self.tracks):
            track.zones ^= {"till"}
            stay = "zone.entered" if track.zones else "zone.left", "till"
            at = track.at(self.site.now)
            self.site.send(Passage(*at, *stay), Passage(*at, "line.crossed", "sill", "in"))

    def leave(self):
        for track in self._some(self.tracks):
            self.tracks.remove(track)
            self.site.send(TrackEnded(*track.at(self.site.now), "left"))

    # What operators do

    def merge(self):
        if len(people := sorted({visit.identity for visit in self._named_visits()})) > 1:
            identity, into = self.random.sample(people, 2)
            if not self.site.store.seen_together(identity, into):
                self.site.ask("merge", identity=identity, into=into)
                assert self.site.store.resolve(identity) == into

    def split(self):
        for visit in self._some(self._named_visits()):
            with suppress(InputError):
                self.site.ask("confirm", visit=visit.id)
            if len(list(self.site.store.visits(identity=visit.identity))) > 1:
                moved = visit._replace(**self.site.ask("split", visit=visit.id))
                assert set(self.site.store.visits()) == self.visits - {visit} | {moved}

    def erase(self):
        store = self.site.store
        for chosen in self._some(list(store.visits())):
            theirs = set(store.visits(identity=chosen.identity)) if chosen.identity else {chosen}
            before, counts = self._belongings(self.visits - theirs), self._counts().total()
            if chosen.identity:
                self.erased |= {chosen.identity, *store.aliases(chosen.identity)}
                self.site.ask("erase", identity=chosen.identity)
            else:
                self.erased_undecided.add((chosen.track, chosen.start, None))
                self.site.ask("erase_visit", visit=chosen.id)
            self.visits -= theirs
            assert set(store.visits()) == self.visits
            assert self._belongings(self.visits) == before
            assert self._counts().total() == counts
            self.uncounted = self._uncounted()

    def back_up(self):
        copy = self.site.folder / f"copy-{next(self.numbers)}.db"
        if self.random.random() < 0.5:
            back_up(self.site.config.data_dir, copy)
        else:
            self.site.stop()
            shutil.copy(self.site.store.path, copy)
            self._start()
        self.copies.append((copy, set(self.erased)))

    def restore(self):
        for copy, erased_then in self._some(self.copies):
            self.site.stop()
            self.site.elapsed += 60
            how = self.random.choice(["command", "hand", "new disk"])
            if how == "command":
                put_back(copy, self.site.config.data_dir)
            elif how == "new disk" and not self.site.error:
                self.site.put_back_by_hand(copy, lose_folder=True)
                # The copies of a site that is lost a second time share no ledger.
                self.erased, self.copies = set(erased_then), []
            else:
                self.site.put_back_by_hand(copy)
            self._start()
            self.visits = set(self.site.store.visits())
            self.uncounted = self._uncounted()

    # What befalls the host

    def restart(self):
        self.site.stop()
        self.site.elapsed += self.random.choice([1, 1, 1, 30, 3 * HOUR, 2 * DAY])
        self.site.error = self.random.choice([self.site.error] * 4 + [0, 0, YEAR, -YEAR])
        self._start()

    def kill_the_matcher(self):
        self.site.matching.close()
        self.site.matching = type(self.site.matching)(self.site.config)
        self.site.send()

    def step_the_clock(self):
        self.site.error = self.random.choice([0, 0, YEAR, -YEAR])
        self._wait(1)

    def wait(self):
        self._wait(self.random.choice([3, 15, 130, 130, HOUR, 1.5 * HOUR]))

    def wait_for_days(self):
        """A clock that is left wrong for a day is believed."""
        self.site.error = 0
        self._wait(1)
        self._wait(self.random.choice([1.1, 2.5]) * DAY)

    def _start(self):
        self.tracks = []
        self.site.start()

    def _wait(self, seconds):
        while seconds > 60 and self.tracks:
            self.leave()
        self.check()
        self.site.wait(seconds)
        for visit in self.visits - (stored := set(self.site.store.visits())):
            if not self.site.store.visit(visit.id):
                assert self.site.elapsed - self.seen_when[visit.id] > EVENTS_S - 130
        self.visits, self.uncounted = stored, self._uncounted()

    def _some(self, things):
        return self.random.sample(things, min(len(things), 1))

    def _sql(self, query):
        return self.site.store.db.execute(query).fetchall()

    def _named_visits(self):
        return [visit for visit in self.site.store.visits() if visit.identity]

    def _parts(self):
        return [record.value for record in self.site.store.records() if record.kind == "part"]

    def _belongings(self, visits):
        """Their pictures, signatures and line crossings."""
        store, parts, crossings = self.site.store, self._parts(), self.site.events("line.crossed")
        return {
            visit: (
                store.thumbnail(visit.track, visit.start),
                [
                    part["looks"]
                    for part in parts
                    if (part["track"], part["start"]) == (visit.track, store.began(visit))
                ],
                [
                    event["id"]
                    for event in crossings
                    if event["data"]["track"] == visit.track and visit.start <= event["time"] < (visit.end or "9")
                ],
            )
            for visit in visits
        }

    def _counts(self):
        rows = self._sql("SELECT minute, camera, type, place, count FROM tallies WHERE span_s = 60")
        return Counter({tuple(key): total for *key, total in rows if key[2].startswith("identity.")})

    def _uncounted(self):
        """What the counts hold beyond the stored visits: those that were erased, or have expired."""
        counts, journeys = self._counts(), {}
        query = "SELECT identity, coalesce(ended, 9e99), began, id, track, camera, start FROM visits"
        # The visit that led to one of these has expired, so only the store knows where it came from.
        with_a_past = {row[0]: row[1:] for row in self._sql("SELECT id, arrival, came_from FROM visits WHERE has_past")}
        for identity, *visit in self._sql(f"{query} WHERE identity IS NOT NULL ORDER BY began, id"):
            _, began, visit_id, track, camera, start = visit
            last = max(journeys.setdefault(identity, []), default=None)
            if not last:
                kind, came_from = with_a_past.get(visit_id, ("identity.new", ""))
                counts[start[:16], camera, kind, came_from] -= bool(kind)
            elif last[3] != track or last[0] < began:
                counts[start[:16], camera, "identity.moved", last[4]] -= 1
            journeys[identity].append(visit)
        return {key: total for key, total in counts.items() if total}

    # What always holds

    def check(self):
        self.visits, log = set(self.site.store.visits()), self.site.events()
        self._listen()
        self._check_consumers(log)
        self._check_gallery()
        self._check_ends(log)
        self._check_erased(log)
        assert self._uncounted() == self.uncounted
        for visit in self.visits:
            assert self.visit_ids.setdefault(visit.id, (visit.track, visit.start)) == (visit.track, visit.start)
            self.seen_when.setdefault(visit.id, self.site.elapsed)

    def _listen(self):
        for event in self.site.store.events(self.site.store.reached(self.cursor), 10**6):
            SCHEMA.validate(event)
            sequence, data = int(event["sequence"]), event.get("data", {})
            assert sequence == self.cursor + data.get("missed", 1)
            if data.get("restored_to", math.inf) < self.cursor:
                earlier = [each for each in self.site.events() if int(each["sequence"]) < sequence]
                self.consumer = self._replayed(earlier)
                self.identities = {row[0] for row in self._sql("SELECT identity FROM visits")} | self.erased
                self.identities = {each for each in self.identities if each and each <= self.highest}
                self.identities |= {int(each.get("subject", 0)) for each in earlier}
            MANUAL["apply"](self.consumer, event)
            if (subject := int(event.get("subject", 0))) and event["type"] == "passerby.identity.new":
                assert subject > self.highest
            # In a copy, an erased number may have been merged into another, whose events are then all redacted.
            if subject and event["type"] != "passerby.identity.erased":
                assert subject in self.identities or subject > self.highest
            self.identities.add(subject)
            self.cursor, self.highest = sequence, max(self.highest, subject)

    def _replayed(self, log):
        consumer = {}
        for event in log:
            MANUAL["apply"](consumer, event)
        return consumer

    def _check_consumers(self, log):
        """One heard every event as it came, and one reads the log only now."""
        ours = {(visit.track, visit.start, visit.identity) for visit in self.visits}
        whole = is_whole(log)
        started = {event["data"]["track"] for event in log if event["type"] == "passerby.track.started"}
        known = {row for row in ours if whole or row[0] in started}
        for table in table_of(self.consumer) - self.erased_undecided, table_of(self._replayed(log)):
            assert known - self.erased_undecided <= table
            assert not whole or table <= ours

    def _check_gallery(self):
        stored = set(self._sql("SELECT track, began, identity, end IS NULL FROM visits"))
        parts = self._parts()
        remembered = {
            (part["track"], part["start"], part["identity"], part["open"]) for part in parts if not part["folded"]
        }
        assert {row for row in stored if row[3]} <= remembered <= stored
        taken = [part["looks_from"] for part in parts if part["looks"]]
        assert all(self.site.elapsed - self.shot_when[time] <= SIGNATURES_S for time in taken)

    def _check_ends(self, log):
        balance, whole = Counter(), is_whole(log)
        for event in log:
            kind, data = event["type"].removeprefix("passerby."), event.get("data", {})
            if kind in ("track.started", "zone.entered"):
                balance[data["track"], data.get("zone")] += 1
            elif kind in ("track.ended", "zone.left") and (whole or balance[data["track"], data.get("zone")]):
                balance[data["track"], data.get("zone")] -= 1
        going_on = Counter(self._sql("SELECT track, NULL FROM visits WHERE end IS NULL"))
        going_on += Counter(self._sql("SELECT track, zone FROM occupants"))
        assert balance == going_on if whole else balance <= going_on

    def _check_erased(self, log):
        named = {visit.identity for visit in self.visits} | {part["identity"] for part in self._parts()}
        named |= {number for row in self._sql("SELECT * FROM aliases") for number in row}
        for event in (event for event in log if event["type"] != "passerby.identity.erased"):
            data = event.get("data", {})
            named |= {int(text) for text in (event.get("subject"), data.get("previous"), data.get("merged")) if text}
        assert not named & self.erased
        tracks, text = {visit.track for visit in self.visits}, json.dumps(log)
        assert {row[0] for row in self._sql("SELECT track FROM thumbnails")} <= tracks
        if is_whole(log):
            assert not [track for track, _ in self.visit_ids.values() if track not in tracks and f'"{track}"' in text]


WEIGHTS = {
    World.enter: 20,
    World.linger: 5,
    World.slide: 12,
    World.pass_a_place: 10,
    World.leave: 14,
    World.merge: 5,
    World.split: 6,
    World.erase: 5,
    World.back_up: 3,
    World.restore: 2,
    World.restart: 2,
    World.kill_the_matcher: 2,
    World.step_the_clock: 2,
    World.wait: 3,
    World.wait_for_days: 1.5,
}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gallery_the_visits_the_counts_and_a_consumer_always_agree(seed, tmp_path, monkeypatch):
    if seed % 4 == 0:
        monkeypatch.setattr(gallery, "PARTS_PER_PERSON", 3)
    with ClockedSite(tmp_path, monkeypatch, retention={"events": "3 days", "signatures": "2 h"}) as site:
        world = World(site, seed)
        for step in world.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
            print(step.__name__)
            step(world)
            world.check()
        site.error = 0
        site.wait(1)
        world.linger()
        world._wait(EVENTS_S + HOUR)
        site.wait(EVENTS_S + HOUR)
        assert (list(site.store.visits()), world._parts(), world._counts()) == ([], [], {})
    shutil.rmtree(tmp_path)
