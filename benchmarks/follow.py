"""The default `follow` beside OpenCV's CSRT and KCF, on the same decoded frames.

    python -m venv /tmp/opencv && /tmp/opencv/bin/pip install opencv-contrib-python-headless
    python -m benchmarks.follow DATA_DIR /tmp/opencv/bin/python

The contrib wheel would overwrite ours, so it gets an environment of its own.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
import numpy as np

import passerby
from benchmarks.timing import cpu_s
from passerby.evaluation.following import score_following
from passerby.evaluation.tracks import corners_of
from passerby_workers.adapters.datasets import read_rows
from passerby_workers.adapters.video import describe_video
from passerby_workers.jobs.following import labelled_videos, read_truth

PEERS = ("CSRT", "KCF")
SCENES = ("mot16-09", "pets09-s2l1", "caviar-corridor", "tud-campus")
FEWEST_FRAMES, MOST_FRAMES = 40, 100


def measure(video: Path, numbers: np.ndarray, truth: np.ndarray, peer_python: str) -> dict[str, tuple[float, float]]:
    """Each tracker's mean overlap in per cent, and its milliseconds a frame."""
    with av.open(str(video)) as container:
        wanted = islice(container.decode(video=0), numbers[0] - 1, numbers[-1])
        frames = np.stack([frame.to_ndarray(format="bgr24") for frame in wanted])
    rate = describe_video(video).rate

    def ours() -> list:
        return list(passerby.follow(frames, truth[0], rate=rate))

    runs = {"passerby": {"boxes": ours(), "cpu_s": cpu_s(ours, rounds=1)[0]}}
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "frames.npy", frames)
        for peer in PEERS:
            command = [peer_python, Path(__file__).with_name("opencv_trackers.py"), peer, path, str(truth[0].tolist())]
            runs[peer] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    scores = {
        name: score_following(numbers, truth, np.array(run["boxes"])[numbers - numbers[0]])
        for name, run in runs.items()
    }
    return {name: (100 * scores[name].overlaps.mean(), 1e3 * run["cpu_s"] / len(frames)) for name, run in runs.items()}


def pedestrians(video: Path, truth: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each person's first frames within the picture, whether or not someone stands in front."""
    size, rows = describe_video(video), read_rows(truth)
    corners = corners_of(rows)
    rows = rows[(rows[:, 6] != 0) & (corners[:, 0] > 0) & (corners[:, 2] < size.width) & (rows[:, 4] >= 12)]
    for person in np.unique(rows[:, 1]):
        own = rows[rows[:, 1] == person]
        own = own[own[:, 0].argsort()]
        if len(own := own[own[:, 0] < own[0, 0] + MOST_FRAMES]) >= FEWEST_FRAMES:
            yield own[:, 0].astype(int), corners_of(own)


def mean_of(rows: list[dict[str, tuple[float, float]]]) -> dict[str, tuple[float, float]]:
    return {name: tuple(np.mean([row[name] for row in rows], axis=0)) for name in rows[0]}


def report(title: str, row: dict[str, tuple[float, float]]) -> None:
    cells = ", ".join(f"{name} {overlap:.1f} % at {ms:.2f} ms" for name, (overlap, ms) in row.items())
    print(f"{title}: {cells}; {row['CSRT'][1] / row['passerby'][1]:.0f} times CSRT's speed", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    data, peer_python, rows = Path(sys.argv[1]), sys.argv[2], []
    for video, truth in labelled_videos(data / "single"):
        numbers, boxes = read_truth(truth)
        rows.append(measure(video, np.array(numbers), boxes, peer_python))
        report(video.stem, rows[-1])
    report("mean", mean_of(rows))
    for scene in SCENES:
        [(video, truth)] = labelled_videos(data / "scenes" / scene)
        rows = [measure(video, *person, peer_python) for person in pedestrians(video, truth)]
        report(f"{scene}, {len(rows)} people", mean_of(rows))
