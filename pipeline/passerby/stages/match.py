"""The match stage: track data in; events out, with the records from which all of its state comes back."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from passerby.boxes import overlaps
from passerby.errors import InputError
from passerby.messages import (
    Box,
    CameraOffline,
    CameraOnline,
    EndReason,
    Event,
    Message,
    Passage,
    Presence,
    Record,
    Signature,
    Tick,
    TrackEnded,
    TrackStarted,
)
from passerby.reid import announcements
from passerby.reid.announcements import Grounds, where
from passerby.reid.gallery import Gallery, Person
from passerby.reid.matcher import Matcher
from passerby.reid.parts import Part, Vector, space_of
from passerby.reid.search import Hit, search
from passerby.reid.topology import Topology
from passerby.settings.identity import MatchSettings

SILENCE_S = 600.0
"""A camera with open tracks that sends nothing for this long is taken to be gone."""
CHECKPOINT_S = 5.0
PRESENCE_S = 0.5


@dataclass(slots=True)
class _Track:
    """`zones` holds when it entered each zone that it is in."""

    camera: str
    name: str
    start: float
    zones: dict[str, float] = field(default_factory=dict)

    def record(self) -> Record:
        return Record("track", self.name, {"camera": self.camera, "start": self.start, "zones": dict(self.zones)})


class MatchStage:
    def __init__(
        self, settings: MatchSettings, retention_s: float, records: Iterable[Record] = (), silence_s: float = SILENCE_S
    ) -> None:
        records = list(records)
        self._settings, self._retention_s, self._silence_s = settings, retention_s, silence_s
        self._gallery, self._topology = Gallery(records), Topology(settings.links, records)
        self._matcher = Matcher(self._gallery, self._topology)
        self._tracks: dict[str, dict[str, _Track]] = {}
        self._heard: dict[str, float] = {}
        self._records: list[Record] = []
        self._states = {record.key: record.value for record in records if record.kind == "state"}
        self._now = max((part.last for part in self._gallery.parts.values()), default=0.0)
        self._swept = -math.inf
        for record in sorted(records, key=lambda record: record.key):
            if record.kind == "track" and (value := record.value):
                track = _Track(value["camera"], record.key, value["start"], dict(value["zones"]))
                self._tracks.setdefault(track.camera, {})[record.key] = track

    @property
    def size(self) -> int:
        """How many identities can still be matched."""
        return len(self._gallery.live)

    def handle(self, message: Message) -> list[Message]:
        if isinstance(message, Event | Record):
            return []
        self._now = max(self._now, message.time)
        if not isinstance(message, Tick):
            self._read(message)
            if message.camera in self._tracks:
                self._heard[message.camera] = self._now
        self._matcher.advance(self._now)
        if isinstance(message, Tick | TrackEnded) or self._now >= self._swept + 1:
            self._sweep()
        return list(self._output())

    def merge(self, identity: int, into: int) -> list[Event | Record]:
        """Either may have expired. The caller answers for what the gallery no longer holds of them."""
        if identity == into:
            raise InputError(f"identity {identity} cannot be merged into itself")
        person, survivor = self._person(identity), self._person(into)
        if met := next((a for a in person.parts for b in survivor.parts if a.meets(b)), None):
            raise InputError(f"identities {identity} and {into} were on {met.camera} together, so they are two people")
        for part in (*person.parts, *survivor.parts):
            part.pinned = True
            self._gallery.changed(part)
        if person.parts:
            self._matcher.merge(person, survivor, Grounds("operator"))
        else:
            self._emit("identity.merged", self._now, into, {"merged": str(identity)} | Grounds("operator").data())
        return self._output()

    def split(self, track: str) -> list[Event | Record]:
        """Give the track's current part a new identity, which the matcher will not join to the old one again."""
        part = next(
            (
                part
                for part in self._gallery.parts.values()
                if part.track == track and self._gallery.rest_of(part) == []
            ),
            None,
        )
        if part is None:
            raise InputError(f"track {track} is unknown, or too old to be split off")
        person = self._gallery.person(part.identity)
        if person is None or len(person.parts) == 1:
            raise InputError(f"track {track} shares its identity with no other")
        for other in person.parts:
            keys = [one.key for one in person.parts if one is not part] if other is part else [part.key]
            other.apart_from = sorted({*other.apart_from, *keys})
            self._gallery.changed(other)
        part.pinned = True
        self._matcher.give(part, self._gallery.count("identity"), Grounds("operator"))
        return self._output()

    def erase(self, identity: int, tracks: Collection[str]) -> list[Event | Record]:
        """Forget a person, who may have expired already. Their open tracks end, and what more they send is ignored."""
        person, tracks = self._gallery.person(identity), set(tracks)
        theirs = [
            *(person.parts if person else ()),
            *(p for p in self._gallery.undecided.values() if p.track in tracks),
        ]
        for part in theirs:
            if part.open:
                self._end(self._tracks[part.camera][part.track], "interrupted", review=False)
            self._gallery.drop_part(part)
        if person:
            self._gallery.drop(person)
        # A track that slid between two people may have left some of this one in the other's part.
        for part in [part for part in self._gallery.parts.values() if part.track in tracks]:
            self._gallery.strip(part)
        self._emit("identity.erased", self._now, identity, {})
        return self._output()

    def keep_cameras(self, cameras: Collection[str], time: float) -> list[Event | Record]:
        """Close what is open of every other camera, for those that were removed while nothing could say so."""
        for camera in sorted({*self._tracks, *self._states}.difference(cameras)):
            for track in list(self._tracks.get(camera, {}).values()):
                self._end(track, "interrupted")
            self._set_state(camera, time, "camera.offline", {"reason": "removed"})
        return self._output()

    def search(self, vector: Vector, recipe: str, limit: int) -> list[Hit]:
        return search(self._gallery, np.asarray(vector, np.float32), recipe, limit)

    def topology(self) -> dict[str, Any]:
        return {"cameras": self._topology.cameras(), "links": self._topology.links()}

    def _read(self, message: Message) -> None:
        match message:
            case Presence():
                self._follow(message)
            case TrackStarted(camera, time, name, box) if name not in self._gallery.current:
                part = Part(str(self._gallery.count("part")), camera, name, time, box, time, box)
                self._gallery.add(part)
                self._topology.notice(camera, time)
                track = self._tracks.setdefault(camera, {})[name] = _Track(camera, name, time)
                self._records.append(track.record())
                self._emit("track.started", time, None, where(camera, name, box))
            case CameraOnline(camera, time):
                self._set_state(camera, time, "camera.online", {})
            case CameraOffline(camera, time, reason):
                for track in list(self._tracks.get(camera, {}).values()):
                    self._end(track, "camera_lost")
                self._set_state(camera, time, "camera.offline", {"reason": reason})
            case Signature() | Passage() | TrackEnded():
                if found := self._tracks.get(message.camera, {}).get(message.track):
                    self._read_of_track(found, message)

    def _set_state(self, camera: str, time: float, kind: str, data: dict[str, str]) -> None:
        """A restarted tracker repeats its camera's state, which is no news."""
        state = {"type": kind, **data}
        if self._states.get(camera) != state:
            self._states[camera] = state
            if data.get("reason") == "removed":
                del self._states[camera]
            self._records.append(Record("state", camera, self._states.get(camera)))
            self._emit(kind, time, None, {"camera": camera, **data})

    def _read_of_track(self, track: _Track, message: Signature | Passage | TrackEnded) -> None:
        self._sighted(self._gallery.current[track.name], message.time, message.box)
        if isinstance(message, TrackEnded):
            self._end(track, message.reason)
        elif isinstance(message, Passage):
            self._pass(track, message)
        elif self._is_usable(message):
            self._matcher.observe(self._gallery.current[track.name], message)

    def _is_usable(self, signature: Signature) -> bool:
        vector, space = signature.vector, self._gallery.spaces.get(space_of(signature))
        fits = vector.ndim == 1 and vector.dtype == np.float32 and (space is None or space.length == len(vector))
        return (
            fits
            and 0.25 < float(np.abs(vector).max(initial=0)) * len(vector) < math.inf
            and 0 <= signature.quality <= 1
        )

    def _follow(self, presence: Presence) -> None:
        tracks = self._tracks.get(presence.camera, {})
        listed = {target.track: target for target in presence.targets}
        for track in [track for name, track in tracks.items() if name not in listed]:
            self._end(track, "interrupted")
        if not tracks:
            return
        nearest = [0.0] * len(listed)
        if len(listed) > 1:
            boxes = np.array([target.box for target in listed.values()])
            shared = overlaps(boxes, boxes)
            np.fill_diagonal(shared, 0)
            nearest = shared.max(axis=1).tolist()
        for target, crossing in zip(listed.values(), nearest, strict=True):
            if target.track in tracks:
                part = self._gallery.current[target.track]
                crossing = max(crossing, 0.2 * target.occluded)
                if crossing > max(part.crossing, 0.1):
                    part.crossing, part.crossed_at = crossing, presence.time
                if crossing < 0.15:
                    part.clear_s += PRESENCE_S
                if not target.occluded:
                    self._sighted(part, presence.time, target.box)

    def _sighted(self, part: Part, time: float, box: Box) -> None:
        if (elapsed_s := time - part.last) <= 0:
            return
        if time // CHECKPOINT_S != part.last // CHECKPOINT_S:
            self._gallery.changed(part)
        old, (vx, vy), gain = part.box, part.velocity, 1 / (elapsed_s + 0.7)
        dx, dy = (box[0] + box[2] - old[0] - old[2]) / 2, (box[1] + box[3] - old[1] - old[3]) / 2
        part.velocity = vx + gain * (dx - vx * elapsed_s), vy + gain * (dy - vy * elapsed_s)
        whole_second = int(time - part.start) != int(part.last - part.start)
        part.last, part.box = time, box
        self._gallery.seen(part)
        if part.identity is None and whole_second and time - part.start < 10:
            self._matcher.review_soon(part)

    def _pass(self, track: _Track, passage: Passage) -> None:
        data = where(passage.camera, passage.track, passage.box)
        if passage.kind == "line.crossed":
            data |= {"line": passage.place, "direction": passage.direction}
        elif passage.kind == "zone.entered" and passage.place not in track.zones:
            track.zones[passage.place] = passage.time
            data["zone"] = passage.place
        elif passage.kind == "zone.left" and passage.place in track.zones:
            data |= {
                "zone": passage.place,
                "dwell_s": round(max(passage.time - track.zones.pop(passage.place), 0.0), 3),
            }
        else:
            return
        self._records.append(track.record())
        self._emit(passage.kind, passage.time, self._gallery.current[track.name].identity, data)

    def _end(self, track: _Track, reason: EndReason, review: bool = True) -> None:
        part = self._gallery.current[track.name]
        for zone in list(track.zones):
            self._pass(track, Passage(part.camera, part.last, part.track, part.box, "zone.left", zone))
        del self._tracks[part.camera][part.track]
        self._records.append(Record("track", part.track, None))
        if review:
            self._note_strangers(part)
            part = self._matcher.close(part)
        else:
            self._gallery.close(part)
        if not self._tracks[part.camera]:
            del self._tracks[part.camera]
            self._heard.pop(part.camera, None)
        data = {"reason": reason, "duration_s": round(part.last - track.start, 3)}
        self._emit("track.ended", part.last, part.identity, where(part.camera, part.track, part.box) | data)

    def _note_strangers(self, part: Part) -> None:
        """Those who share a view are surely different people, so they show how alike strangers look here."""
        others = [
            self._gallery.current[name] for name, track in self._tracks[part.camera].items() if track.start < part.last
        ]
        for name in part.looks:
            space = self._gallery.spaces[name]
            ours = space.portrait([part])
            for other in others[:4]:
                apart = other.box[0] > part.box[2] or part.box[0] > other.box[2]
                if ours and apart and (theirs := space.portrait([other])):
                    both = part.identity, other.identity
                    self._gallery.note_strangers(space, space.without(ours, both).cosine(space.without(theirs, both)))

    def _sweep(self) -> None:
        if self._now >= self._swept + 1:
            self._swept = self._now
            for camera, tracks in list(self._tracks.items()):
                if self._heard.setdefault(camera, self._now) < self._now - self._silence_s:
                    for track in list(tracks.values()):
                        self._end(track, "interrupted")
        limits = self._settings.remember, self._retention_s, self._settings.max_identities
        self._matcher.events += [announcements.ended(*ending) for ending in self._gallery.expire(self._now, *limits)]

    def _person(self, identity: int) -> Person:
        if not self._gallery.has_counted("identity", identity):
            raise InputError(f"there is no identity {identity}")
        return self._gallery.person(identity) or Person(identity)

    def _emit(self, kind: str, time: float, identity: int | None, data: dict[str, Any]) -> None:
        self._matcher.events.append(Event(kind, time, identity, data))

    def _output(self) -> list[Event | Record]:
        output: list[Event | Record] = [
            *self._matcher.events,
            *self._records,
            *self._gallery.records(),
            *self._topology.records(),
        ]
        self._matcher.events, self._records = [], []
        return output
