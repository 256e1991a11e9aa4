"""The stages in one process, in order of time, so that the same frames always give the same result."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from passerby.messages import FILE_ENDED, CameraOffline, CameraOnline, Frame, Message, Sightings, Stage, Tick
from passerby.reid.reviews import WINDOW_S
from passerby.stages.track import TrackStage

TICK_S = 1.0
BATCH = 200
"""Messages wait for the later stages in batches, as a network that runs once in a while finds the caches cold."""


def _recording(camera: str, frames: Iterable[Frame]) -> Iterator[Frame | CameraOnline | CameraOffline]:
    yield CameraOnline(camera, time := 0.0)
    for frame in frames:
        time = frame.time
        yield frame
    yield CameraOffline(camera, time, FILE_ENDED)


def run_inline(
    recordings: Mapping[str, Iterable[Frame]],
    trackers: Mapping[str, TrackStage],
    features: Stage,
    match: Stage,
    batch: int = BATCH,
) -> Iterator[tuple[Frame | None, list[Message]]]:
    """Yield each frame with its `Sightings` and, now and then, the matcher's output. All recordings start at time 0."""
    waiting: list[Message] = []

    def catch_up() -> list[Message]:
        described = [each for message in waiting for each in features.handle(message)]
        waiting.clear()
        return [each for message in described for each in match.handle(message)]

    next_tick = TICK_S
    for message in heapq.merge(*map(_recording, recordings, recordings.values()), key=attrgetter("time")):
        tracker = trackers[message.camera]
        if message.time >= next_tick:
            waiting.append(Tick(message.time))
            next_tick = message.time + TICK_S
        tracked = [*(tracker.close() if isinstance(message, CameraOffline) else ()), *tracker.handle(message)]
        waiting += [each for each in tracked if not isinstance(each, Sightings)]
        results: list[Message] = [each for each in tracked if isinstance(each, Sightings)]
        yield message if isinstance(message, Frame) else None, results + (catch_up() if len(waiting) >= batch else [])
    # Decisions that would wait for more evidence get none.
    waiting += [Tick(next_tick + wait_s) for wait_s in range(round(WINDOW_S))]
    yield None, catch_up()
