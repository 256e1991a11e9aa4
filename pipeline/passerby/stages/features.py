"""The features stage: each shot becomes one Euclidean signature."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.descriptor.signature import RECIPE, brownian_signature
from passerby.messages import Message, Shot, Signature
from passerby.pictures import Pixels
from passerby.reid.sketch import sketch

BROWNIAN_WEIGHT = 0.25
"""The length of the Brownian part, beside an embedding of length one."""
ALONE_LENGTH, PART_LENGTH = 1024, 256
"""The Brownian signature is sketched down to this many floats, since each one is sent, held and stored."""
THUMBNAIL_HEIGHT_PX = 128
GREY_SPREAD = 0.5
"""A crop whose chroma varies by less than this many levels was taken without colour."""


@dataclass(frozen=True)
class Embedder:
    """A network that maps a BGR crop to a vector. Its `name` changes whenever its weights do."""

    name: str
    embed: Callable[[Pixels], NDArray[np.float32]]


class FeaturesStage:
    def __init__(self, embedder: Embedder | None = None, thumbnails: bool = False) -> None:
        self._embedder = embedder
        self._thumbnails = thumbnails
        self.recipe = (
            f"{embedder.name}+{BROWNIAN_WEIGHT}*{RECIPE}@{PART_LENGTH}" if embedder else f"{RECIPE}@{ALONE_LENGTH}"
        )

    def describe(self, crop_bgr: Pixels) -> NDArray[np.float32]:
        """A unit vector. Only vectors of one recipe can be compared."""
        brownian = brownian_signature(crop_bgr)
        if self._embedder is None:
            return _unit(sketch(brownian, ALONE_LENGTH))
        parts = _unit(self._embedder.embed(crop_bgr)), BROWNIAN_WEIGHT * _unit(sketch(brownian, PART_LENGTH))
        return _unit(np.concatenate(parts))

    def handle(self, message: Message) -> list[Message]:
        if not isinstance(message, Shot):
            return [message]
        return [
            Signature(
                message.camera,
                message.time,
                message.track,
                message.box,
                message.quality,
                self.recipe,
                is_grey(message.crop),
                self.describe(message.crop),
                _thumbnail(message.crop) if self._thumbnails else None,
            )
        ]


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / (np.linalg.norm(vector) + 1e-12)


def is_grey(crop_bgr: Pixels) -> bool:
    """Whether the camera saw no colour, as in night mode. An even tint does not count as colour."""
    return bool(cv2.meanStdDev(cv2.cvtColor(crop_bgr, cv2.COLOR_BGR2YCrCb))[1][1:].max() < GREY_SPREAD)


def _thumbnail(crop_bgr: Pixels) -> bytes:
    height, width = crop_bgr.shape[:2]
    scale = min(THUMBNAIL_HEIGHT_PX / max(height, width), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = cv2.resize(crop_bgr, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
