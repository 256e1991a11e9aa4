"""Pictures as decoders produce them: planar YUV 4:2:0 (I420), limited range, with even sides.

One array shaped (height * 3 / 2, width) holds the three planes. It is half the size of BGR, and only the parts that
a network looks at are ever converted.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Size = tuple[int, int]
"""Width and height."""


def size_of(yuv: Pixels) -> Size:
    return yuv.shape[1], yuv.shape[0] * 2 // 3


def planes_of(yuv: Pixels) -> tuple[Pixels, Pixels, Pixels]:
    """Views of Y, Cb and Cr. The last two have half the width and height."""
    width, height = size_of(yuv)
    chroma = yuv[height:].reshape(2, height // 2, width // 2)
    return yuv[:height], chroma[0], chroma[1]


def to_bgr(yuv: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(yuv, cv2.COLOR_YUV2BGR_I420))


def from_bgr(bgr: Pixels) -> Pixels:
    """Both sides must be even."""
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420))


def crop_bgr(yuv: Pixels, left: float, top: float, right: float, bottom: float) -> Pixels:
    """Convert one region, given in pixels. It is cut to the picture and to even corners, and is never empty."""
    luma, blue, red = planes_of(yuv)
    rows, columns = blue.shape
    x0, y0 = min(max(round(left / 2), 0), columns - 1), min(max(round(top / 2), 0), rows - 1)
    x1, y1 = min(max(round(right / 2), x0 + 1), columns), min(max(round(bottom / 2), y0 + 1), rows)
    parts = luma[2 * y0 : 2 * y1, 2 * x0 : 2 * x1], blue[y0:y1, x0:x1], red[y0:y1, x0:x1]
    return to_bgr(np.concatenate(parts, axis=None).reshape(-1, 2 * (x1 - x0)))
