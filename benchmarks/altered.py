"""Altered copies of a scene, with their truth, to check the tracker on footage that is not quite what it knows."""

import math
import shutil
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from passerby.pictures import to_bgr
from passerby_workers.adapters.datasets import read_rows
from passerby_workers.adapters.video import describe_video, read_video


class Warp(NamedTuple):
    """A point (x, y) goes to (zoom_x * x + dx, zoom_y * y + dy), with shifts in fractions of the new picture."""

    zoom_x: float = 1
    zoom_y: float = 1
    dx: float = 0
    dy: float = 0
    night: bool = False


# From a frame's time and a source of chance to its warp, or None to drop it.
ALTERATIONS: dict[str, Callable[[float, np.random.Generator], Warp | None]] = {
    "mirrored": lambda time, chance: Warp(zoom_x=-1, dx=1),
    "halved": lambda time, chance: Warp(0.5, 0.5),
    "enlarged": lambda time, chance: Warp(1.5, 1.5),
    "dropped": lambda time, chance: Warp() if chance.random() > 0.3 or not time else None,
    "thinned": lambda time, chance: Warp(),
    "night": lambda time, chance: Warp(night=True),
    "shaken": lambda time, chance: Warp(1, 1, *chance.normal(0, 0.008, 2)),
    "panning": lambda time, chance: Warp(dx=0.06 * np.sin(time)),
}
THINNED_FPS = 10
"""A thinned copy keeps every second or third frame, whichever gives no more than this many a second."""


def videos_of(scene: Path) -> list[Path]:
    return [path for path in sorted(scene.iterdir()) if path.suffix in (".mp4", ".mpg")]


def alter(scene: Path, name: str, folder: Path) -> Path:
    """Write the scene, altered, to a new scene folder in `folder`."""
    target, chance = folder / name / scene.name, np.random.default_rng(0)
    for source in videos_of(scene):
        alter_video(source, target, name, chance)
    if (scene / "scene.json").exists():
        shutil.copyfile(scene / "scene.json", target / "scene.json")
    return target


def alter_video(source: Path, folder: Path, name: str, chance: np.random.Generator) -> Path:
    """Write one video and its truth, altered, to `folder`."""
    labels = next((path for kind in (".txt", ".csv") if (path := source.with_suffix(kind)).exists()), None)
    info, truth, rows = describe_video(source), read_rows(labels) if labels else np.zeros((0, 6)), []
    every = math.ceil(info.rate / THINNED_FPS) if name == "thinned" else 1
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{source.stem}.mp4"
    with av.open(target, "w") as container:
        stream = container.add_stream(
            "libx264", round(info.rate / every), {"crf": "21", "preset": "veryfast", "bf": "0"}
        )
        stream.codec_context.time_base = Fraction(1, 1000)
        for frame in read_video(source, "cam"):
            if (change := ALTERATIONS[name](frame.time, chance)) is None or (frame.number - 1) % every:
                continue
            size = 2 * round(info.width * abs(change.zoom_x) / 2), 2 * round(info.height * change.zoom_y / 2)
            if not rows:
                stream.width, stream.height = size
            zoom, shift = np.array(change[:2]), np.array(change[2:4]) * size
            warp = np.column_stack([np.diag(zoom), shift + (zoom - 1) / 2])
            warped = cv2.warpAffine(to_bgr(frame.yuv), warp, size, borderMode=cv2.BORDER_REPLICATE)
            picture = av.VideoFrame.from_ndarray(_at_night(warped, chance) if change.night else warped, "bgr24")
            picture.pts, picture.time_base = round(1000 * frame.time), Fraction(1, 1000)
            container.mux(stream.encode(picture))
            # Sightings are few, so one on a frame that is left out goes to the frame before it.
            reach = every if labels and labels.suffix == ".csv" else 1
            own = truth[(frame.number <= truth[:, 0]) & (truth[:, 0] < frame.number + reach)].copy()
            own[:, 0] = len(rows) + 1
            own[:, 2:4] = own[:, 2:4] * zoom + shift + np.minimum(own[:, 4:6] * zoom, 0)
            own[:, 4:6] *= np.abs(zoom)
            rows.append(own)
        container.mux(stream.encode())
    if labels:
        np.savetxt(target.with_suffix(labels.suffix), np.concatenate(rows), "%g", ",")
    return target


def _at_night(bgr: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """Grey and noisy, at half the contrast."""
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY) / 2 + 20 + 3 * chance.standard_normal(bgr.shape[:2], np.float32)
    return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
