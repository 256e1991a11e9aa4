"""What each of the matcher's mechanisms earns: `python -m benchmarks.matcher_ablation DATA_DIR`.

Each scene is tracked once. What the matcher got is then replayed with one mechanism off.
"""

import argparse
import math
import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from benchmarks import market, simulation
from benchmarks.altered import videos_of
from benchmarks.identities import SCENES, measure
from passerby.messages import Message, Sightings
from passerby.settings.identity import FeatureSettings, MatchSettings
from passerby.stages.inline import run_inline
from passerby.stages.match import MatchStage
from passerby_workers.analysis import Analysis, recorded_site
from passerby_workers.stages.features import features_stage

WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "the cameras' means": {"space.PEOPLE_PER_CAMERA": 0},
    "learned steadiness": {"space.Steadiness.observe": lambda *_: None},
    "more steadiness on one camera": {"space.ONE_VIEW": 0},
    "the allowance for near twins": {"likeness.FLATTEN": 0},
    "learned travel times": {"topology.Topology.learn": lambda *_: None},
    "shared floors": {"floors.MOST_ERROR": 0},
    "caution with young tracks": {"matcher.HASTE": 0},
    "reviews after a track's end": {"reviews.Reviews.ask.__defaults__": (0.0,)},
    "reviews of whole journeys": {"matcher._latest_journey": lambda _: []},
    "cuts where a track slid": {"slides.PLAINLY_SAME": -math.inf},
    "trust in the two sides of a cut": {"evidence.SAME_TRACK": 0},
    "trims of overlapping tracks": {"conflicts.INSTANT_S": math.inf},
    "evictions": {"matcher.EVICT": math.inf},
    "look-alikes": {"lookalikes.TWINS": math.inf},
}
ALIKE_SEEDS = range(4)
Run = Callable[[], dict[str, float]]


def _footage(scene: Path) -> Run:
    analysis = Analysis(recorded_site(videos_of(scene)))
    recordings = {name: analysis.frames(name) for name in analysis.paths}
    passing_on = SimpleNamespace(handle=lambda message: [message])
    recorded = [
        each for _, some in run_inline(recordings, analysis.trackers, analysis.features, passing_on) for each in some
    ]

    def replayed(*_: object) -> Iterator[tuple[None, list[Message]]]:
        return ((None, [each] if isinstance(each, Sightings) else analysis.match.handle(each)) for each in recorded)

    def run() -> dict[str, float]:
        analysis.match = MatchStage(MatchSettings(), 86_400)
        with patch("passerby_workers.analysis.run.run_inline", replayed):
            return measure(scene, analysis)

    return run


def _alike(data: Path) -> Run:
    stage, crops, known = features_stage(FeatureSettings()), simulation.read_ward(data / "people/ward"), {}
    return lambda: {"wrong": sum(simulation.run_alike(stage, crops, seed, known)["wrong"] for seed in ALIKE_SEEDS)}


def _ablate(data: Path, source: str) -> list[dict[str, float]]:
    if source in SCENES:
        run = _footage(data / "scenes" / source)
    else:
        run = _alike(data) if source == "alike" else lambda: market.replay(data / "market")
    results = []
    for changes in WITHOUT.values():
        with ExitStack() as stack:
            for name, value in changes.items():
                stack.enter_context(patch(f"passerby.reid.{name}", value))
            results.append(run())
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sources = "market", "alike", *SCENES
    with multiprocessing.Pool() as pool:
        results = dict(zip(sources, pool.starmap(_ablate, [(data, each) for each in sources], 1), strict=True))
    columns = [("wisenet-5", "hand-overs right"), ("wisenet-5", "identities")]
    columns += [(scene, figure) for scene in SCENES[1:] for figure in ("IDF1", "as first announced")]
    columns += [("market", "IDF1"), ("market", "wrong links, %"), ("alike", "wrong")]
    print("| Without |", " | ".join(": ".join(column) for column in columns), "|\n" + "|---" * (1 + len(columns)) + "|")
    for at, name in enumerate(WITHOUT):
        print(f"| {name} |", " | ".join(str(results[source][at][figure]) for source, figure in columns), "|")


if __name__ == "__main__":
    main()
