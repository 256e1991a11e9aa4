"""The open tracks: where each is, what it has passed, and that every start gets an end."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from passerby.boxes import nearest_overlaps
from passerby.messages import Box, EndReason, Event, Passage, Presence, Record, Signature, TrackEnded, TrackStarted
from passerby.reid.announcements import where
from passerby.reid.edits import Editor
from passerby.reid.floors import Floors
from passerby.reid.gallery import Gallery
from passerby.reid.matcher import Matcher
from passerby.reid.parts import INSTANT_S, Part, space_of

CHECKPOINT_S = 5.0
"""A track's place is stored this often when nothing else changes."""
CROSSING = 0.1
"""A track may slide when it overlaps another by more than this, or is hidden."""


@dataclass(slots=True)
class _Track:
    """`zones` holds when it entered each zone that it is in."""

    start: float
    zones: dict[str, float] = field(default_factory=dict)


class OpenTracks:
    def __init__(
        self, gallery: Gallery, matcher: Matcher, editor: Editor, floors: Floors, records: Sequence[Record]
    ) -> None:
        self._gallery, self._matcher, self._editor, self._floors = gallery, matcher, editor, floors
        self._tracks = {
            record.key: _Track(record.value["start"], dict(record.value["zones"]))
            for record in records
            if record.kind == "track" and record.value
        }

    def start(self, started: TrackStarted) -> None:
        camera, time, name, box = started.camera, started.time, started.track, _plain(started.box)
        if name not in self._tracks:
            self._gallery.add(Part(str(self._gallery.count("part")), camera, name, time, box, time, box))
            self._tracks[name] = _Track(time)
            self._store(name)
            self._emit("track.started", time, None, where(camera, name, box))

    def read(self, message: Signature | Passage | TrackEnded) -> None:
        """What comes for a track that is not open is dropped."""
        if part := self._gallery.in_view.get(message.camera, {}).get(message.track):
            self._sighted(part, message.time, message.box)
            if isinstance(message, TrackEnded):
                self.end(part.track, message.reason)
            elif isinstance(message, Passage):
                self._pass(part, message)
            elif self._is_usable(message):
                self._matcher.observe(part, message)

    def follow(self, presence: Presence) -> None:
        listed = {target.track: target for target in presence.targets}
        for name in [name for name in self._gallery.in_view.get(presence.camera, ()) if name not in listed]:
            self.end(name, "interrupted")
        nearest = nearest_overlaps(np.array([target.box for target in listed.values()]))
        parts = self._gallery.in_view.get(presence.camera, {})
        for target, overlap in zip(listed.values(), nearest, strict=True):
            if part := parts.get(target.track):
                if (overlap > CROSSING or target.occluded) and overlap >= part.closest[0]:
                    part.closest = overlap, presence.time
                if not target.occluded:
                    self._sighted(part, presence.time, target.box)
                    self._floors.learn([other for other in self._gallery.siblings(part) if other.open], part)

    def end_all(self, camera: str, reason: EndReason) -> None:
        for name in list(self._gallery.in_view.get(camera, ())):
            self.end(name, reason)

    def end(self, name: str, reason: EndReason, review: bool = True) -> None:
        part, track = self._gallery.current[name], self._tracks[name]
        for zone in list(track.zones):
            self._pass(part, Passage(part.camera, part.last, name, part.box, "zone.left", zone))
        del self._tracks[name]
        self._store(name)
        if review:
            part = self._matcher.close(part)
        else:
            self._gallery.close(part)
        data = {"reason": reason, "duration_s": round(part.last - track.start, 3)}
        self._emit("track.ended", part.last, part.identity, where(part.camera, name, part.box) | data)

    def pass_over(self, erased: Part) -> None:
        """If its track goes on with someone else, what began during this part now begins with theirs."""
        if track := self._tracks.get(erased.track):
            resumed = erased.last + INSTANT_S

            def moved(time: float) -> float:
                return resumed if erased.start <= time < resumed else time

            track.start, track.zones = moved(track.start), {zone: moved(time) for zone, time in track.zones.items()}
            self._store(erased.track)

    def _is_usable(self, signature: Signature) -> bool:
        vector, space = signature.vector, self._gallery.spaces.get(space_of(signature))
        fits = vector.ndim == 1 and vector.dtype == np.float32 and (space is None or space.length == len(vector))
        return fits and 0 < np.abs(vector).max(initial=0) < 1e3 and 0 <= signature.quality <= 1

    def _sighted(self, part: Part, time: float, box: Box) -> None:
        if time <= part.last:
            return
        if time // CHECKPOINT_S != part.last // CHECKPOINT_S:
            self._gallery.changed(part)
        part.last, part.box = time, _plain(box)
        self._gallery.seen(part)

    def _pass(self, part: Part, passage: Passage) -> None:
        zones, data = self._tracks[part.track].zones, where(passage.camera, passage.track, passage.box)
        if passage.kind == "line.crossed":
            data |= {"line": passage.place, "direction": passage.direction}
        elif passage.kind == "zone.entered" and passage.place not in zones:
            zones[passage.place], data["zone"] = passage.time, passage.place
        elif passage.kind == "zone.left" and passage.place in zones:
            data |= {"zone": passage.place, "dwell_s": round(max(passage.time - zones.pop(passage.place), 0.0), 3)}
        else:
            return
        self._store(part.track)
        self._emit(passage.kind, passage.time, part.identity, data)

    def _store(self, name: str) -> None:
        track = self._tracks.get(name)
        self._gallery.write(
            Record("track", name, {"start": track.start, "zones": dict(track.zones)} if track else None)
        )

    def _emit(self, kind: str, time: float, identity: int | None, data: dict[str, Any]) -> None:
        self._editor.events.append(Event(kind, time, identity, data))


def _plain(box: Box) -> Box:
    return float(box[0]), float(box[1]), float(box[2]), float(box[3])
