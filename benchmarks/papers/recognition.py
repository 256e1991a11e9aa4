"""The Brownian paper's re-identification experiments: MRCG against MRCG+B, by shots and by metric."""

from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from benchmarks.descriptor import SETS
from benchmarks.papers.page import Claim, Section, table
from passerby.descriptor.mrcg import Metric, mrcg_distances
from passerby.evaluation.grids import mean_grids
from passerby.evaluation.ranking import Ranking, Split, draw_splits, rank_people
from passerby_workers.adapters.datasets import read_crop, read_people
from passerby_workers.adapters.plots import plot_cmc
from passerby_workers.jobs.reidentification import describer

SHOTS = {"ilids": (1, 2), "ward": (1, 3, 5, 10)}
SPLITS = {"ilids": 6, "ward": 3}
SIGNATURES = {"mrcg": "MRCG", "mrcg-b": "MRCG+B"}
METRICS: tuple[Metric, ...] = get_args(Metric)
RELEVANT_LOSS = 3

Results = dict[tuple[str, int, str, str], Ranking]
"""By set, shots, metric and signature."""


def _one_probe_per_view(split: Split, cameras: np.ndarray) -> Split:
    """The paper makes one signature of each person on each camera."""
    views = {(answer, cameras[probe[0]]): probe for probe, answer in zip(split.probes, split.answers, strict=True)}
    return Split(split.gallery, list(views.values()), [answer for answer, _ in views])


def _measure(data: Path) -> Results:
    results: Results = {}
    for name, counts in SHOTS.items():
        people = read_people(data / "people" / name)
        for signature in SIGNATURES:
            grids = list(map(describer(signature), map(read_crop, people.paths)))
            for shots in counts:
                drawn = draw_splits(people.people, people.cameras, shots, SPLITS[name])
                splits = [_one_probe_per_view(split, people.cameras) for split in drawn]
                means = {
                    id(split): (mean_grids(grids, split.probes), mean_grids(grids, split.gallery)) for split in splits
                }
                for metric in METRICS:
                    distances = {key: mrcg_distances(*both, metric) for key, both in means.items()}
                    ranking = rank_people(iter(splits), lambda split, found=distances: found[id(split)])
                    results[name, shots, metric, signature] = ranking
    return results


def _claims(results: Results) -> list[Claim]:
    rank1 = {key: ranking.rank1 for key, ranking in results.items()}
    conditions = [(name, shots) for name, counts in SHOTS.items() for shots in counts]
    claim, claims = partial(Claim, "Brownian"), []
    for metric in METRICS:
        gains = [rank1[*each, metric, "mrcg-b"] - rank1[*each, metric, "mrcg"] for each in conditions]
        figure = f"rank-1 changes by {min(gains):+.1f} to {max(gains):+.1f} points"
        claims.append(
            claim(f"MRCG+B beats MRCG at every N, by the {metric} metric", figure, [gain > 0 for gain in gains])
        )
    series = [
        [rank1[name, shots, metric, signature] for shots in counts]
        for name, counts in SHOTS.items()
        for metric in METRICS
        for signature in SIGNATURES
    ]
    rises = [own[-1] - own[0] for own in series]
    losses = [rank1[*each, "geodesic", "mrcg-b"] - rank1[*each, "l1", "mrcg-b"] for each in conditions]
    return [
        *claims,
        claim(
            "More shots recognise better",
            f"rank-1 changes by {min(rises):+.1f} to {max(rises):+.1f} points from one shot to the most",
            [own == sorted(own) for own in series],
        ),
        claim(
            "Plain L1 loses no relevant accuracy on Brownian cells",
            f"{-max(losses):+.1f} to {-min(losses):+.1f} points against the geodesic; we allow -{RELEVANT_LOSS}",
            [loss < RELEVANT_LOSS for loss in losses],
        ),
    ]


def run(data: Path, plots: Path) -> Section:
    results = _measure(data)
    curves = {
        f"{title}, N = 1, {metric}": {label: results[name, 1, metric, key] for key, label in SIGNATURES.items()}
        for name, title in SETS.items()
        for metric in METRICS
    }
    for key, label in SIGNATURES.items():
        curves[f"WARD, {label}, geodesic"] = {f"N = {n}": results["ward", n, "geodesic", key] for n in SHOTS["ward"]}
    plot_cmc(plots / "cmc.png", curves)
    columns = [(metric, signature) for metric in METRICS for signature in SIGNATURES]
    rows = [
        [
            SETS[name],
            str(shots),
            *("{0.rank1:.1f} ({0.nauc:.1f})".format(results[name, shots, *each]) for each in columns),
        ]
        for name, counts in SHOTS.items()
        for shots in counts
    ]
    text = f"""## Re-identification

Rank-1 and (nAUC), in per cent. Every person is in the gallery, and has one probe from each other camera. i-LIDS has 119
people, about four crops of each and no camera labels; it gets {SPLITS["ilids"]} seeded splits.
WARD, with 70 people on three cameras, stands in for the paper's i-LIDS-MA and i-LIDS-AA; each camera is the gallery
once. Differences of two or three points are within the noise of so few people.

{table(["Set", "N", *(f"{SIGNATURES[signature]}, {metric}" for metric, signature in columns)], rows)}

![CMC curves](papers/cmc.png)"""
    return Section(_claims(results), text)
