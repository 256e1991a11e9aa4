"""What one camera costs, measured by running every stage on it, and how many such cameras the box can carry."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from threading import Event

from passerby.errors import InputError
from passerby.messages import Frame, Sightings
from passerby.pictures import size_of
from passerby.stages.inline import run_inline
from passerby.stages.match import MatchStage
from passerby.tracking.budget import RELAXED
from passerby_workers.adapters.sources import Picture, Source
from passerby_workers.config.cameras import Camera
from passerby_workers.config.model import Config
from passerby_workers.process.memory import settle_memory
from passerby_workers.stages.features import features_stage
from passerby_workers.stages.track import TrackStages

BETWEEN_PROCESSES = 1.3
"""A running site also pays for messages, commits and metrics."""
SETTLE_S = 1.0
"""Opening the stream and meeting everyone who is already in view are paid once, so they are left out."""


@dataclass(frozen=True, slots=True)
class Cost:
    """`cores` is processor time over watched time, and `people` the mean number in view."""

    width: int
    height: int
    rate: float
    people: float
    cores: float

    def cameras(self, cores: float) -> int:
        """How many such cameras keep `cores` below the load at which trackers would stop giving effort back."""
        return int(cores * RELAXED / (self.cores * BETWEEN_PROCESSES))


def measure(camera: Camera, config: Config, seconds: float, on_second: Callable[[], object] = lambda: None) -> Cost:
    """Watch in real time, as work that comes in bursts finds the caches cold and costs more. Raises SourceError."""
    stage = TrackStages(config).stage("camera", "capacity", camera)
    features = features_stage(config.features, config.device)
    match = MatchStage(config.matching, config.retention.signatures)
    settle_memory()
    source = Source(camera, config.decoding, time.monotonic, Event())
    marks: list[tuple[float, float]] = []

    def frames() -> Iterator[Frame]:
        start, told = None, 0
        with closing(source.pictures()) as pictures:
            for number, picture in enumerate(each for each in pictures if isinstance(each, Picture)):
                start = picture.time if start is None else start
                if (watched_s := picture.time - start) >= SETTLE_S:
                    marks.append((watched_s, time.process_time()))
                if watched_s >= SETTLE_S + seconds:
                    return
                if watched_s >= told + 1:
                    told += 1
                    on_second()
                if watched_s >= stage.next_time:
                    yield Frame("camera", watched_s, number + 1, picture.pixels(), picture.damaged)

    size, counts = (0, 0), []
    for frame, results in run_inline({"camera": frames()}, {"camera": stage}, features, match, batch=1):
        size = size_of(frame.yuv) if frame else size
        counts += [len(result.targets) for result in results if isinstance(result, Sightings)]
    if len(marks) < 2:
        raise InputError(f"the video ended too soon to measure: it takes {SETTLE_S + 1:.0f} s or more")
    watched_s, spent_s = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
    return Cost(
        *(source.received.size or size), (len(marks) - 1) / watched_s, sum(counts) / len(counts), spent_s / watched_s
    )
