"""Altered copies of a scene, with their truth, to check the tracker on footage that is not quite what it knows."""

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


class View(NamedTuple):
    """A point (x, y) goes to (zoom_x * x + dx, zoom_y * y + dy), with shifts in fractions of the new picture."""

    zoom_x: float = 1
    zoom_y: float = 1
    dx: float = 0
    dy: float = 0


# From a frame's time and a source of chance to its view, or None to drop it.
ALTERATIONS: dict[str, Callable[[float, np.random.Generator], View | None]] = {
    "mirrored": lambda time, chance: View(zoom_x=-1, dx=1),
    "halved": lambda time, chance: View(0.5, 0.5),
    "enlarged": lambda time, chance: View(1.5, 1.5),
    "dropped": lambda time, chance: View() if chance.random() > 0.3 or not time else None,
    "shaken": lambda time, chance: View(1, 1, *chance.normal(0, 0.008, 2)),
    "panning": lambda time, chance: View(dx=0.06 * np.sin(time)),
}


def videos_of(scene: Path) -> list[Path]:
    return [path for path in sorted(scene.iterdir()) if path.suffix != ".txt"]


def video_of(scene: Path) -> Path:
    return videos_of(scene)[0]


def alter(scene: Path, name: str, folder: Path) -> Path:
    """Write the scene, altered, to a new scene folder in `folder`."""
    target, chance = folder / name / scene.name, np.random.default_rng(0)
    target.mkdir(parents=True)
    for source in videos_of(scene):
        _alter_video(source, target / f"{source.stem}.mp4", name, chance)
    return target


def _alter_video(source: Path, target: Path, name: str, chance: np.random.Generator) -> None:
    info, truth, rows = describe_video(source), read_rows(source.with_suffix(".txt")), []
    with av.open(target, "w") as container:
        stream = container.add_stream("libx264", round(info.rate), {"crf": "21", "preset": "veryfast", "bf": "0"})
        stream.codec_context.time_base = Fraction(1, 1000)
        for frame in read_video(source, "cam"):
            if (view := ALTERATIONS[name](frame.time, chance)) is None:
                continue
            size = 2 * round(info.width * abs(view.zoom_x) / 2), 2 * round(info.height * view.zoom_y / 2)
            if not rows:
                stream.width, stream.height = size
            zoom, shift = np.array(view[:2]), np.array(view[2:]) * size
            warp = np.column_stack([np.diag(zoom), shift + (zoom - 1) / 2])
            warped = cv2.warpAffine(to_bgr(frame.yuv), warp, size, borderMode=cv2.BORDER_REPLICATE)
            picture = av.VideoFrame.from_ndarray(warped, "bgr24")
            picture.pts, picture.time_base = round(1000 * frame.time), Fraction(1, 1000)
            container.mux(stream.encode(picture))
            own = truth[truth[:, 0] == frame.number].copy()
            own[:, 0] = len(rows) + 1
            own[:, 2:4] = own[:, 2:4] * zoom + shift + np.minimum(own[:, 4:6] * zoom, 0)
            own[:, 4:6] *= np.abs(zoom)
            rows.append(own)
        container.mux(stream.encode())
    np.savetxt(target.with_suffix(".txt"), np.concatenate(rows), "%g", ",")
