"""Ways for an appearance model to learn from what was just seen."""

import numpy as np
from numpy.typing import ArrayLike

from passerby.descriptor.checks import Floats


def running_mean(model: Floats, seen: Floats, rate: ArrayLike) -> Floats:
    """Move `rate` of the way to `seen`. `rate` broadcasts, so a rate of 0 freezes one block of the model."""
    return model + np.asarray(rate, model.dtype) * (seen - model)


def std_dev_update(reference: Floats, detected_std_devs: Floats) -> Floats:
    """Acharya and Sahoo's update: widen or narrow each layer of the reference towards the recent detections.

    `reference` is (..., pixels, layers), and `detected_std_devs` is (detections, ..., layers). Each sample moves away
    from its layer's mean by delta, the mean detected standard deviation less the reference's own. The paper prints
    delta with the other sign, which would move the model away from the detections. A sample stops at the mean.
    """
    mean = reference.mean(axis=-2, keepdims=True)
    delta = detected_std_devs.mean(axis=0)[..., None, :] - reference.std(axis=-2, keepdims=True)
    deviation = reference - mean
    return (mean + np.sign(deviation) * np.maximum(np.abs(deviation) + delta, 0)).astype(reference.dtype)
