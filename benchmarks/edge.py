"""What an edge sends and spools for real footage, with the default models: python -m benchmarks.edge DATA_DIR"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import rig
from support.brokers import lone_broker

KINDS = ("tracks", "status")


def measure(folder: Path, clips: list[Path], seconds: int) -> None:
    cameras = {f"camera-{number}": {"url": str(clip), "loop": True} for number, clip in enumerate(clips)}
    with lone_broker(folder / "broker") as broker:
        config = {"cameras": cameras, "cluster": {"servers": broker.url, "edges": 1}}
        with (
            rig.Site(folder / "hub", config, "--role", "hub") as hub,
            rig.Site(folder / "edge", config, "--role", "edge", "--host", "edge-0") as edge,
        ):

            def totals() -> list[float]:
                samples = edge.samples()
                sent = [rig.total(samples, "bridge_bytes_total", kind=kind) for kind in KINDS]
                counted = [rig.total(samples, name) for name in ("tracks_started_total", "signatures_total")]
                return [time.monotonic(), rig.cpu_seconds(edge)["uplink"], *sent, *counted]

            hub.wait_for_event("camera.online")
            before, delays_s = totals(), []
            for _ in range(seconds):
                time.sleep(1)
                delays_s.append(hub.metric("edge_delay_seconds"))
            wall_s, cpu_s, *amounts = (after - then for after, then in zip(totals(), before, strict=True))
            tracks, status, visits, signatures = (amount / wall_s / len(clips) for amount in amounts)
            print(f"  a camera: {60 * visits:.1f} visits a minute, {signatures:.1f} signatures a second")
            print(f"  a camera: {8 * tracks / 1000:.1f} kbit/s of tracks, {8 * status / 1000:.1f} kbit/s of status")
            print(f"  uplink: {cpu_s / wall_s:.3f} cores; the newest commit is {median(delays_s):.2f} s old (median)")

            broker.kill()
            empty = edge.metric("spool_bytes")
            time.sleep(seconds)
            hourly = (edge.metric("spool_bytes") - empty) * 3600 / seconds / len(clips)
            print(f"  cut off: {hourly / 1e6:.1f} MB of spool for each camera and hour")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="passerby-edge-") as name:
        folder, data = Path(name), options.data.resolve()
        print("Three busy cameras")
        measure(folder / "busy", rig.busy_clips(data, folder, 3, rig.Stream()), options.seconds)
        print("Three empty cameras")
        measure(folder / "idle", [rig.idle_clip(data, folder, rig.Stream())] * 3, options.seconds)


if __name__ == "__main__":
    main()
