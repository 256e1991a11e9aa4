"""The stages in one process, in order of time, so that the same frames always give the same result."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from passerby.messages import FILE_ENDED, CameraOffline, CameraOnline, Frame, Message, Sightings, Stage, Tick
from passerby.stages.track import TrackStage

TICK_S = 1.0


def _recording(camera: str, frames: Iterable[Frame]) -> Iterator[Frame | CameraOnline | CameraOffline]:
    yield CameraOnline(camera, time := 0.0)
    for frame in frames:
        time = frame.time
        yield frame
    yield CameraOffline(camera, time, FILE_ENDED)


def run_inline(
    recordings: Mapping[str, Iterable[Frame]], trackers: Mapping[str, TrackStage], features: Stage, match: Stage
) -> Iterator[tuple[Frame | None, list[Message]]]:
    """Yield each frame with its `Sightings` and the matcher's output. All recordings start at time 0."""

    def pass_on(tracked: list[Message]) -> list[Message]:
        results: list[Message] = []
        for message in tracked:
            if isinstance(message, Sightings):
                results.append(message)
            else:
                for described in features.handle(message):
                    results += match.handle(described)
        return results

    next_tick = TICK_S
    for message in heapq.merge(*map(_recording, recordings, recordings.values()), key=attrgetter("time")):
        tracker = trackers[message.camera]
        results = []
        if message.time >= next_tick:
            results += match.handle(Tick(message.time))
            next_tick = message.time + TICK_S
        if isinstance(message, CameraOffline):
            results += pass_on(tracker.close())
        results += pass_on(tracker.handle(message))
        yield message if isinstance(message, Frame) else None, results
