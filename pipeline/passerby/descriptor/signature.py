"""A person's crop as one Euclidean vector, with no network and nothing learned.

The crop is shrunk to 16 x 48, balanced for the light and cut into 16 stripes. Each stripe gives four parts:

- dependence: the signed Brownian terms of six layers, as the logarithm of their matrix;
- grid: the signed correlations of the layers and position, in three cells across the stripe;
- colour and texture: the square roots of joint densities, which count a small bright bag as well as a large dark coat.

The stripes are then summed against cosine terms of height, so a slightly misplaced box changes little.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.descriptor.checks import require_bgr
from passerby.descriptor.cosine import Terms, byte_table, position_terms
from passerby.descriptor.kernels import stripes
from passerby.descriptor.kernels.stripes import COLOUR_BINS, HEIGHT, STRIPES, WIDTH

RECIPE = "brownian-1"

_HEIGHT_TERMS = 10
_COLOUR_ORDER = 4
_PART_WEIGHTS = {"dependence": 1.0, "grid": 0.6, "colour": 4.5, "texture": 5.0}


def _bell(length: int, centre: float, spread: float) -> NDArray[np.float64]:
    return np.exp(-0.5 * (((np.arange(length) + 0.5) / length - centre) / spread) ** 2)


def _orthonormal_cosines(length: int, terms: int) -> Terms:
    """The constant and the first cosine terms of position, as rows of unit length."""
    rows = np.vstack([np.ones(length, np.float32), position_terms(length, terms - 1).T])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _colour_terms() -> Terms:
    """Maps a density over the colour bins to its low-order cosine terms."""
    luma, blue, red = (_orthonormal_cosines(bins, bins) for bins in COLOUR_BINS)
    low_order = np.indices(COLOUR_BINS).sum(axis=0).ravel() <= _COLOUR_ORDER
    return np.ascontiguousarray(np.kron(np.kron(luma, blue), red)[low_order].T)


def _height_terms() -> Terms:
    terms = _orthonormal_cosines(STRIPES, _HEIGHT_TERMS)
    # What all stripes share is largely the camera's light. Heads and feet are mostly background.
    contrast = np.eye(STRIPES) - 0.45 / STRIPES
    return ((terms * _bell(STRIPES, 0.4, 0.47)) @ contrast).astype(np.float32)


_TABLE = byte_table(3) * np.float32(np.pi / 2)
_CENTRE = _bell(WIDTH, 0.5, 0.25).astype(np.float32)
_CELLS = np.array(
    [_bell(WIDTH, middle, 1 / 6) * _bell(WIDTH, 0.5, 0.3) for middle in (1 / 6, 1 / 2, 5 / 6)], np.float32
)
_NEIGHBOURS = np.array([_bell(STRIPES, (row + 0.5) / STRIPES, 0.5 / STRIPES) for row in range(STRIPES)], np.float32)
_COLOUR_TERMS = _colour_terms()
_BY_HEIGHT = _height_terms()


def _pooled(sums: Terms) -> Terms:
    """Each stripe's sums with a little of its neighbours'."""
    return (_NEIGHBOURS @ sums.reshape(STRIPES, -1)).reshape(sums.shape)


def _layers_and_weights(crop_bgr: NDArray[np.uint8]) -> tuple[Terms, Terms]:
    # Two quick steps cost the same for any crop, where one area average grows with its size.
    small = cv2.resize(crop_bgr, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(small, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    layers = stripes.person_layers(small)
    return layers, stripes.foreground(layers, _CENTRE)


def _dependence(layers: Terms, weights: Terms) -> Terms:
    terms, weighted = stripes.dependence_terms(layers, weights, _TABLE)
    return stripes.matrix_logs(_pooled(weighted.transpose(0, 2, 1) @ terms))


def _parts(crop_bgr: NDArray[np.uint8]) -> dict[str, Terms]:
    layers, weights = _layers_and_weights(crop_bgr)
    firsts, by_cell = stripes.grid_terms(layers, _CELLS)
    colour, texture = stripes.densities(layers, weights)
    return {
        "dependence": _dependence(layers, weights),
        "grid": stripes.correlations(_pooled(by_cell.transpose(0, 2, 1) @ firsts)),
        "colour": stripes.root_densities(_pooled(colour)) @ _COLOUR_TERMS,
        "texture": stripes.root_densities(_pooled(texture)),
    }


def brownian_signature(crop_bgr: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A unit vector for an upright person's crop of any size, shaped (height, width, 3), 8-bit BGR."""
    require_bgr(crop_bgr)
    return _by_height(np.hstack([_PART_WEIGHTS[name] * part for name, part in _parts(crop_bgr).items()]))


def dependence_signature(crop_bgr: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The first part alone, at half the cost. Within one view it tells people apart as well as the whole does."""
    return _by_height(_dependence(*_layers_and_weights(crop_bgr)))


def _by_height(by_stripe: Terms) -> NDArray[np.float32]:
    signature = (_BY_HEIGHT @ by_stripe).ravel()
    return signature / np.sqrt(signature @ signature)
