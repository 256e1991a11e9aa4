"""Generated video: a bright square that moves one step a frame along the top of a dark picture."""

import subprocess
from fractions import Fraction

import av
import numpy as np

from passerby.pictures import planes_of
from support.needs import program

ENCODERS = {
    "h264": ("libx264", {"preset": "ultrafast", "x264-params": "repeat-headers=1:scenecut=0"}),
    "hevc": (
        "libx265",
        {"preset": "ultrafast", "crf": "18", "x265-params": "log-level=none:repeat-headers=1:scenecut=0:bframes=0"},
    ),
}


def square_x(number):
    """Its centre, as a fraction, on frame `number` (from 1)."""
    return 0.2 + 0.02 * ((number - 1) % 30)


def write_video(path, size=(320, 180), frames=20, rate=10, codec="h264", keyframes=10, stamps=None, noise=0):
    """`stamps` are in milliseconds. `noise` makes each frame fill several network packets."""
    (width, height), (encoder, options) = size, ENCODERS[codec]
    random = np.random.default_rng(0)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(encoder, rate, options | {"g": str(keyframes)}, width=width, height=height)
        stream.codec_context.thread_count = 1
        if stamps:
            stream.codec_context.time_base = Fraction(1, 1000)
        for number in range(1, frames + 1):
            picture = random.integers(40, 41 + noise, (height, width, 3), np.uint8)
            left = round((square_x(number) - 0.05) * width)
            picture[height // 10 : 3 * height // 10, left : left + width // 10] = 230
            picture[7 * height // 10 :, : width // 4] = 40, 40, 200
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts = stamps[number - 1] if stamps else number - 1
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def find_square(yuv):
    """Its centre, as fractions."""
    luma = planes_of(yuv)[0]
    rows, columns = np.nonzero(luma > 170)
    return (columns.mean() + 0.5) / luma.shape[1], (rows.mean() + 0.5) / luma.shape[0]


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-nostdin", "-loglevel", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]
