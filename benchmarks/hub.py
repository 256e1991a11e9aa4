"""One hub under the SIMULATED traffic of many cameras: python -m benchmarks.hub DATA_DIR [--cameras N]

The broker, its TLS and the hub are real. This process plays the edges. It first sends a history as fast as the hub
takes it, which fills the gallery, and then goes on in real time. Exits 1 if the hub does not keep up.
"""

import argparse
import asyncio
import logging
import math
import ssl
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import nats
import numpy as np
import psutil

from benchmarks import rig, traffic
from benchmarks.gallery import synthetic
from benchmarks.simulation import read_ward
from passerby.messages import Message, Tick
from passerby.settings.identity import FeatureSettings
from passerby_workers.cluster.protocol import HELLO_S, CameraStatus, Hello, joined
from passerby_workers.cluster.uplink import SEND_S
from passerby_workers.stages.features import features_stage
from passerby_workers.store import Reader
from passerby_workers.transport.reliable import Batch
from support.brokers import certify, lone_broker

CAMERAS_PER_EDGE = 20
VISITS_PER_PERSON = 2.5
KEEPS_UP_S = 2.0


class Edges:
    """Each step of traffic as one parcel for each edge. `origin` is the Unix time of the simulation's zero."""

    def __init__(self, look: traffic.Look, cameras: int, visits_per_minute: float, origin: float) -> None:
        self.counts: Counter[str] = Counter()
        self.sent = dict.fromkeys((f"edge-{n}/simulated" for n in range(-(-cameras // CAMERAS_PER_EDGE))), 0)
        self._sources, self._origin = list(self.sent), origin
        walks = traffic.walks(0, 10**9, cameras, cameras * visits_per_minute / 60 / VISITS_PER_PERSON)
        self._messages = traffic.messages(walks, look)

    def steps(self) -> Iterator[tuple[float, dict[str, list[Message]]]]:
        for step, messages in groupby(self._messages, lambda message: -(-message.time // SEND_S)):
            shares: dict[str, list[Message]] = {}
            for message in messages:
                self.counts[type(message).__name__] += 1
                timed = replace(message, time=message.time + self._origin)
                edge = None if isinstance(message, Tick) else int(message.camera[7:]) // CAMERAS_PER_EDGE
                for source in self._sources if edge is None else [self._sources[edge]]:
                    shares.setdefault(source, []).append(timed)
            yield self._origin + step * SEND_S, shares

    def parcel(self, source: str, messages: list[Message]) -> tuple[str, bytes]:
        data = joined(Batch(source, 0, 1, self.sent[source] + 1, messages).parts())
        self.sent[source] += len(messages)
        self.counts.update(bytes=len(data), parcels=1)
        return f"passerby.tracks.{source.partition('/')[0]}", data

    def hellos(self) -> Iterator[tuple[str, bytes]]:
        status = CameraStatus(online=True, size=(640, 360), fps=10, tracked_fps=10, frame_age_s=0.02, tracker="track-0")
        for edge, source in enumerate(self.sent):
            cameras = {f"camera-{edge * CAMERAS_PER_EDGE + number}": status for number in range(CAMERAS_PER_EDGE)}
            hello = Hello(
                source=source, launch=0, erased_until="", digest="", offset_s=0, waiting=0, cameras=cameras
            ).packed()
            self.counts["bytes"] += len(hello)
            yield f"passerby.hello.edge-{edge}", hello


async def play(hub: rig.Site, url: str, tls: Path, broker: psutil.Process, options: argparse.Namespace) -> bool:
    features, crops = features_stage(FeatureSettings()), read_ward(options.data / "people" / "ward")
    real = np.array([[features.describe(crop) for crop in views] for views in crops.values()])
    look = synthetic(real.reshape(-1, 3, *real.shape[1:]), features.recipe)
    client = await nats.connect(url, tls=ssl.create_default_context(cafile=tls / "ca.crt"))
    stream = client.jetstream(timeout=60)
    edges = Edges(look, options.cameras, options.visits, time.time() - options.history)
    steps, log = edges.steps(), Reader(hub.data_dir)
    uncommitted: deque[tuple[float, int]] = deque()

    def costs() -> Counter[str]:
        return Counter(rig.cpu_seconds(hub) | {"broker": sum(broker.cpu_times()[:2]), "wall": time.time()})

    async def send(due: float, shares: dict[str, list[Message]]) -> None:
        await asyncio.gather(*(stream.publish(*edges.parcel(*share)) for share in shares.items()))
        uncommitted.append((due, sum(edges.sent.values())))

    def oldest_uncommitted() -> float:
        committed = sum(number for source, number in log.cursors("link").items() if source in edges.sent)
        while uncommitted and uncommitted[0][1] <= committed:
            uncommitted.popleft()
        return uncommitted[0][0] if uncommitted else math.inf

    async def greet() -> None:
        while True:
            for subject, hello in edges.hellos():
                await client.request(subject, hello, timeout=60)
            await asyncio.sleep(HELLO_S)

    greeting = asyncio.create_task(greet())
    before, held = costs(), dict[str, list[Message]]()
    for number, (due, shares) in enumerate(steps):
        for source, messages in shares.items():
            held.setdefault(source, []).extend(messages)
        if (ago_s := time.time() - due) < 0 or number % 10 == 0:
            await send(due, held)
            held = {}
            while oldest_uncommitted() < due - min(max(ago_s, 1), 60):
                await asyncio.sleep(0.05)
        if ago_s < 0 or ago_s > options.history + 60:
            break
    spent = costs() - before
    history_s = options.history + spent["wall"]
    print(f"History of {history_s:.0f} s: {history_s / spent['match']:.1f} s of it for each CPU second of the matcher")

    before, counted, head, delays_s = costs(), edges.counts.copy(), log.head, []
    for due, shares in steps:
        await asyncio.sleep(due - time.time())
        delays_s.append(time.time() - min(oldest_uncommitted(), due))
        await send(due, shares)
        if due > before["wall"] + options.seconds:
            break
    spent, counts = costs() - before, edges.counts - counted
    wall_s = spent.pop("wall")
    greeting.cancel()
    await client.close()
    hub.wait_for(lambda: edges.sent.items() <= log.cursors("link").items(), "the last parcels")

    print(f"Live for {wall_s:.0f} s, with {hub.metric('identities'):.0f} identities in the gallery")
    print("  a second: " + ", ".join(f"{count / wall_s:.0f} {name}" for name, count in counts.items()))
    print(f"  {(log.head - head) / wall_s:.0f} events a second")
    print(f"  {8 * counts['bytes'] / wall_s / options.cameras / 1000:.1f} kbit/s a camera")
    print("  cores: " + ", ".join(f"{name} {cpu_s / wall_s:.3f}" for name, cpu_s in spent.most_common()))
    print(f"  {1000 * spent.total() / wall_s / options.cameras:.2f} millicores a camera, with the broker")
    print(f"  hub's memory {rig.pss_megabytes(hub):.0f} MB, store {hub.metric('store_bytes') / 1e6:.0f} MB")
    print(
        "  the oldest uncommitted parcel has waited {:.2f} s (median), {:.2f} s (95th percentile)".format(
            *np.quantile(delays_s, (0.5, 0.95))
        )
    )
    log.close()
    return bool(np.quantile(delays_s, 0.95) < KEEPS_UP_S and not hub.metric("malformed_messages_total"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cameras", type=int, default=500)
    parser.add_argument("--visits", type=float, default=3, help="for each camera and minute")
    parser.add_argument("--history", type=float, default=2400, help="enough, by default, to fill the gallery")
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    logging.getLogger("asyncio").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="passerby-hub-") as name:
        tls = certify(Path(name, "tls"), "127.0.0.1")
        with lone_broker(Path(name, "broker"), tls) as broker:
            cameras = {f"camera-{number}": {"url": "demo://hall"} for number in range(options.cameras)}
            edges = -(-options.cameras // CAMERAS_PER_EDGE)
            cluster = {"servers": broker.url, "edges": edges, "ca_file": str(tls / "ca.crt")}
            with rig.Site(
                Path(name, "hub"), {"cameras": cameras, "cluster": cluster} | rig.WEB, "--role", "hub"
            ) as hub:
                hub.wait_for(lambda: any(each.name == "passerby_stream_parcels" for each in hub.samples()), "a stream")
                kept_up = asyncio.run(play(hub, broker.url, tls, psutil.Process(broker.process.pid), options))
    print("The hub keeps up." if kept_up else "The hub does not keep up.")
    sys.exit(not kept_up)


if __name__ == "__main__":
    main()
