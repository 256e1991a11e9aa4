"""The descriptor beside dcor, and the `brownian` signature beside the 0287 network.

python -m benchmarks.descriptor DATA_DIR
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import passerby
from benchmarks.timing import cpu_s
from passerby.descriptor.matrices import standardised
from passerby.descriptor.mrcg import SIZE
from passerby.evaluation.ranking import draw_splits, rank_people
from passerby_workers.adapters.datasets import read_crop, read_people
from passerby_workers.adapters.embedder import load_embedder
from passerby_workers.adapters.models import model_path
from passerby_workers.jobs.reidentification import comparer

SETS = {"ilids": "i-LIDS", "ward": "WARD"}
PATCHES, DCOR_PATCHES = 1000, 20


def real_patches(data: Path, count: int = PATCHES) -> np.ndarray:
    """Seeded 16x16 patches of 11 layers from crops of people, shaped (count, 256, 11)."""
    random = np.random.default_rng(0)
    paths = [path for name in SETS for path in read_people(data / "people" / name).paths]
    patches = []
    for index in random.choice(len(paths), count):
        layers = passerby.feature_layers(cv2.resize(read_crop(paths[index]), SIZE), 11)
        left, top = random.integers(0, np.subtract(SIZE, 15))
        patches.append(layers[top : top + 16, left : left + 16].reshape(256, 11))
    return np.array(patches, np.float64)


def dcor_ways() -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    """Each does the least that gives the matrix: V squared of each pair of layers once, and then the division."""
    import dcor  # it compiles as it loads, and the papers' page has no need of it

    def matrices(squares_of: Callable[[np.ndarray, np.ndarray], object], regions: np.ndarray) -> np.ndarray:
        count, pixels, layers = regions.shape
        i, j = np.triu_indices(layers)
        by_layer, squares = regions.swapaxes(1, 2), np.empty((count, layers, layers))
        found = squares_of(by_layer[:, i].reshape(-1, pixels), by_layer[:, j].reshape(-1, pixels))
        squares[:, i, j] = squares[:, j, i] = np.reshape(found, (count, -1))
        return standardised(squares)

    def looped(method: str, xs: np.ndarray, ys: np.ndarray) -> list[float]:
        return [dcor.distance_covariance_sqr(x, y, method=method) for x, y in zip(xs, ys, strict=True)]

    ways = {method: partial(looped, method) for method in ("avl", "mergesort", "naive")}
    return {
        name: partial(matrices, way)
        for name, way in {"rowwise": partial(dcor.rowwise, dcor.distance_covariance_sqr), **ways}.items()
    }


def against_dcor(data: Path) -> None:
    patches, ways = real_patches(data), dcor_ways()
    few, exact = patches[:DCOR_PATCHES], passerby.brownian(patches)
    fast = partial(passerby.brownian, method="fast")
    ours = {
        "exact, batch": lambda: passerby.brownian(patches),
        "fast, batch": lambda: fast(patches),
        "exact, single calls": lambda: [passerby.brownian(patch) for patch in patches],
        "fast, single calls": lambda: [fast(patch) for patch in patches],
        "covariance, batch": lambda: passerby.covariance(patches),
    }
    times = cpu_s(*ours.values(), *(partial(way, few) for way in ways.values()))
    theirs = {name: spent / len(few) for name, spent in zip(ways, times[len(ours) :], strict=True)}
    print("16x16 patches of 11 layers, per patch")
    for name, spent in theirs.items():
        print(f"  dcor {name}: {1e6 * spent:.0f} us")
    for name, spent in zip(ours, times, strict=False):
        each = spent / len(patches)
        print(f"  {name}: {1e6 * each:.1f} us, {min(theirs.values()) / each:.0f} times dcor's best")
    print(f"  exact differs from dcor by at most {np.abs(exact[:200] - ways['rowwise'](patches[:200])).max():.1e}")
    for terms in (3, 4, 8):
        errors = np.abs(fast(patches, terms=terms) - exact)[:, *np.triu_indices(11, 1)]
        print(f"  fast with {terms} terms, off the diagonal: mean error {errors.mean():.4f}, worst {errors.max():.3f}")
    for count in (4, 40, 400):
        region = patches[:count].reshape(1, -1, 11)
        jobs = [partial(way, region) for way in (passerby.brownian, fast, ways["rowwise"], ways["mergesort"])]
        exact_ms, fast_ms, *dcor_ms = 1e3 * np.array(cpu_s(*jobs, rounds=1))
        print(f"{256 * count} pixels: exact {exact_ms:.1f} ms, fast {fast_ms:.3f} ms, dcor {min(dcor_ms):.0f} ms")


def against_the_network(data: Path) -> None:
    embed = load_embedder(model_path("reid-0287")).embed
    for name, title in SETS.items():
        people = read_people(data / "people" / name)
        crops = [read_crop(path) for path in people.paths]
        jobs = [
            lambda how=how, some=crops[:200]: [how(crop) for crop in some]
            for how in (passerby.brownian_signature, embed)
        ]
        ours, network = cpu_s(*jobs, rounds=3)
        print(
            f"{title}: signature {5e3 * ours:.0f} us a crop, network {5e3 * network:.0f} us, ratio {ours / network:.3f}"
        )
        signatures = [passerby.brownian_signature(crop) for crop in crops]
        for centred in (False, True):
            splits = draw_splits(people.people, people.cameras, count=100)
            ranking = rank_people(splits, comparer(signatures, people, None, centred))
            how = "less each camera's mean" if centred else "as it is"
            print(f"  {how}: rank-1 {ranking.rank1:.1f}, nAUC {ranking.nauc:.1f}, mAP {ranking.map:.1f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    against_dcor(Path(sys.argv[1]))
    against_the_network(Path(sys.argv[1]))
