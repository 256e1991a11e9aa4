"""How soon outages and recoveries are noticed, with default settings: `python -m benchmarks.outages DATA_DIR`."""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import rig
from passerby.messages import CameraOffline, CameraOnline
from passerby_workers.adapters.camera import CameraReader
from passerby_workers.config.cameras import Camera, Decoding

READERS = 8


def slowest_s(readers: list[CameraReader], state: type, cause: Callable[[], object]) -> float:
    """From `cause` until every reader is in `state`."""
    cause()
    began = time.monotonic()
    while not all(isinstance(reader.state, state) for reader in readers):
        if time.monotonic() - began > 120:
            raise SystemExit(f"still not {state.__name__}: {[reader.state for reader in readers]}")
        time.sleep(0.02)
    return time.monotonic() - began


def start_readers(camera: dict[str, str]) -> list[CameraReader]:
    settings = Camera.model_validate(camera)
    readers = [CameraReader("a", settings, Decoding(), time.monotonic, threading.Event().set) for _ in range(READERS)]
    for reader in readers:
        reader.start()
    return readers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--outage", type=float, default=60, help="seconds that each outage lasts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, rig.RtspServer(folder := Path(scratch)) as server:
        source = ["-i", arguments.data / "scenes/mot16-09/cam.mp4", "-r", rig.FPS, "-s", "640x360", "-t", 10, "-bf", 0]
        server.publish("usual", rig.ffmpeg(*source, "-preset", "veryfast", "-g", 2 * rig.FPS, folder / "usual.mp4"))
        readers = start_readers(server.camera("usual"))
        slowest_s(readers, CameraOnline, lambda: None)
        print(f"| Slowest of {READERS} readers | Offline after | Back after |\n|---|---|---|")
        for name, fail, recover in [("Frozen", server.freeze, server.thaw), ("Killed", server.kill, server.start)]:
            offline_s = slowest_s(readers, CameraOffline, fail)
            time.sleep(max(arguments.outage - offline_s, 0))
            back_s = slowest_s(readers, CameraOnline, recover)
            print(f"| {name} for {arguments.outage:g} s | {offline_s:.1f} s | {back_s:.1f} s |")

        h265 = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=none:keyint=100:scenecut=0"]
        server.publish("sparse", rig.ffmpeg(*source, *h265, folder / "sparse.mp4"))
        time.sleep(1)
        late = start_readers(server.camera("sparse"))
        wait_s = slowest_s(late, CameraOnline, lambda: None)
        outages = sum(isinstance(change, CameraOffline) for reader in late for change in reader.changes())
        print(f"\nH.265 joined 1 s after a keyframe, 10 s apart: a picture after {wait_s:.1f} s, {outages} outages")
        for reader in readers + late:
            reader.stop()
        for reader in readers + late:
            reader.join()


if __name__ == "__main__":
    main()
