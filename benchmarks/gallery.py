"""The matcher at scale, on SYNTHETIC signatures: accuracy, time and memory as the gallery grows.

python -m benchmarks.gallery DATA_DIR [--visits N]

There are too few real people for this. Each made-up person is a random blend of WARD's, with the changes from camera
to camera and shot to shot of one real person. Such people have fewer near twins than real ones.
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import msgpack
import numpy as np
import psutil

from benchmarks import traffic
from benchmarks.journeys import final_identities, summary, tally
from benchmarks.simulation import CROPS, read_ward
from passerby.messages import Event, Message, Record, Signature, TrackEnded
from passerby.reid.parts import Vector
from passerby.settings.identity import FeatureSettings, MatchSettings
from passerby.stages.match import MatchStage
from passerby_workers.stages.features import features_stage

GALLERY = 10_000


def synthetic(real: Vector, recipe: str) -> traffic.Look:
    """`real` is shaped (people, cameras, crops, length)."""
    means = real.mean(axis=(1, 2))
    changes, centre = real - means[:, None, None], means.mean(axis=0)

    @lru_cache(maxsize=20_000)
    def person(number: int) -> Vector:
        blend = np.random.default_rng(number).standard_normal(len(real), np.float32)
        return centre + blend @ (means - centre) / np.float32(np.sqrt(len(real)))

    def look(visit: traffic.Visit, at: float, quality: float) -> Message:
        camera, crop = int(visit.camera.rpartition("-")[2]) % 3, int(2 * (at - visit.start) + 0.1) % CROPS
        vector = person(visit.person) + changes[visit.person % len(real), camera, crop]
        return Signature(visit.camera, at, visit.track, visit.box(at), quality, recipe, False, vector)

    return look


@dataclass
class Stretch:
    """What happened while some number of visits ended. Times are the processor's, and include packing the records."""

    events: list[Event] = field(default_factory=list)
    decisions_s: list[float] = field(default_factory=list)
    cpu_s: float = 0
    visits: int = 0


def stretches(stage: MatchStage, messages: Iterator[Message], lengths: Iterator[int]) -> Iterator[Stretch]:
    """A decision is the handling of a signature or of a track's end."""
    stretch, length = Stretch(), next(lengths)
    for message in messages:
        began = time.thread_time()
        output = stage.handle(message)
        msgpack.packb([each.value for each in output if isinstance(each, Record)])
        stretch.cpu_s += (spent_s := time.thread_time() - began)
        stretch.events += [each for each in output if isinstance(each, Event) and each.type.startswith("identity")]
        if isinstance(message, Signature | TrackEnded):
            stretch.decisions_s.append(spent_s)
        stretch.visits += isinstance(message, TrackEnded)
        if stretch.visits == length:
            yield stretch
            if not (length := next(lengths, 0)):
                return
            stretch = Stretch()


def timing(stage: MatchStage, stretch: Stretch) -> str:
    median, p99 = 1000 * np.quantile(stretch.decisions_s, [0.5, 0.99])
    per_visit = 1000 * stretch.cpu_s / stretch.visits
    return f"{stage.size:6} live   decision median {median:.2f} ms, p99 {p99:.2f} ms   {per_visit:.2f} ms a visit"


def growth(look: traffic.Look, visits: int) -> None:
    print(f"40 cameras, one arrival a second, room for {GALLERY} identities")
    stage = MatchStage(MatchSettings(max_identities=GALLERY), 86_400)
    walking, walked = itertools.tee(traffic.walks(0, visits, 40, 1.0))
    ends = [end for end in (200, 2000, *range(10_000, visits, 10_000)) if end < visits] + [visits]
    lengths = (b - a for a, b in itertools.pairwise([0, *ends]))
    for end, stretch in zip(ends, stretches(stage, traffic.messages(walking, look), lengths), strict=False):
        identities = final_identities(stretch.events)
        # The last few are still in view, and the first few were named in the stretch before.
        scored = list(itertools.islice(walked, stretch.visits))[20:-20]
        megabytes = psutil.Process().memory_info().rss / 1e6
        print(f"{end:7} visits {timing(stage, stretch)}   {megabytes:.0f} MB")
        print(f"{'':15}{summary(tally(scored, identities))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--visits", type=int, default=100_000)
    arguments = parser.parse_args()
    features, crops = features_stage(FeatureSettings()), read_ward(arguments.data / "people" / "ward")
    real = np.array([[features.describe(crop) for crop in views] for views in crops.values()])
    look = synthetic(real.reshape(-1, 3, *real.shape[1:]), features.recipe)
    growth(look, arguments.visits)


if __name__ == "__main__":
    main()
