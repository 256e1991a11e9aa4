"""What cameras cost live, over RTSP: python -m benchmarks.live DATA_DIR [CASE...]

CPU time is that of every Passerby process, the web server included, and not that of the RTSP server.
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

from benchmarks import rig
from benchmarks.rig import CLIP_S, FPS, Site, Stream, total
from passerby_workers.analysis import Analysis, recorded_site
from passerby_workers.config.cameras import Camera

SETTLE_S = 10
FULL_HD = Stream("1920x1080", bitrate="3M")


@dataclass
class Live:
    """Times are milliseconds of CPU per camera and second."""

    stages: dict[str, float]
    fresh: float
    within_2_s: float
    dropped: float
    megabytes: float
    status: dict[str, Any]

    @property
    def cost(self) -> float:
        return sum(self.stages.values())

    def __str__(self) -> str:
        stages = ", ".join(f"{name} {cost:.2f}" for name, cost in self.stages.items())
        return (
            f"{self.cost:.2f} ms per camera-second ({stages})\n"
            f"  {self.fresh:.1%} of frames under 0.5 s old and {self.within_2_s:.1%} under 2 s, "
            f"{self.dropped:.1%} dropped, {self.megabytes:.0f} MB PSS, load {self.status['load']:.0%}"
        )


class Bench:
    def __init__(self, data: Path, clips: Path, seconds: float, cameras: int | None) -> None:
        self._data, self._clips, self._seconds, self._cameras = data, clips, seconds, cameras

    def start(self) -> None:
        """Four terrace cameras: time to ready, and memory."""
        videos = sorted((self._data / "scenes/terrace").glob("*.mp4"))
        with rig.serving(self._clips, videos) as (_, cameras), tempfile.TemporaryDirectory() as folder:
            waits = []
            for _ in range(4):
                began = time.monotonic()
                with Site(Path(folder), {"cameras": cameras} | rig.WEB) as site:
                    waits.append(time.monotonic() - began)
                    site.stop()
            print(f"warm start: ready in {', '.join(f'{wait:.1f}' for wait in waits[1:])} s")
            print(f"4 terrace cameras: {self._live(cameras)}")

    def busy(self, stream: Stream = Stream(), count: int = 24) -> None:  # noqa: B008
        clips = rig.busy_clips(self._data, self._clips, self._cameras or count, stream)
        with rig.serving(self._clips, clips) as (_, cameras):
            live = self._live(cameras)
        print(f"{len(clips)} busy cameras, {stream.size} {stream.codec}: {live}")
        with tempfile.TemporaryDirectory() as folder:
            analysis = Analysis(recorded_site(clips, None))
            began = time.process_time()
            analysis.run(Path(folder))
            recorded = 1000 * (time.process_time() - began) / len(clips) / CLIP_S
        print(f"  analyze: {recorded:.2f} ms, so live is {live.cost / recorded:.2f} times that")

    def idle(self) -> None:
        clips = [rig.idle_clip(self._data, self._clips, Stream())] * (self._cameras or 24)
        with rig.serving(self._clips, clips) as (_, cameras):
            live, bare = self._live(cameras), self._bare(cameras)
        print(f"{len(clips)} idle cameras: {live}")
        print(f"  bare decoding of the same streams: {bare:.2f} ms, so live is {live.cost / bare:.2f} times that")

    def overload(self) -> None:
        """Far more than two cores carry: the accurate preset on many busy cameras."""
        clips = rig.busy_clips(self._data, self._clips, 3, Stream())
        with rig.serving(self._clips, clips) as (_, served):
            cameras = {f"{name}-{copy}": served[name] for name in served for copy in range((self._cameras or 48) // 3)}
            live = self._live(cameras, tracking={"preset": "accurate"})
        rates = sorted(camera["tracked_fps"] for camera in live.status["cameras"].values())
        print(f"{len(cameras)} cameras, accurate: {live}")
        print(f"  tracked {rates[0]:.1f} to {rates[-1]:.1f} fps; status gives {live.status['spare_cameras']} spare")

    def _live(self, cameras: dict[str, Any], **settings: Any) -> Live:
        config = {"cameras": cameras} | rig.WEB | settings
        with tempfile.TemporaryDirectory() as folder, Site(Path(folder), config) as site:
            site.wait_for(lambda: site.metric("camera_up") == len(cameras), "every camera")
            time.sleep(SETTLE_S)
            before, cpu_before, began = site.samples(), rig.cpu_seconds(site), time.monotonic()
            time.sleep(self._seconds)
            cpu, camera_s = rig.cpu_seconds(site), (time.monotonic() - began) * len(cameras)
            after = site.samples()

            def rise(name: str, **labels: str) -> float:
                return float(total(after, name, **labels) - total(before, name, **labels))

            assert total(after, "stage_restarts_total") == 0, site.output()
            if rise("frames_decoded_total") < 0.95 * FPS * camera_s:
                print(f"({rise('frames_decoded_total') / camera_s:.1f} frames a second were decoded per camera)")
            tracked = rise("frame_age_seconds_count")
            return Live(
                {name: 1000 * (cpu[name] - cpu_before[name]) / camera_s for name in cpu},
                rise("frame_age_seconds_bucket", le="0.5") / tracked,
                rise("frame_age_seconds_bucket", le="2.0") / tracked,
                rise("frames_dropped_total") / rise("frames_decoded_total"),
                rig.pss_megabytes(site),
                site.status(),
            )

    def _bare(self, cameras: dict[str, Any]) -> float:
        """PyAV reads and decodes each stream in a thread, and does nothing with the pictures."""
        done = threading.Event()

        def decode(camera: Camera) -> None:
            options = {"rtsp_transport": "tcp", "probesize": "32", "analyzeduration": "1"}
            with av.open(camera.address.reveal(), options=options, timeout=30) as container:
                container.streams.video[0].thread_count = 1
                for _ in container.decode(video=0):
                    if done.is_set():
                        return

        threads = [threading.Thread(target=decode, args=[Camera(**camera)]) for camera in cameras.values()]
        for thread in threads:
            thread.start()
        time.sleep(SETTLE_S / 2)
        began = time.process_time()
        time.sleep(self._seconds)
        spent_s = time.process_time() - began
        done.set()
        for thread in threads:
            thread.join()
        return 1000 * spent_s / len(cameras) / self._seconds


CASES: dict[str, Callable[[Bench], None]] = {
    "start": Bench.start,
    "busy": Bench.busy,
    "idle": Bench.idle,
    "h265": lambda bench: bench.busy(Stream(codec="libx265", bitrate="300k"), 12),
    "1080p": lambda bench: bench.busy(FULL_HD, 6),
    "overload": Bench.overload,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--seconds", type=float, default=CLIP_S, help="how long to measure each case")
    parser.add_argument("--cameras", type=int, help="in place of each case's own number")
    parser.add_argument("--clips", type=Path, help="a folder that keeps the encoded clips between runs")
    options = parser.parse_args(arguments)
    with nullcontext(options.clips) if options.clips else tempfile.TemporaryDirectory() as clips:
        Path(clips).mkdir(exist_ok=True)
        for case in options.cases or CASES:
            CASES[case](Bench(options.data.resolve(), Path(clips), options.seconds, options.cameras))


if __name__ == "__main__":
    main()
