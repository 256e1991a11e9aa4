"""What is computed: arrays in, values out; no sockets, files, threads or clock.

Names load on first use, because numba costs a process 140 MB and most processes need none of them.
"""

# ruff: noqa: F401 (the imports below are for type checkers and editors)

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from passerby.descriptor.distances import (
        euclidean_distance,
        geodesic_distance,
        l1_distance,
        tangent_l1_distance,
        tangent_vector,
    )
    from passerby.descriptor.layers import feature_layers
    from passerby.descriptor.matrices import brownian, correlation, covariance
    from passerby.descriptor.means import euclidean_mean, log_euclidean_mean, riemannian_mean
    from passerby.descriptor.mrcg import mrcg_distances, mrcg_grid, mrcg_mean
    from passerby.descriptor.regions import dense_scan, describe, describe_grid
    from passerby.descriptor.signature import brownian_signature
    from passerby.errors import InputError
    from passerby.following.follower import follow
    from passerby.following.methods import Method

_MODULES = {
    "descriptor.distances": "euclidean_distance geodesic_distance l1_distance tangent_l1_distance tangent_vector",
    "descriptor.layers": "feature_layers",
    "descriptor.matrices": "brownian correlation covariance",
    "descriptor.means": "euclidean_mean log_euclidean_mean riemannian_mean",
    "descriptor.mrcg": "mrcg_distances mrcg_grid mrcg_mean",
    "descriptor.regions": "dense_scan describe describe_grid",
    "descriptor.signature": "brownian_signature",
    "errors": "InputError",
    "following.follower": "follow",
    "following.methods": "Method",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'passerby' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"passerby.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
