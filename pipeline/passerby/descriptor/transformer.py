"""Brownian descriptors as features for scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from passerby.descriptor.checks import as_floats
from passerby.descriptor.distances import upper_triangle
from passerby.descriptor.layers import feature_layers
from passerby.descriptor.matrices import Descriptor, Matrices
from passerby.descriptor.regions import describe, describe_grid
from passerby.errors import InputError

try:
    from sklearn.base import BaseEstimator, TransformerMixin
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "BrownianFeatures needs scikit-learn: pip install '.[sklearn]' in Passerby's folder"
    ) from error


class BrownianFeatures(TransformerMixin, BaseEstimator):
    """Turns each image into the upper triangles of its descriptors, so that Euclidean methods apply. Learns nothing.

    `layers` is one of the papers' mappings (5, 7, 11 or 17), or None when the images are your own layers already.
    With no `cell`, an image of any size gives one descriptor. With one, images of equal size give a grid of them.
    """

    def __init__(
        self,
        layers: int | None = 5,
        descriptor: Descriptor = "brownian",
        cell: int | None = None,
        step: int | None = None,
    ) -> None:
        self.layers, self.descriptor, self.cell, self.step = layers, descriptor, cell, step

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Matrices:
        rows = [self._features(image) for image in X]
        if not rows:
            raise InputError("there are no images to transform")
        if len({len(row) for row in rows}) > 1:
            raise InputError("the images give different numbers of features: make their sizes and layers equal")
        return np.stack(rows)

    def _features(self, image: ArrayLike) -> Matrices:
        layers = as_floats(image, "an image") if self.layers is None else feature_layers(image, self.layers)
        if self.cell is None:
            return upper_triangle(describe(layers, descriptor=self.descriptor))
        return upper_triangle(describe_grid(layers, self.cell, self.step or self.cell, self.descriptor)).ravel()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
