"""Scoring a signature on a folder of labelled crops."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from passerby.descriptor.mrcg import Metric, mrcg_grid
from passerby.descriptor.signature import brownian_signature
from passerby.evaluation.grids import grid_distances
from passerby.evaluation.ranking import Split
from passerby.evaluation.vectors import vector_distances, without_camera_means
from passerby.pictures import Pixels
from passerby.settings.identity import FeatureSettings
from passerby_workers.adapters.datasets import People

SignatureName = Literal["default", "brownian", "mrcg", "mrcg-b"]
Description = NDArray[np.floating]


def describer(signature: SignatureName) -> Callable[[Pixels], Description]:
    if signature == "default":
        from passerby_workers.stages.features import features_stage  # only this one needs the network's runtime

        return features_stage(FeatureSettings()).describe
    if signature == "brownian":
        return brownian_signature
    return partial(mrcg_grid, descriptor="covariance" if signature == "mrcg" else "brownian")


def comparer(
    descriptions: list[Description], people: People, metric: Metric | None, camera_means: bool
) -> Callable[[Split], Description]:
    """Grids are compared by `metric`. With none, the descriptions are vectors."""
    if metric:
        return partial(grid_distances, descriptions, metric)
    vectors = np.stack(descriptions)
    return partial(vector_distances, without_camera_means(vectors, people.cameras) if camera_means else vectors)
