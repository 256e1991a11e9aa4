"""What the live benchmarks share: clips made from the scenes, RTSP cameras that play them, and a site's costs."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import psutil

# The benchmarks drive the same servers and processes as the tests.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.cameras import RtspServer
from support.footage import ffmpeg
from support.log import check_log
from support.sites import DRAWN, Site, drawn_cameras, is_alive, lost_tracks, total

__all__ = ["DRAWN", "RtspServer", "Site", "check_log", "drawn_cameras", "is_alive", "lost_tracks", "total"]

FPS = 10
CLIP_S = 60
WEB = {"web": {"listen": "127.0.0.1:0"}}
BUSY_SCENES = ("pets09-s2l1/cam.mp4", "mot16-09/cam.mp4", "caviar-corridor/cam.mpg")


@dataclass(frozen=True)
class Stream:
    size: str = "640x360"
    codec: str = "libx264"
    bitrate: str = "500k"


def _encode(source: Sequence[object], filters: str, stream: Stream, target: Path) -> Path:
    """As a camera would: a bounded bit rate, a keyframe every two seconds, and no B-frames."""
    if not target.exists():
        rate = ["-b:v", stream.bitrate, "-maxrate", stream.bitrate, "-bufsize", stream.bitrate]
        codec = ["-c:v", stream.codec, "-preset", "veryfast", "-g", 2 * FPS, "-bf", 0, "-x265-params", "log-level=none"]
        picture = ["-vf", f"fps={FPS},scale={stream.size},setsar=1{filters}", "-pix_fmt", "yuv420p"]
        ffmpeg(*source, "-t", CLIP_S, "-an", *picture, *codec, *rate, target.with_stem("draft")).rename(target)
    return target


def busy_clips(data: Path, folder: Path, count: int, stream: Stream) -> list[Path]:
    """The scenes in turn, each copy starting at another moment."""
    clips = []
    for number, scene in zip(range(count), cycle(BUSY_SCENES)):
        name = f"{Path(scene).parent}-{stream.size}-{stream.codec}"
        whole = _encode(["-stream_loop", -1, "-i", data / "scenes" / scene], "", stream, folder / f"{name}.mp4")
        start_s = 14 * (number // len(BUSY_SCENES)) % CLIP_S
        twice = ffmpeg("-stream_loop", 1, "-i", whole, "-c", "copy", folder / "twice.mp4")
        clips.append(ffmpeg("-ss", start_s, "-i", twice, "-t", CLIP_S, "-c", "copy", folder / f"{name}-{number}.mp4"))
    return clips


def idle_clip(data: Path, folder: Path, stream: Stream) -> Path:
    """An empty terrace under sensor noise."""
    still = ffmpeg("-i", data / "scenes/terrace-relay/c1.mp4", "-frames:v", 1, folder / "empty.png")
    return _encode(["-loop", 1, "-i", still], ",noise=alls=4:allf=t", stream, folder / f"idle-{stream.size}.mp4")


@contextmanager
def serving(folder: Path, clips: Sequence[Path]) -> Iterator[tuple[RtspServer, dict[str, dict[str, str]]]]:
    """A server that plays each clip as a camera of its own, and those cameras for a config."""
    with RtspServer(folder) as server:
        names = [f"camera-{number}" for number in range(len(clips))]
        for name, clip in zip(names, clips, strict=True):
            server.publish(name, clip)
        yield server, {name: server.camera(name) for name in names}


def processes(site: Site) -> dict[str, psutil.Process]:
    status = site.status()
    pids = {"supervisor": status["pid"]} | {name: stage["pid"] for name, stage in status["stages"].items()}
    return {name: psutil.Process(pid) for name, pid in pids.items() if pid}


def cpu_seconds(site: Site) -> dict[str, float]:
    return {name: sum(process.cpu_times()[:2]) for name, process in processes(site).items()}


def pss_megabytes(site: Site) -> float:
    pss = 0
    for process in site.tree():
        with suppress(psutil.NoSuchProcess):
            pss += process.memory_full_info().pss
    return pss / 1e6


def faults(checks: dict[str, bool], events: list[dict[str, Any]]) -> list[str]:
    """The checks that did not hold, and whatever is wrong with a stopped site's log."""
    found = [fault for fault, held in checks.items() if not held]
    try:
        check_log(events)
    except AssertionError:
        found.append("the sequence has a gap, a track did not start once and end once, or an identity began twice")
    return found
