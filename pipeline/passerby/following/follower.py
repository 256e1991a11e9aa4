"""The one loop of every method: predict, search, and learn from what was seen."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike

from passerby.descriptor.checks import as_floats, chosen, require_finite
from passerby.errors import InputError
from passerby.following.matches import SMALLEST_SIDE, Match, Model, box_around, centre_of
from passerby.following.methods import METHODS, Method, MethodName
from passerby.messages import Box
from passerby.pictures import Pixels, from_bgr, size_of
from passerby.tracking.motion import Motion


def _model(yuv: Pixels, box: Box, method: Method) -> Model:
    # Each kind loads kernels of its own, which the others should not wait for.
    if method.descriptor == "signed":
        from passerby.following.signed import SignedModel

        return SignedModel(yuv, box, method.occlusion)
    if method.descriptor == "pixels":
        from passerby.following.subspace import SubspaceModel

        return SubspaceModel(yuv, box)
    from passerby.following.scanning import ScannedModel

    return ScannedModel(yuv, box, method)


class Follower:
    """Follows one target through pictures laid out as `passerby.pictures` describes. Boxes are corners, in pixels."""

    def __init__(self, yuv: Pixels, box: ArrayLike, method: MethodName | Method = "brownian", time: float = 0) -> None:
        self._method = method if isinstance(method, Method) else chosen(METHODS, method, "method")
        self._size = size_of(yuv)
        self.box = checked_box(box, *self._size)
        self._model = _model(yuv, self.box, self._method)
        self._motion = Motion(self.box, time) if self._method.kalman else None

    def step(self, yuv: Pixels, time: float) -> Match:
        """Where the target is in the next picture. While it is hidden, that is where it is expected."""
        if size_of(yuv) != self._size:
            raise InputError("the picture changed size from {}x{} to {}x{}".format(*self._size, *size_of(yuv)))
        expected = self.box
        if self._motion:
            x, y = centre_of(self._motion.box_at(time))
            x, y = min(max(x, 0), self._size[0]), min(max(y, 0), self._size[1])
            expected = box_around(x, y, self.box[2] - self.box[0], self.box[3] - self.box[1])
        match = self._model.search(yuv, expected)
        if not match.seen:
            match = match._replace(box=expected)
        else:
            if self._motion:
                self._motion.follow(time, match.box)
            if self._method.update != "none":
                self._model.learn(yuv, match.box)
        self.box = match.box
        return match


def follow(
    images: Iterable[ArrayLike], box: ArrayLike, method: MethodName | Method = "brownian", rate: float = 30
) -> Iterator[Box]:
    """The target's box in each 8-bit grey or BGR image, from its `box` in the first, at `rate` images a second.

    A box is left, top, right and bottom, in pixels.
    """
    if not 0 < rate < np.inf:
        raise InputError(f"rate must be a positive number of images a second, not {rate}")
    follower = None
    for number, image in enumerate(images):
        if follower is None:
            follower = Follower(_as_yuv(image), box, method)
        else:
            follower.step(_as_yuv(image), number / rate)
        yield follower.box


def _as_yuv(image: ArrayLike) -> Pixels:
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,)) or not pixels.size:
        raise InputError(f"an image must be 8-bit grey or BGR, but this is {pixels.dtype} {pixels.shape}")
    if pixels.shape[2:] != (3,):
        pixels = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR))
    if pixels.shape[0] % 2 or pixels.shape[1] % 2:
        pixels = np.pad(pixels, ((0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)), mode="edge")
    return from_bgr(pixels)


def checked_box(box: ArrayLike, width: int, height: int) -> Box:
    corners = as_floats(box, "the box")
    if corners.shape != (4,):
        raise InputError(f"a box is left, top, right and bottom, not an array shaped {corners.shape}")
    require_finite(corners, "the box")
    left, top, right, bottom = corners.tolist()
    if min(right - left, bottom - top) < SMALLEST_SIDE:
        raise InputError(f"the box is {right - left:g} by {bottom - top:g}: it needs {SMALLEST_SIDE} pixels a side")
    inside = max(min(right, width) - max(left, 0), 0) * max(min(bottom, height) - max(top, 0), 0)
    if 2 * inside < (right - left) * (bottom - top):
        raise InputError(f"the box is off the picture: at least half of it must lie within {width}x{height}")
    return left, top, right, bottom
