"""Identities across cameras on real footage, with the default settings, and what the Brownian part adds to a signature.

python -m benchmarks.identities DATA_DIR [--altered NAME...] [--peer]
"""

import argparse
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.altered import ALTERATIONS, alter, videos_of
from benchmarks.handovers import score_results
from benchmarks.plain_matcher import run_peer
from passerby.evaluation.ranking import draw_splits, rank_people
from passerby.messages import Event, Message, Signature
from passerby.settings.identity import FeatureSettings
from passerby.stages.features import BROWNIAN_WEIGHT, PART_LENGTH
from passerby_workers.adapters.datasets import read_crop, read_people
from passerby_workers.analysis import Analysis, recorded_site
from passerby_workers.jobs.reidentification import comparer
from passerby_workers.stages.features import features_stage

SCENES = ("wisenet-5", "terrace", "terrace-relay")
WEIGHTS = (0, BROWNIAN_WEIGHT, 0.5, 1)


def measure(scene: Path, analysis: Analysis | None = None) -> dict[str, float]:
    """A track's delay runs from its start until an identity is first announced for it, and is endless if none is."""
    analysis = analysis or Analysis(recorded_site(videos_of(scene)))
    handle, starts, delays, shots = analysis.match.handle, dict[str, float](), dict[str, float](), list[Message]()

    def listen(message: Message) -> list[Message]:
        output = handle(message)
        shots.extend([message] * isinstance(message, Signature))
        for event in (each for each in output if isinstance(each, Event) and "track" in each.data):
            start = starts.setdefault(event.data["track"], event.time)
            if event.identity:
                delays.setdefault(event.data["track"], getattr(message, "time", start) - start)
        return output

    with TemporaryDirectory() as folder, patch.object(analysis.match, "handle", listen):
        numbering = analysis.run(Path(folder))
        final, announced = score_results(scene, Path(folder)), score_results(scene, Path(folder, "announced"))
    return final | {
        "as first announced": announced["IDF1"],
        "identities": len(numbering.people),
        "median delay, s": round(statistics.median(delays.get(track, np.inf) for track in starts), 1),
        "tracks": len(starts),
        "embeddings": len(shots),
        "detections": sum(tracker.counts["detections"] for tracker in analysis.trackers.values()),
    }


def brownian_share(folder: Path) -> dict[float, float]:
    """Single-shot rank-1 at each weight of the Brownian part."""
    crops, stage = read_people(folder), features_stage(FeatureSettings())
    vectors = np.array([stage.describe(read_crop(path)) for path in crops.paths])
    ranks = {}
    for weight in WEIGHTS:
        weighted = vectors.copy()
        weighted[:, -PART_LENGTH:] *= weight / BROWNIAN_WEIGHT
        weighted /= np.linalg.norm(weighted, axis=1, keepdims=True)
        ranking = rank_people(draw_splits(crops.people, crops.cameras), comparer(list(weighted), crops, None, False))
        ranks[weight] = float(ranking.cmc[0])
    return ranks


def show(title: str, figures: dict[str, float]) -> None:
    print(title, *(f"{label} {value}" for label, value in figures.items()), sep="   ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--altered", nargs="+", default=[], choices=ALTERATIONS, help="also run on such copies")
    parser.add_argument("--peer", action="store_true", help="also run the plain cross-camera peer")
    parser.add_argument("--scenes", nargs="+", default=SCENES, choices=SCENES)
    arguments = parser.parse_args()
    data = arguments.data
    for scene in (data / "scenes" / name for name in arguments.scenes):
        with TemporaryDirectory() as folder:
            for name in ("", *arguments.altered):
                figures = measure(alter(scene, name, Path(folder)) if name else scene)
                show(f"{scene.name} {name}", figures)
            if arguments.peer:
                run_peer(videos_of(scene), Path(folder))
                show(f"{scene.name} peer", score_results(scene, Path(folder)))
    for name in ("ilids", "ward"):
        ranks = brownian_share(data / "people" / name)
        print(
            f"{name} rank-1 by Brownian weight:", *(f"{weight}: {rank:.1f}" for weight, rank in ranks.items()), sep="  "
        )


if __name__ == "__main__":
    main()
