"""A recording with its result rows drawn on it."""

import colorsys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import av
import cv2
import numpy as np

from passerby.messages import Frame
from passerby.pictures import Pixels, from_bgr, size_of, to_bgr
from passerby_workers.adapters.video import VideoInfo

TRAIL_S = 2
GOLDEN_RATIO = 0.618034  # steps of this size keep neighbouring ids far apart in hue
TIME_BASE = Fraction(1, 90_000)

Row = list[float]
Trail = deque[tuple[float, int, int]]


def _rows_by_frame(lines: Iterable[str]) -> Iterator[list[Row]]:
    """Every frame's rows from frame 1 on, without end."""
    expected = 1
    for number, rows in groupby(([float(cell) for cell in line.split(",")] for line in lines), key=lambda row: row[0]):
        yield from ([] for _ in range(expected, int(number)))
        yield list(rows)
        expected = int(number) + 1
    while True:
        yield []


def _draw(picture: Pixels, row: Row, video: VideoInfo, trail: Trail, time: float) -> None:
    height, width = picture.shape[:2]
    x, y, across, down = np.multiply(row[2:6], (width / video.width, height / video.height) * 2).round().astype(int)
    colour = [255 * channel for channel in colorsys.hsv_to_rgb(row[1] * GOLDEN_RATIO % 1, 0.75, 1)]
    weight, size = max(round(height / 400), 1), max(height / 900, 0.4)
    trail.append((time, x + across // 2, y + down))
    while trail[0][0] < time - TRAIL_S:
        trail.popleft()
    cv2.polylines(picture, [np.array([point[1:] for point in trail], np.int32)], False, colour, weight, cv2.LINE_AA)
    cv2.rectangle(picture, (x, y), (x + across, y + down), colour, weight)
    label = str(int(row[1]))
    (text_width, text_height), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, size, weight)
    x, y = max(x, 0), max(y, text_height + 4)
    cv2.rectangle(picture, (x, y - text_height - 4), (x + text_width + 4, y), colour, -1)
    cv2.putText(picture, label, (x + 2, y - 2), cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), weight, cv2.LINE_AA)


def render(frames: Iterable[Frame], video: VideoInfo, rows: Path, target: Path, on_frame: Callable[[], object]) -> None:
    """Write H.264 with one colour, number and trail per id."""
    trails: defaultdict[float, Trail] = defaultdict(deque)
    with av.open(target.absolute(), "w", format="mp4") as container, rows.open() as lines:
        stream = container.add_stream("h264", Fraction(video.rate).limit_denominator(1001), {"preset": "veryfast"})
        stream.codec_context.time_base = TIME_BASE
        for frame, boxes in zip(frames, _rows_by_frame(lines), strict=False):
            if frame.number == 1:
                stream.width, stream.height = size_of(frame.yuv)
            picture = to_bgr(frame.yuv)
            for row in boxes:
                _draw(picture, row, video, trails[row[1]], frame.time)
            drawn = av.VideoFrame.from_ndarray(from_bgr(picture), format="yuv420p")
            drawn.pts, drawn.time_base = round(frame.time / TIME_BASE), TIME_BASE
            container.mux(stream.encode(drawn))
            on_frame()
        container.mux(stream.encode())
