"""Comparing people by MRCG signatures."""

from collections.abc import Sequence

import numpy as np

from passerby.descriptor.checks import Floats
from passerby.descriptor.matrices import Matrices
from passerby.descriptor.mrcg import Metric, mrcg_distances, mrcg_mean
from passerby.evaluation.ranking import Group, Split

_PROBES_AT_ONCE = 256


def mean_grids(grids: Sequence[Floats], groups: list[Group]) -> Matrices:
    return np.stack([mrcg_mean([grids[index] for index in group]) for group in groups])


def grid_distances(grids: Sequence[Floats], metric: Metric, split: Split) -> Matrices:
    """From the mean grid of each probe to that of each gallery entry."""
    gallery, starts = mean_grids(grids, split.gallery), range(0, len(split.probes), _PROBES_AT_ONCE)
    batches = (mean_grids(grids, split.probes[at : at + _PROBES_AT_ONCE]) for at in starts)
    return np.vstack([mrcg_distances(probes, gallery, metric) for probes in batches])
