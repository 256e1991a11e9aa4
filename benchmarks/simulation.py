"""A SIMULATED site: WARD's people walk through its three cameras, into the real features stage and matcher.

python -m benchmarks.simulation DATA_DIR [--seeds N] [--first-seed N]
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks import traffic
from benchmarks.journeys import final_identities, summary, tally
from passerby.messages import Message, Shot, Signature
from passerby.pictures import Pixels
from passerby.settings.identity import FeatureSettings, MatchSettings
from passerby.stages.features import FeaturesStage
from passerby.stages.match import MatchStage
from passerby_workers.adapters.datasets import read_crop, read_people
from passerby_workers.stages.features import features_stage

Crops = dict[tuple[int, int], list[Pixels]]
"""By person and camera, both counted from 0."""
Signatures = Callable[[int, int, int], Signature]
"""Takes a person, a camera and the number of a crop."""

ALIKE = 10
CROPS = 10
ARRIVALS_PER_S = 0.1


def read_ward(folder: Path) -> Crops:
    ward, named = read_people(folder), dict[tuple[int, int], list[Pixels]]()
    for path, person, camera in zip(ward.paths, ward.people, ward.cameras - ward.cameras.min(), strict=True):
        named.setdefault((int(person), int(camera)), []).append(read_crop(path))
    return named


def dressed_alike(crops: Crops, people: list[int], donor: int) -> Crops:
    """Each of `people` keeps their own head and feet, and wears the donor's clothes as that camera saw them."""
    dressed = dict(crops)
    for place, person in enumerate(people):
        for camera in range(3):
            dressed[person, camera] = [crop.copy() for crop in crops[person, camera]]
            for number, crop in enumerate(dressed[person, camera]):
                height, width = crop.shape[:2]
                clothes = slice(round(0.17 * height), round(0.9 * height))
                crop[clothes] = cv2.resize(crops[donor, camera][(number + place) % CROPS], (width, height))[clothes]
    return dressed


def described(stage: FeaturesStage, crops: Crops, known: dict[bytes, Message]) -> Signatures:
    """The stage sees each crop once, however many runs use it."""

    def signature(person: int, camera: int, number: int) -> Signature:
        crop = crops[person, camera][number]
        if (key := crop.tobytes()) not in known:
            (known[key],) = stage.handle(Shot("", 0, "", (0, 0, 1, 1), 1, crop))
        found = known[key]
        assert isinstance(found, Signature)
        return found

    return signature


def run(signatures: Signatures, cast: list[int], seed: int, only: Collection[int] | None = None) -> Counter[str]:
    """One cold start, with nothing declared. `cast[n]` plays the simulation's person n."""
    visits = list(traffic.walks(seed, len(cast), 3, ARRIVALS_PER_S))

    def look(visit: traffic.Visit, time: float, quality: float) -> Message:
        number = (seed + int(2 * (time - visit.start) + 0.1)) % CROPS
        signature = signatures(cast[visit.person], int(visit.camera[-1]), number)
        return replace(
            signature, camera=visit.camera, time=time, track=visit.track, box=visit.box(time), quality=quality
        )

    stage = MatchStage(MatchSettings(), 86_400)
    output = (out for message in traffic.messages(iter(visits), look, seed) for out in stage.handle(message))
    return tally(visits, final_identities(output), only)


def cast_for(seed: int, crops: Crops) -> list[int]:
    return np.random.default_rng(seed).permutation(len(crops) // 3).tolist()


def run_alike(
    stage: FeaturesStage, crops: Crops, seed: int, known: dict[bytes, Message], apart: bool = False
) -> Counter[str]:
    """Ten people wear one donor's clothes, and only their own tracks are scored.

    They arrive one after another amid the others, or are kept `apart`, so that no two ever share a view.
    """
    *cast, donor = cast_for(seed, crops)
    alike = never_together(seed, len(cast)) if apart else range(25, 25 + ALIKE)
    return run(
        described(stage, dressed_alike(crops, [cast[place] for place in alike], donor), known), cast, seed, alike
    )


def never_together(seed: int, people: int) -> list[int]:
    """The first ten of whom no two are on the site at once. Nothing then shows that they are not one person."""
    spans: dict[int, tuple[float, float]] = {}
    for visit in traffic.walks(seed, people, 3, ARRIVALS_PER_S):
        spans[visit.person] = spans.get(visit.person, (visit.start,))[0], visit.end
    chosen, until = [], 0.0
    for person, (start, end) in sorted(spans.items(), key=lambda item: item[1][1]):
        if start > until:
            chosen, until = [*chosen, person], end
    return chosen[:ALIKE]


def simulate(stage: FeaturesStage, crops: Crops, seeds: range, known: dict[bytes, Message]) -> dict[str, Counter[str]]:
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    grey = {
        key: [cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)[..., None].repeat(3, 2) for crop in crops[key]] for key in crops
    }
    for seed in seeds:
        cast = cast_for(seed, crops)
        totals["everyone"] += run(described(stage, crops, known), cast, seed)
        totals["everyone, in grey"] += run(described(stage, grey, known), cast, seed)
        totals["alike"] += run_alike(stage, crops, seed, known)
        totals["alike, never together"] += run_alike(stage, crops, seed, known, apart=True)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=200, help="the defaults were chosen on lower ones")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    crops = read_ward(arguments.data / "people" / "ward")
    print(f"Simulation: {len(crops) // 3} people, 3 cameras, {arguments.seeds} cold starts")
    for name in ("default", "brownian"):
        stage = features_stage(FeatureSettings(signature=name))
        for label, counts in simulate(
            stage, crops, range(arguments.first_seed, arguments.first_seed + arguments.seeds), {}
        ).items():
            print(f"{name:9} {label:22} {summary(counts)}")


if __name__ == "__main__":
    main()
