"""The papers' feature mappings: a picture becomes layers of position, value and gradient."""

import numpy as np
from numpy.typing import ArrayLike

from passerby.descriptor.checks import Floats, as_picture
from passerby.errors import InputError

_BGR_TO_GREY = np.array([0.114, 0.587, 0.299], np.float32)
# For each count of layers: whether it needs colour, and whether it keeps the two slopes.
_MAPPINGS = {5: (False, False), 7: (False, True), 11: (True, False), 17: (True, True)}


def feature_layers(image: ArrayLike, count: int = 5) -> Floats:
    """Map a grey (height, width) or BGR (height, width, 3) image to (height, width, count).

    | count | after x and y                                            |
    | 5     | grey value, gradient magnitude, orientation              |
    | 7     | grey value, Ix, Iy, magnitude, orientation               |
    | 11    | value, magnitude and orientation of each colour in turn  |
    | 17    | value, Ix, Iy, magnitude and orientation of each in turn |

    Slopes are central differences, with the edge repeated. Orientation is arctan(Ix / Iy), and 0 on flat ground.
    """
    if count not in _MAPPINGS:
        raise InputError(f"the papers' mappings have 5, 7, 11 or 17 layers, not {count!r}")
    in_colour, with_slopes = _MAPPINGS[count]
    picture = as_picture(image, "the image")
    height, width, channels = picture.shape
    if channels != 3 and (in_colour or channels != 1):
        needed = "a BGR image" if in_colour else "a grey or BGR image"
        raise InputError(f"{count} layers need {needed}, but this one has {channels} channel(s)")
    planes = picture.transpose(2, 0, 1) if in_colour or channels == 1 else (picture @ _BGR_TO_GREY)[None]
    padded = np.pad(planes, ((0, 0), (1, 1), (1, 1)), mode="edge")
    across, down = (padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]) / 2, (padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]) / 2
    magnitude = np.sqrt(across * across + down * down)
    orientation = np.arctan2(np.where(down < 0, -across, across), np.abs(down))
    parts = (planes, across, down, magnitude, orientation) if with_slopes else (planes, magnitude, orientation)
    layers = np.empty((height, width, int(count)), picture.dtype)
    layers[..., 0], layers[..., 1] = np.arange(width), np.arange(height)[:, None]
    for index, part in enumerate(parts):
        for channel, plane in enumerate(part):
            layers[..., 2 + channel * len(parts) + index] = plane
    return layers
