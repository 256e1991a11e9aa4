"""The usual stack: YOLOX-nano or person-detection-0200 on whole frames, and a tracker from the `trackers` package.

It runs in an environment of its own (`pip install trackers openvino av`), as `trackers` brings a second OpenCV, and so
imports nothing of ours. It writes MOTChallenge rows, and prints the processor seconds that the frames took.
"""

import os

os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import math
import time
from pathlib import Path

import av
import cv2
import numpy as np
import openvino
import supervision
import trackers

LONG_SIDE, LEAST_SCORE, SAME_PERSON = 416, 0.1, 0.6
TRACKERS = {
    "botsort": (trackers.BoTSORTTracker, {"track_activation_threshold": 0.6, "enable_cmc": False}),
    "bytetrack": (trackers.ByteTrackTracker, {"track_activation_threshold": 0.6}),
    "ocsort": (trackers.OCSORTTracker, {}),
}
ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}


class SsdFinder:
    """The picture is squeezed to the network's own size."""

    def __init__(self, model: Path, width: int, height: int) -> None:
        self.infer, self.corners = openvino.compile_model(model, "CPU", ONE_THREAD), np.tile([width, height], 2)
        self.size = tuple(self.infer.input().shape)[:1:-1]

    def __call__(self, frame: av.VideoFrame) -> supervision.Detections:
        small = cv2.resize(frame.to_ndarray(format="bgr24"), self.size)
        picture, _, confidence, *box = self.infer(np.float32(np.moveaxis(small, 2, 0)[None]))[0].reshape(-1, 7).T
        kept = (picture == 0) & (confidence > LEAST_SCORE)
        corners = np.transpose(box)[kept] * self.corners
        return supervision.Detections(corners, confidence=confidence[kept], class_id=np.zeros(len(corners), int))


class YoloxFinder:
    """The network is reshaped to the picture, so that the peer spends nothing on padding."""

    def __init__(self, model: Path, width: int, height: int) -> None:
        self.zoom = LONG_SIDE / max(width, height)
        self.shrunk = round(self.zoom * width), round(self.zoom * height)
        across, down = (32 * math.ceil(side / 32) for side in self.shrunk)
        self.padding = 0, down - self.shrunk[1], 0, across - self.shrunk[0]
        graph = openvino.Core().read_model(model)
        graph.reshape([1, 3, down, across])
        self.infer = openvino.compile_model(graph, "CPU", ONE_THREAD)
        grids = [np.indices((down // step, across // step))[::-1].reshape(2, -1).T for step in (8, 16, 32)]
        self.anchors = np.concatenate(grids)
        self.steps = np.repeat([8, 16, 32], [len(grid) for grid in grids])[:, None] / self.zoom

    def __call__(self, frame: av.VideoFrame) -> supervision.Detections:
        small = cv2.resize(frame.to_ndarray(format="bgr24"), self.shrunk)
        padded = cv2.copyMakeBorder(small, *self.padding, cv2.BORDER_CONSTANT, value=(114, 114, 114))
        raw = self.infer(np.float32(np.moveaxis(padded, 2, 0)[None]))[0][0]
        at = np.flatnonzero(raw[:, 4] * raw[:, 5] > LEAST_SCORE)
        confidence, extent = raw[at, 4] * raw[at, 5], self.steps[at] * np.exp(raw[at, 2:4])
        origin = self.steps[at] * (self.anchors[at] + raw[at, :2]) - extent / 2
        best = list(cv2.dnn.NMSBoxes(np.hstack([origin, extent]), confidence, LEAST_SCORE, SAME_PERSON))
        corners = np.hstack([origin, origin + extent])[best]
        return supervision.Detections(corners, confidence=confidence[best], class_id=np.zeros(len(best), int))


def run(video: Path, model: Path, name: str, per_second: float) -> tuple[list[str], float]:
    """Between detections, each box goes on at the speed that it had between the last two."""
    with av.open(video) as container:
        stream = container.streams.video[0]
        (codec := stream.codec_context).thread_count = 1
        fps = float(stream.average_rate)
        every = max(round(fps / per_second), 1) if per_second else 1
        kind, options = TRACKERS[name]
        tracker = kind(frame_rate=fps / every, lost_track_buffer=60, high_conf_det_threshold=0.5, **options)
        find = (SsdFinder if model.suffix == ".xml" else YoloxFinder)(model, codec.width, codec.height)
        rows: list[str] = []
        people: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        began = time.process_time()
        for index, frame in enumerate(container.decode(stream)):
            if not (age := index % every):
                tracked, earlier, people = tracker.update(find(frame)), people, {}
                for person, box in zip(tracked.tracker_id, tracked.xyxy, strict=True):
                    if person >= 0:
                        moved = box - earlier.get(person, (box,))[0]
                        people[person] = box, (moved[:2] + moved[2:]) / (2 * every)
            for person, (box, speed) in people.items():
                numbers = *(box[:2] + age * speed), *(box[2:] - box[:2])
                rows.append(f"{index + 1},{person}," + ",".join(f"{value:.1f}" for value in numbers))
        return rows, time.process_time() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+", help="rows go to OUT/<its position>/<its stem>.txt")
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--tracker", choices=TRACKERS, required=True)
    parser.add_argument("--per-second", type=float, default=0, help="detections a second; 0 is every frame")
    asked = parser.parse_args()
    cv2.setNumThreads(1)
    for position, path in enumerate(asked.videos):
        lines, spent_s = run(path, asked.model, asked.tracker, asked.per_second)
        (folder := asked.out / str(position)).mkdir()
        (folder / f"{path.stem}.txt").write_text("".join(f"{line}\n" for line in lines))
        print(spent_s)
