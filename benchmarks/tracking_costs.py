"""What the tracker's parts cost, and how that grows: `python -m benchmarks.tracking_costs DATA_DIR`."""

import argparse
import re
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import cv2
import numba
import numpy as np

from benchmarks.altered import videos_of
from passerby.messages import Frame
from passerby.pictures import from_bgr, to_bgr
from passerby.tracking import background, search
from passerby.tracking.track import Track
from passerby_workers.adapters.video import read_video
from passerby_workers.config.model import Config
from passerby_workers.stages.track import TrackStages


def spend(stages: TrackStages, frames: list[Frame], cameras: int = 1) -> tuple[float, float]:
    """The track stage's processor milliseconds per second of video, and the mean number of tracks."""
    own = [stages.stage(str(camera), "run") for camera in range(cameras)]
    began, tracks = time.process_time(), 0
    for frame in frames:
        for stage in own:
            stage.handle(frame)
        tracks += own[0].tracks
    return 1000 * (time.process_time() - began) / frames[-1].time, tracks / len(frames)


def search_cost(stages: TrackStages, frames: list[Frame]) -> float:
    """Microseconds for each search of one target, with its Kalman step, amid the rest of the stage's work."""
    spent, follow = [], Track.follow

    def timed(*arguments: object) -> bool:
        began = time.thread_time()
        if searched := follow(*arguments):
            spent.append(time.thread_time() - began)
        return searched

    with patch.object(Track, "follow", timed):
        spend(stages, frames)
    return 1e6 * float(np.mean(spent))


def vector_width(kernel: numba.core.dispatcher.Dispatcher) -> int:
    """The most floats that one arithmetic instruction takes. Cached code cannot be read, so it is compiled again."""
    fresh = numba.njit(kernel.signatures[0], **{"fastmath": True, "error_model": "numpy"})(kernel.py_func)
    widths = re.findall(r"= f(?:add|sub|mul) [a-z ]*<(\d+) x float>", fresh.inspect_llvm(fresh.signatures[0]))
    return max(map(int, widths), default=1)


def tiled(frames: list[Frame], across: int, down: int) -> list[Frame]:
    """Copies of the street's busy band, each at another moment, as one crowded view."""
    bands = [to_bgr(frame.yuv)[110:380] for frame in frames]
    copies = np.arange(across * down).reshape(down, across) * 13
    return [
        replace(frame, yuv=from_bgr(np.vstack([np.hstack([bands[at + lag] for lag in row]) for row in copies])))
        for at, frame in enumerate(frames[:50])
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    scenes, stages = parser.parse_args().data / "scenes", TrackStages(Config(cameras={}))
    clips = {
        name: list(islice(read_video(videos_of(scenes / name)[0], name), 300)) for name in ("pets09-s2l1", "mot16-09")
    }
    for name, frames in clips.items():
        print(f"search on {name}: {search_cost(stages, frames):.0f} us per target and frame")
    search.cost_map(*(np.ones(shape, np.float32) for shape in ((2, 2, search.DEPTH),) * 2), np.ones((2, 2), np.float32))
    for kernel in (search.cost_map, background._compare, background._learn):
        print(f"{kernel.__name__}: {vector_width(kernel)} floats at a time")
    street = clips["pets09-s2l1"]
    empty = cv2.resize(np.median([to_bgr(frame.yuv) for frame in street[::20]], axis=0).astype(np.uint8), (640, 360))
    idle = [Frame("", number / 10, number, from_bgr(empty)) for number in range(1200)]
    print(f"empty scene at 10 fps: {spend(stages, idle)[0]:.2f} ms a second")
    for cameras in (1, 4, 16):
        print(f"{cameras} cameras: {spend(stages, street[:70], cameras)[0] / cameras:.1f} ms a second each")
    for across, down in ((1, 1), (2, 2), (3, 6)):
        spent, people = spend(stages, tiled(street, across, down))
        print(f"{people:.0f} people in one view: {spent:.0f} ms a second, {spent / people:.1f} each")


if __name__ == "__main__":
    main()
