"""Finding the visits that look like a picture, for the command line and the web API."""

import io
import warnings
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from PIL import Image

from passerby.errors import InputError
from passerby.pictures import Pixels
from passerby.tracking.shots import shrunk
from passerby_workers.config.model import Config
from passerby_workers.stages.features import features_stage
from passerby_workers.stages.match import request

MAX_BYTES = 30_000_000
MAX_PIXELS = 50_000_000
MIN_SIDE_PX = 8
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")

_stage = lru_cache(maxsize=1)(features_stage)


def search_picture(config: Config, picture: bytes, limit: int) -> list[dict[str, Any]]:
    """The nearest visit of each identity, nearest first, with its `distance`. The picture shows one whole person."""
    crop = _decode(picture)
    stage = _stage(config.features, config.device)
    question = {"do": "search", "vector": stage.describe(crop).tolist(), "recipe": stage.recipe, "limit": limit}
    matches: list[dict[str, Any]] = request(config, question)["matches"]
    return matches


def _decode(picture: bytes) -> Pixels:
    if len(picture) > MAX_BYTES:
        raise InputError(f"the picture is larger than {MAX_BYTES // 1_000_000} MB")
    too_large = InputError(f"the picture has more than {MAX_PIXELS // 1_000_000} million pixels")
    unreadable = InputError("the picture is not a whole JPEG, PNG, WebP, BMP or TIFF file")
    # Only Pillow tells the size before decoding. OpenCV then turns the picture upright and scales 16 bits to 8.
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(picture), formats=FORMATS) as header:
            pixels = header.width * header.height
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError):
        raise unreadable from None
    if pixels > MAX_PIXELS:
        raise too_large
    if (crop := cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)) is None:
        raise unreadable
    height, width = crop.shape[:2]
    if min(height, width) < MIN_SIDE_PX or width > 1.2 * height:
        raise InputError(f"the picture is {width}x{height}: crop it to one upright person, from head to feet")
    return shrunk(np.asarray(crop, np.uint8))
