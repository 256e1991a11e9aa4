"""The Mean Riemannian Covariance Grid (MRCG) of Bak and others, and MRCG+B, which has Brownian cells."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from passerby.descriptor import spectra
from passerby.descriptor.checks import chosen, require_bgr
from passerby.descriptor.distances import tangent_vector, whitened_distance
from passerby.descriptor.layers import feature_layers
from passerby.descriptor.matrices import Descriptor, Matrices
from passerby.descriptor.means import riemannian_mean
from passerby.descriptor.regions import describe_grid
from passerby.errors import InputError
from passerby.pictures import Pixels

Metric = Literal["l1", "tangent-l1", "geodesic"]

SIZE, CELL, STEP, LAYERS = (64, 192), 16, 8, 11
RIDGE = 1e-3
_NEAREST = 1e-6  # two equal cells must not divide by zero


def mrcg_grid(crop_bgr: Pixels, descriptor: Descriptor = "covariance") -> Matrices:
    """One shot as 161 matrices of 11 layers: 16x16 cells at step 8 over the crop, at 64x192 with channels equalised."""
    require_bgr(crop_bgr)
    equalised = cv2.merge([cv2.equalizeHist(plane) for plane in cv2.split(cv2.resize(crop_bgr, SIZE))])
    cells = describe_grid(feature_layers(equalised, LAYERS), CELL, STEP, descriptor)
    return cells.reshape(-1, LAYERS, LAYERS) + RIDGE * np.eye(LAYERS)


def mrcg_mean(grids: ArrayLike) -> Matrices:
    """The signature of several shots, (shots, cells, n, n): each cell's Riemannian mean."""
    stack = _as_grids(grids, "grids")
    return stack[0] if len(stack) == 1 else riemannian_mean(stack.swapaxes(0, 1), tolerance=0.05)


def mrcg_distances(probes: ArrayLike, gallery: ArrayLike, metric: Metric = "geodesic") -> Matrices:
    """From each of `probes` to each of `gallery`, both (signatures, cells, n, n): the harmonic mean over the cells.

    That ranks as the summed 1 / distance does, so cells that match count for more than cells that are hidden.
    """
    compare = chosen({"l1": _l1, "tangent-l1": _tangent_l1, "geodesic": _geodesic}, metric, "metric")
    first, second = _as_grids(probes, "probes"), _as_grids(gallery, "gallery")
    if first.shape[1:] != second.shape[1:]:
        raise InputError(f"grids shaped {first.shape[1:]} and {second.shape[1:]} cannot be compared")
    cells = first.shape[1]
    return cells / sum(1 / (compare(first[:, cell], second[:, cell]) + _NEAREST) for cell in range(cells))


def _as_grids(grids: ArrayLike, name: str) -> Matrices:
    stack = spectra.as_matrices(grids, name)
    if stack.ndim != 4 or not stack.size:
        raise InputError(f"{name} must be shaped (count, cells, n, n), not {stack.shape}")
    return stack


def _l1(a: Matrices, b: Matrices) -> Matrices:
    return cdist(a.reshape(len(a), -1), b.reshape(len(b), -1), "cityblock")


def _tangent_l1(a: Matrices, b: Matrices) -> Matrices:
    return cdist(tangent_vector(a), tangent_vector(b), "cityblock")


def _geodesic(a: Matrices, b: Matrices) -> Matrices:
    positive = spectra.positive(b)
    return np.stack([whitened_distance(whitener, positive) for whitener in spectra.whitener(a)])
