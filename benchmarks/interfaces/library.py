"""Each public call of the library, in processor time after a warm-up."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import passerby
from benchmarks.interfaces.inputs import Inputs
from benchmarks.timing import cpu_s
from passerby.descriptor.transformer import BrownianFeatures
from passerby.following.methods import METHODS


class Arrays:
    def __init__(self, given: Inputs) -> None:
        picture, scale = given.picture, given.scale
        self.picture, self.layers = picture, passerby.feature_layers(picture, 11)
        self.pixels = self.layers.reshape(-1, 11)
        self.boxes = [(0, top, 32, top + 64) for top in range(20 * scale)]
        self.crops = [np.roll(picture[:128, :48], shift, axis=0) for shift in range(4 * scale)]
        self.grids = np.stack([passerby.mrcg_grid(crop) for crop in self.crops])
        self.matrices = self.grids.reshape(-1, 11, 11)
        self.images = [np.roll(picture[:240, :144], shift % 8, axis=1) for shift in range(5 * scale)]


CALLS: dict[str, Callable[[Arrays], object]] = {
    "feature_layers": lambda given: passerby.feature_layers(given.picture, 11),
    "brownian": lambda given: passerby.brownian(given.pixels),
    "brownian, fast": lambda given: passerby.brownian(given.pixels, "fast"),
    "covariance": lambda given: passerby.covariance(given.pixels),
    "correlation": lambda given: passerby.correlation(given.pixels),
    "describe, one box": lambda given: passerby.describe(given.layers, given.boxes[0]),
    "describe, many boxes": lambda given: passerby.describe(given.layers, given.boxes),
    "describe_grid": lambda given: passerby.describe_grid(given.layers),
    "dense_scan": lambda given: passerby.dense_scan(given.layers[..., :5], (32, 64), 2),
    "dense_scan, covariance": lambda given: passerby.dense_scan(given.layers[..., :5], (32, 64), 2, "covariance"),
    "brownian_signature": lambda given: passerby.brownian_signature(given.picture),
    "mrcg_grid": lambda given: passerby.mrcg_grid(given.picture),
    "mrcg_mean": lambda given: passerby.mrcg_mean(given.grids),
    "mrcg_distances": lambda given: passerby.mrcg_distances(given.grids[:4], given.grids),
    **{
        name: lambda given, name=name: getattr(passerby, name)(given.matrices[0], given.matrices)
        for name in ("euclidean_distance", "l1_distance", "tangent_l1_distance", "geodesic_distance")
    },
    **{
        name: lambda given, name=name: getattr(passerby, name)(given.matrices)
        for name in ("tangent_vector", "euclidean_mean", "log_euclidean_mean", "riemannian_mean")
    },
    **{
        f"follow, {name}": lambda given, name=name: list(passerby.follow(given.images, (50, 60, 82, 124), name))
        for name in METHODS
    },
    "BrownianFeatures": lambda given: BrownianFeatures().transform(given.crops),
}


def times(given: Inputs) -> Iterator[tuple[str, float]]:
    arrays = Arrays(given)
    for name, call in CALLS.items():
        function, comma, variant = name.partition(",")
        yield f"`{function}`{comma}{variant}", cpu_s(partial(call, arrays), rounds=2)[0]
