"""The track stage of one camera: frames in; sightings, track changes, shots and passages out."""

import math
from collections import Counter
from functools import partial

from passerby.boxes import clipped
from passerby.messages import (
    Box,
    CameraOffline,
    EndReason,
    Frame,
    Message,
    Passage,
    Presence,
    Sighting,
    Sightings,
    Tick,
    TrackEnded,
    TrackStarted,
)
from passerby.pictures import size_of
from passerby.settings.places import Places
from passerby.tracking.shots import ShotChooser
from passerby.tracking.track import Track
from passerby.tracking.tracker import Tracker
from passerby.zones import PlaceWatcher, ignored

PRESENCE_S = 0.5


class TrackStage:
    def __init__(self, camera: str, tracker: Tracker, places: Places) -> None:
        self.camera, self._tracker = camera, tracker
        self._shots, self._watcher = ShotChooser(), PlaceWatcher(places)
        self._size = (1, 1)
        self._time = self._presence_at = -math.inf
        self.set_places(places)

    @property
    def counts(self) -> Counter[str]:
        return self._tracker.counts

    @property
    def tracks(self) -> int:
        """How many are open."""
        return sum(bool(track.name) for track in self._tracker.tracks)

    @property
    def next_time(self) -> float:
        """A frame before this time would only be answered with predictions."""
        return self._tracker.next_time

    def set_places(self, places: Places) -> None:
        self._watcher.places = places
        self._tracker.ignored = partial(ignored, places) if places.ignore else None

    def handle(self, message: Message) -> list[Message]:
        if isinstance(message, Frame):
            return self._see(message)
        if isinstance(message, CameraOffline):
            return [*self.close("camera_lost"), message]
        return [] if isinstance(message, Tick) else [message]

    def close(self, reason: EndReason = "interrupted") -> list[Message]:
        """End every open track."""
        return [message for track in self._tracker.clear() for message in self._end(track, reason)]

    def _see(self, frame: Frame) -> list[Message]:
        camera = self.camera
        time = self._time = max(frame.time, self._time)
        self._size = size_of(frame.yuv)
        self.counts["frames"] += 1
        started, ended, detected, doubtful = self._tracker.update(frame.yuv, time)
        messages = [message for track, reason in ended for message in self._end(track, reason)]
        messages += [TrackStarted(camera, time, track.name, self._visible(track.box)) for track in started]
        tracks = [track for track in self._tracker.tracks if track.name]
        targets = tuple(
            Sighting(track.name, self._visible(track.box), track.score, track.occluded or not track.shown)
            for track in tracks
        )
        if self._presence_at == -math.inf or (targets and time - self._presence_at >= PRESENCE_S):
            self._presence_at = time
            messages.append(Presence(camera, time, targets))
        shown = tuple(target for target, track in zip(targets, tracks, strict=True) if track.shown)
        if detected and not frame.damaged:
            messages += self._shots.choose(
                frame, shown, {track.name for track in detected}, {track.name for track in doubtful}
            )
        if self._watcher.is_needed:
            messages += self._passages(time, started, [track for track in tracks if track.shown])
        messages.append(Sightings(camera, time, frame.number, shown))
        return messages

    def _end(self, track: Track, reason: EndReason) -> list[Message]:
        self._shots.forget(track.name)
        ended = TrackEnded(self.camera, track.seen_at, track.name, self._visible(track.seen_box), reason)
        return [*self._watcher.end(ended), ended]

    def _passages(self, time: float, started: list[Track], shown: list[Track]) -> list[Passage]:
        for track in started:
            began, box, emerged = track.origin
            self._watcher.begin(began, track.name, self._fractions(box), emerged)
        standing = [Sighting(each.name, self._fractions(each.standing), each.score, each.occluded) for each in shown]
        return self._watcher.update(self.camera, time, standing)

    def _visible(self, box: Box) -> Box:
        return self._fractions(clipped(box, self._size))

    def _fractions(self, box: Box) -> Box:
        width, height = self._size
        return box[0] / width, box[1] / height, box[2] / width, box[3] / height
