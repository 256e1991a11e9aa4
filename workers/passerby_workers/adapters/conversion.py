"""From whatever a decoder produces to the one layout of `passerby.pictures`: upright, with square pixels."""

import cv2
import numpy as np
from av import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from passerby.pictures import Pixels, planes_of, size_of, to_bgr

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_PLANAR = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (420, 422, 444)}
_LUMA_TO_LIMITED = 219 / 255, 16.0
_CHROMA_TO_LIMITED = 224 / 255, 128 * 31 / 255
_UNNOTICED_STRETCH = 1.1  # People vary more than this, so it is not worth a resampling.


def clockwise_turn(frame: VideoFrame, rotate: int = 0) -> int:
    """The quarter turn, in degrees, that the file asks for, and `rotate` on top."""
    return (rotate - round(frame.rotation / 90) * 90) % 360


def to_jpeg(yuv: Pixels, most_width: int | None = None) -> bytes:
    width, height = size_of(yuv)
    if most_width and most_width < width:
        small = _blank(_even(most_width), _even(height * most_width / width))
        for plane, target in zip(planes_of(yuv), planes_of(small), strict=True):
            _transfer(plane, target, 0, None)
        yuv = small
    return cv2.imencode(".jpg", to_bgr(yuv), [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


class Converter:
    """The usual camera picture is copied once and nothing more. Not to be shared between threads."""

    def __init__(self, max_side: int, rotate: int = 0) -> None:
        self._max_side = max_side
        self._rotate = rotate
        self._reformatter = VideoReformatter()

    def convert(self, frame: VideoFrame, pixel_aspect: float = 1.0) -> Pixels:
        turn = clockwise_turn(frame, self._rotate)
        width, height = self._size(frame, pixel_aspect)
        layout = frame.format.name
        full_range = layout.startswith("yuvj") or frame.color_range == ColorRange.JPEG
        if layout not in _PLANAR:
            # The colour matrix is left as it is. Some cameras name one that FFmpeg refuses to convert.
            frame = self._reformatter.reformat(
                frame,
                format="yuv420p",
                src_colorspace=Colorspace.ITU601,
                dst_colorspace=Colorspace.ITU601,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            full_range = False
        if turn in (90, 270):
            width, height = height, width
        yuv = _blank(width, height)
        ranges = _LUMA_TO_LIMITED, _CHROMA_TO_LIMITED, _CHROMA_TO_LIMITED
        for plane, target, to_limited in zip(frame.planes, planes_of(yuv), ranges, strict=True):
            _transfer(_view(plane), target, turn, to_limited if full_range else None)
        return yuv

    def _size(self, frame: VideoFrame, pixel_aspect: float) -> tuple[int, int]:
        width, height = float(frame.width), float(frame.height)
        if _UNNOTICED_STRETCH < pixel_aspect <= 4:
            width *= pixel_aspect
        elif 1 / 4 <= pixel_aspect < 1 / _UNNOTICED_STRETCH:
            height /= pixel_aspect
        while max(width, height) > self._max_side:
            width, height = width / 2, height / 2
        return _even(width), _even(height)


def _even(side: float) -> int:
    return max(2, (round(side) + 1) // 2 * 2)


def _blank(width: int, height: int) -> Pixels:
    return np.empty((height * 3 // 2, width), np.uint8)


def _view(plane: VideoPlane) -> Pixels:
    return np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))


def _transfer(source: Pixels, target: Pixels, turn: int, to_limited: tuple[float, float] | None) -> None:
    """Shrink first, so that later steps touch fewer pixels. Each step writes straight to `target` where it can."""
    height, width = target.shape[::-1] if turn in (90, 270) else target.shape
    # OpenCV averages four pixels into one far faster than it does any other reduction without aliasing.
    while source.shape[1] > 2 * width + 3 and source.shape[0] > 2 * height + 3:
        source = np.asarray(cv2.resize(source, (source.shape[1] // 2, source.shape[0] // 2)))
    if source.shape != (height, width):
        source = np.asarray(cv2.resize(source, (width, height), dst=None if turn else target))
    if turn:
        source = np.asarray(cv2.rotate(source, _TURNS[turn], dst=target))
    if to_limited:
        cv2.convertScaleAbs(source, target, *to_limited)
    elif source is not target:
        target[:] = source
