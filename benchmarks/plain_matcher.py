"""A plain cross-camera peer, which works offline.

YOLOX-nano sees whole pictures at 256 px, eight times a second. Tracks move at constant speed and take detections by
overlap, the strong ones first. A track's six least covered crops are averaged under network 0277, less 0.7 of its
camera's mean. In order of their starts, each track then joins the nearest identity that is clearly ahead of the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from passerby.boxes import nearest_overlaps, overlaps
from passerby.pictures import Pixels, crop_bgr, size_of
from passerby.settings.tracking import DetectorSettings
from passerby.tracking import windows
from passerby.tracking.detection import Detector, boxes_of, detect
from passerby_workers.adapters.detectors import load_detector
from passerby_workers.adapters.embedder import load_embedder
from passerby_workers.adapters.models import model_path
from passerby_workers.adapters.video import read_video

SIZE, STEP_S, STRONG, SAME_BOX, LOST_S = (256, 256), 0.115, 0.6, 0.2, 1.0
CROPS, CENTRING, LEAST_COSINE, LEAD = 6, 0.7, 0.3, 0.05


@dataclass(eq=False)
class _Track:
    camera: str
    box: np.ndarray
    start: float
    last: float
    speed: np.ndarray = field(default_factory=lambda: np.zeros(4))
    rows: list[tuple[float, ...]] = field(default_factory=list)
    crops: list[tuple[float, Pixels]] = field(default_factory=list)

    def at(self, time: float) -> np.ndarray:
        return self.box + self.speed * (time - self.last)


def run_peer(videos: Sequence[Path], out: Path) -> None:
    """Write each camera's MOTChallenge rows."""
    detector = load_detector(DetectorSettings(model="yolox-nano"), "cpu", [SIZE])
    tracks = sorted((each for video in videos for each in _track(video, detector)), key=lambda each: each.start)
    numbers = _link(tracks)
    for video in videos:
        own = [each for each in tracks if each.camera == video.stem]
        rows = sorted((frame, numbers[each], *box) for each in own for frame, *box in each.rows)
        np.savetxt(out / f"{video.stem}.txt", np.reshape(rows, (-1, 6)), "%g", ",")


def _track(video: Path, detector: Detector) -> list[_Track]:
    tracks, looked = list[_Track](), -STEP_S
    for frame in read_video(video, video.stem):
        if frame.time - looked >= STEP_S:
            found, looked = detect(detector, frame.yuv, [windows.whole(size_of(frame.yuv), SIZE)]), frame.time
            boxes, strong = boxes_of(found), np.array([one.score > STRONG for one in found], bool)
            waiting, owners = [each for each in tracks if looked - each.last < LOST_S], {}
            for group in np.flatnonzero(strong), np.flatnonzero(~strong):
                shared = overlaps(np.reshape([each.at(looked) for each in waiting], (-1, 4)), boxes[group])
                pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
                owners |= {group[column]: waiting[row] for row, column in pairs if shared[row, column] > SAME_BOX}
                waiting = [each for each in waiting if each not in owners.values()]
            for at, (box, covered) in enumerate(zip(boxes, nearest_overlaps(boxes), strict=True)):
                if track := owners.get(at):
                    track.speed = (track.speed + (box - track.box) / (looked - track.last)) / 2
                    track.box, track.last = box, looked
                elif strong[at]:
                    tracks.append(track := _Track(video.stem, box, looked, looked))
                else:
                    continue
                track.crops.append((covered - found[at].score, crop_bgr(frame.yuv, *box).copy()))
                track.crops = sorted(track.crops, key=lambda crop: crop[0])[:CROPS]
        for track in (each for each in tracks if each.last == looked):
            left, top, right, bottom = track.at(frame.time)
            track.rows.append((frame.number, left, top, max(right - left, 1), max(bottom - top, 1)))
    return [each for each in tracks if len(each.crops) >= CROPS / 2]


def _link(tracks: Sequence[_Track]) -> dict[_Track, int]:
    embed = load_embedder(model_path("reid-0277")).embed
    vectors = np.array([np.mean([_unit(embed(crop)) for _, crop in each.crops], axis=0) for each in tracks])
    cameras = np.array([each.camera for each in tracks])
    for camera in set(cameras):
        vectors[cameras == camera] -= CENTRING * vectors[cameras == camera].mean(axis=0)
    identities: list[list[int]] = []
    for at, track in enumerate(tracks):
        free = [
            (float(_unit(vectors[members].sum(axis=0)) @ _unit(vectors[at])), members)
            for members in identities
            if not any(tracks[other].camera == track.camera and tracks[other].last >= track.start for other in members)
        ]
        (best, members), (second, _), *_ = sorted([*free, (0.0, []), (0.0, [])], reverse=True)
        if best > max(LEAST_COSINE, second + LEAD):
            members.append(at)
        else:
            identities.append([at])
    return {tracks[at]: number for number, members in enumerate(identities, 1) for at in members}


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
