"""The default `follow` beside OpenCV's CSRT and KCF, on the same decoded frames.

    python -m venv /tmp/opencv && /tmp/opencv/bin/pip install opencv-contrib-python-headless
    python -m benchmarks.follow DATA_DIR /tmp/opencv/bin/python

The contrib wheel would overwrite ours, so it gets an environment of its own.
"""

from benchmarks.timing import cpu_s  # isort: skip

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import numpy as np

import passerby
from passerby_workers.following import labelled_videos, read_truth, score_boxes

PEERS = ("CSRT", "KCF")


def measure(video: Path, truth: Path, peer_python: str) -> dict[str, tuple[float, float]]:
    """Each tracker's mean overlap in per cent, and its milliseconds a frame."""
    numbers, boxes = read_truth(truth)
    with av.open(str(video)) as container:
        rate = float(container.streams.video[0].average_rate or 30)
        frames = np.stack([frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)])
    frames = frames[numbers[0] - 1 : numbers[-1]]

    def ours() -> list:
        return list(passerby.follow(frames, boxes[0], rate=rate))

    runs = {"passerby": {"boxes": ours(), "cpu_s": cpu_s(ours, rounds=1)[0]}}
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "frames.npy", frames)
        for peer in PEERS:
            command = [peer_python, Path(__file__).with_name("opencv_trackers.py"), peer, path, str(boxes[0].tolist())]
            runs[peer] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    scores = {name: score_boxes(truth, dict(enumerate(run["boxes"], numbers[0]))) for name, run in runs.items()}
    return {name: (100 * scores[name].overlaps.mean(), 1e3 * run["cpu_s"] / len(frames)) for name, run in runs.items()}


def report(title: str, row: dict[str, tuple[float, float]]) -> None:
    cells = ", ".join(f"{name} {overlap:.1f} % at {ms:.2f} ms" for name, (overlap, ms) in row.items())
    print(f"{title}: {cells}; {row['CSRT'][1] / row['passerby'][1]:.0f} times CSRT's speed", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    rows = []
    for video, truth in labelled_videos(Path(sys.argv[1]) / "single"):
        rows.append(measure(video, truth, sys.argv[2]))
        report(video.stem, rows[-1])
    report("mean", {name: tuple(np.mean([row[name] for row in rows], axis=0)) for name in rows[0]})
