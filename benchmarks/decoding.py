"""What reading video costs on top of decoding it: `python -m benchmarks.decoding DATA_DIR`."""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import av
import cv2

from benchmarks import rig
from passerby_workers.adapters.camera import CameraReader
from passerby_workers.adapters.video import read_video
from passerby_workers.config.cameras import Camera, Decoding

FRAMES = 60
CLIPS = {
    "H.264 640x360": "-s 640x360 -b:v 500k",
    "H.264 1280x720": "-s 1280x720 -b:v 1500k",
    "H.264 1280x720, full range": "-s 1280x720 -b:v 1500k -pix_fmt yuvj420p",
    "H.264 1920x1080": "-s 1920x1080 -b:v 3000k",
    "H.265 1920x1080": "-s 1920x1080 -b:v 2000k -c:v libx265 -x265-params log-level=none",
    "H.264 2688x1520, halved": "-s 2688x1520 -b:v 5000k",
    "H.264 3840x2160, halved": "-s 3840x2160 -b:v 8000k",
    "H.264 704x576, wide pixels": "-s 704x576 -b:v 800k",
    "MJPEG 1280x720, 4:2:2": "-s 1280x720 -c:v mjpeg -q:v 5 -pix_fmt yuvj422p",
}


def clip(data: Path, folder: Path, name: str) -> Path:
    path = folder / f"{name.replace(':', '')}.mp4"
    if not path.exists():
        source = ["-i", data / "scenes/mot16-09/cam.mp4", "-r", rig.FPS, "-frames:v", FRAMES]
        rig.ffmpeg(*source, "-preset", "veryfast", "-bf", 0, "-g", 2 * rig.FPS, *CLIPS[name].split(), path)
    return path


def decode(source: str, each: Callable[[av.VideoFrame], object], **options: str) -> None:
    """Stops when `each` returns False."""
    with av.open(source, options=options) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for frame in container.decode(video=0):
            if each(frame) is False:
                return


def least_ms(*jobs: Callable[[], object]) -> list[float]:
    """Per frame. The jobs take turns, so that other load falls on all alike."""
    least = [float("inf")] * len(jobs)
    for _ in range(5):
        for index, job in enumerate(jobs):
            began = time.process_time()
            job()
            least[index] = min(least[index], 1000 * (time.process_time() - began) / FRAMES)
    return least


def compare_file(name: str, path: Path) -> None:
    bare, ours, usual = least_ms(
        lambda: decode(str(path), id),
        lambda: sum(1 for _ in read_video(path, "a")),
        lambda: decode(str(path), lambda frame: frame.to_ndarray(format="bgr24", threads=1)),
    )
    print(f"| {name} | {bare:.2f} ms | {ours / bare:.2f} | {usual / bare:.2f} |")


def bare_live_ms(camera: Camera, seconds: float) -> float:
    marks: list[float] = []
    end = time.monotonic() + seconds

    def mark(_: av.VideoFrame) -> bool:
        marks.append(time.thread_time())
        return time.monotonic() < end

    decode(camera.address.reveal(), mark, rtsp_transport="tcp", probesize="32", analyzeduration="1")
    return 1000 * (marks[-1] - marks[0]) / (len(marks) - 1)


def reader_live_ms(camera: Camera, seconds: float, step_s: float) -> float:
    woken = threading.Event()
    reader = CameraReader("a", camera, Decoding(), time.monotonic, woken.set)
    reader.start()
    woken.wait()
    reader.changes()
    began, first, end, wanted = time.process_time(), reader.counts["frames"], time.monotonic() + seconds, 0.0
    while time.monotonic() < end:
        woken.clear()
        if frame := reader.take(wanted):
            wanted = frame.time + step_s
        else:
            woken.wait(1)
    cost = 1000 * (time.process_time() - began) / (reader.counts["frames"] - first)
    reader.stop()
    reader.join()
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--clips", type=Path, help="keep the encoded clips here")
    parser.add_argument("--seconds", type=float, default=20, help="of each live measurement")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.clips or Path(scratch)
        print("| File | Bare decoding, per frame | `read_video` | Decoding to BGR |\n|---|---|---|---|")
        for name in CLIPS:
            compare_file(name, clip(arguments.data, folder, name))
        with rig.serving(Path(scratch), [clip(arguments.data, folder, next(iter(CLIPS)))]) as (_, cameras):
            camera = Camera.model_validate(next(iter(cameras.values())))
            bare = bare_live_ms(camera, arguments.seconds)
            idle, busy = (reader_live_ms(camera, arguments.seconds, step_s) / bare for step_s in (0.35, 0))
        print(f"\nRTSP 640x360: bare {bare:.2f} ms; the reader {idle:.2f} times that when idle, {busy:.2f} when busy")


if __name__ == "__main__":
    main()
