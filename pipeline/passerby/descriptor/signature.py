"""A person's crop as one Euclidean vector, with no network."""

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.descriptor.cosine import byte_table

RECIPE = "brownian-0"
_TABLE = np.hstack([np.full((256, 1), 0.3, np.float32), byte_table(3)])


def brownian_signature(crop_bgr: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A unit vector: the signed terms of the colour layers, stripe by stripe."""
    colour = cv2.cvtColor(cv2.resize(crop_bgr, (16, 48), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2YCrCb)
    colour[..., 1:] = np.clip(colour[..., 1:] * 4.0 - 384, 0, 255)
    terms = _TABLE[colour[:, 3:13].reshape(8, -1, 3).astype(int)]
    joint = np.einsum("spa,spb,spc->sabc", terms[:, :, 0], terms[:, :, 1], terms[:, :, 2]).ravel()
    return joint / np.linalg.norm(joint)
