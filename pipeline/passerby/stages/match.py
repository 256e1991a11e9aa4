"""The match stage: track data in; events out, with the records from which all of its state comes back."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from passerby.messages import (
    CameraOffline,
    CameraOnline,
    CameraReach,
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
from passerby.reid import announcements, operators
from passerby.reid.edits import Editor
from passerby.reid.expiry import expire
from passerby.reid.gallery import Gallery
from passerby.reid.matcher import Matcher
from passerby.reid.operators import StoredVisit
from passerby.reid.parts import Vector
from passerby.reid.search import Hit, search
from passerby.reid.topology import Topology
from passerby.reid.tracks import OpenTracks
from passerby.settings.identity import MatchSettings

SILENCE_S = 600.0
ONLINE: dict[str, str] = {}
OUT_OF_REACH = {"reason": "its edge is out of reach"}
REMOVED = {"reason": "removed"}


class MatchStage:
    """Signatures are kept for `retention_s`. A camera that sends nothing for `silence_s` has its tracks ended."""

    def __init__(
        self, settings: MatchSettings, retention_s: float, records: Iterable[Record] = (), silence_s: float = SILENCE_S
    ) -> None:
        records = list(records)
        self._settings, self._retention_s, self._silence_s = settings, retention_s, silence_s
        self._gallery, self._topology = Gallery(records), Topology(settings.links, records)
        self._editor = Editor(self._gallery)
        self._matcher = Matcher(self._gallery, self._topology, self._editor)
        self._tracks = OpenTracks(self._gallery, self._matcher, self._editor, self._topology.floors, records)
        self._states = {record.key: record.value for record in records if record.kind == "state"}
        # When each camera was last heard from, by our clock: its own times may be far behind.
        self._heard: dict[str, float] = {}
        self._now = max((part.last for part in self._gallery.parts.values()), default=0.0)
        self._swept = -math.inf

    @property
    def size(self) -> int:
        """How many identities can still be matched."""
        return len(self._gallery.live)

    def handle(self, message: Message) -> list[Message]:
        if isinstance(message, Event | Record):
            return []
        if isinstance(message, CameraReach):
            # It carries the hub's present, and may come before hours of backlog, so it does not move the clock.
            before, after = (OUT_OF_REACH, ONLINE) if message.reachable else (ONLINE, OUT_OF_REACH)
            if self._states.get(message.camera) == before:
                self._set_state(message.camera, message.time, after)
            return list(self._output())
        self._now = max(self._now, message.time)
        if not isinstance(message, Tick):
            self._heard[message.camera] = self._now
            self._read(message)
        self._matcher.advance(self._now)
        if self._now >= self._swept + 1:
            self._end_silent_tracks()
        if self._now == self._swept or isinstance(message, Tick | TrackEnded):
            limits = self._settings.remember, self._retention_s, self._settings.max_identities
            self._editor.events += [announcements.ended(*end) for end in expire(self._gallery, self._now, *limits)]
        return list(self._output())

    def merge(self, identity: int, into: int) -> list[Event | Record]:
        """Either may have expired. The caller answers for what the gallery no longer holds of them."""
        operators.merge(self._gallery, self._editor, identity, into, self._now)
        return self._output()

    def split(self, visit: StoredVisit, later: Sequence[StoredVisit]) -> list[Event | Record]:
        """Give the visit a new identity, which the matcher will not join to the old one again.

        `later` are the rest of its track's visits.
        """
        operators.split(self._gallery, self._editor, visit, later)
        return self._output()

    def erase(self, identity: int | None, visits: Collection[tuple[str, float]] = ()) -> list[Event | Record]:
        """Forget a person, who may have expired, and any visits that are given by track and start.

        A track that they are on at the moment ends, and what more it sends is dropped.
        """
        person = self._gallery.person(identity)
        parts = {*(person.parts if person else ()), *operators.parts_of(self._gallery.parts.values(), set(visits))}
        for part in sorted(parts, key=lambda part: (part.start, int(part.key))):
            if part.open:
                self._tracks.end(part.track, "interrupted", review=False)
            self._tracks.pass_over(part)
            self._gallery.remove(part)
        return self._output()

    def keep_cameras(self, cameras: Collection[str], time: float) -> list[Event | Record]:
        """Close what is open of every other camera, for those that were removed while nothing could say so."""
        for camera in sorted({*self._gallery.in_view, *self._states}.difference(cameras)):
            self._tracks.end_all(camera, "interrupted")
            self._set_state(camera, time, REMOVED)
        return self._output()

    def search(self, vector: Vector, recipe: str, limit: int) -> list[Hit]:
        return search(self._gallery, np.asarray(vector, np.float32), recipe, limit)

    def topology(self) -> dict[str, Any]:
        return {"cameras": self._topology.cameras(), "links": self._topology.links()}

    def _read(self, message: Message) -> None:
        match message:
            case Presence():
                self._tracks.follow(message)
            case Signature() | Passage() | TrackEnded():
                self._tracks.read(message)
            case TrackStarted(camera, time):
                self._topology.notice(camera, time)
                self._tracks.start(message)
            case CameraOnline(camera, time):
                self._set_state(camera, time, ONLINE)
            case CameraOffline(camera, time, reason):
                self._tracks.end_all(camera, "camera_lost")
                self._set_state(camera, time, {"reason": reason})

    def _set_state(self, camera: str, time: float, state: dict[str, str]) -> None:
        """A restarted tracker repeats its camera's state, which is no news."""
        if self._states.get(camera) != state:
            self._states[camera] = state
            if state == REMOVED:
                del self._states[camera]
            self._gallery.write(Record("state", camera, self._states.get(camera)))
            kind = "camera.online" if state == ONLINE else "camera.offline"
            self._editor.events.append(Event(kind, time, None, {"camera": camera, **state}))

    def _end_silent_tracks(self) -> None:
        self._swept = self._now
        self._heard = {camera: self._heard.get(camera, self._now) for camera in self._gallery.in_view}
        for camera, heard in self._heard.items():
            if heard < self._now - self._silence_s:
                self._tracks.end_all(camera, "interrupted")

    def _output(self) -> list[Event | Record]:
        events, self._editor.events = self._editor.events, []
        return [*events, *self._gallery.records(), *self._topology.records()]
