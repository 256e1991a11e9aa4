"""Three brokers, two edges and a hub, each in a network namespace: python -m benchmarks.partition [--cut SECONDS]

People walk from one edge's camera to the other's and back. The stream's leader is killed, the middle edge is cut off,
and the hub is killed during the cut. The log is then held against the scene's truth. Needs root; exits 1 on any fault.
"""

import argparse
import json
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.rig import DRAWN, Site, drawn_cameras, faults, lost_tracks
from passerby.boxes import overlaps
from passerby.evaluation import site as generated
from passerby_workers.cluster.spool import Spool
from passerby_workers.store import Reader
from support.brokers import PASSWORDS, Broker, Network, certify, shipped_broker

BROKERS = ("nats-0", "nats-1", "nats-2")
EDGES = {"outer": ["entrance", "yard"], "middle": ["hall"]}


@dataclass
class Cluster:
    network: Network
    brokers: dict[str, Broker]
    hub: Site
    edges: dict[str, Site]

    def leader(self) -> str:
        state = json.loads(self.network.get(BROKERS[0], 8222, "/jsz?accounts=true&streams=true"))
        return str(state["account_details"][0]["stream_detail"][0]["cluster"]["leader"])

    def wait_until_delivered(self, *edges: str) -> float:
        """Until what these edges have seen by now is in the log. Returns how long that took."""
        since = time.time()

        def delivered() -> bool:
            known = self.hub.status()["stages"]["downlink"]["details"].get("edges", {})
            delays = [known.get(edge, {}).get("delay_s") for edge in edges]
            # The status is up to a heartbeat old.
            return all(delay_s is not None and time.time() - 1 - delay_s > since for delay_s in delays)

        self.hub.wait_for(delivered, f"the messages of {edges}", timeout_s=120)
        return time.time() - since


@contextmanager
def running(folder: Path, cameras: dict[str, Any], edges: dict[str, list[str]], **settings: Any) -> Iterator[Cluster]:
    """The brokers have the shipped config, with its TLS and its permissions."""
    with ExitStack() as stack:
        network = stack.enter_context(Network(*BROKERS, "hub", *edges))
        addresses = [network.addresses[name] for name in BROKERS]
        tls = certify(folder / "tls", *addresses)
        brokers = {
            name: stack.enter_context(shipped_broker(folder / name, name, tls, addresses, network.launcher(name)))
            for name in BROKERS
        }
        cluster = {"servers": [f"tls://{each}" for each in addresses], "edges": edges, "ca_file": str(tls / "ca.crt")}

        def start(host: str, role: str, *more: str) -> Site:
            login = {"username": role, "password": PASSWORDS[role]}
            config = {"cameras": cameras, "cluster": cluster | login} | settings
            site = Site(folder / host, config, "--role", role, *more, launcher=network.launcher(host))
            stack.callback(site.kill)
            return site.start(wait=False)

        hub, sites = start("hub", "hub"), {name: start(name, "edge", "--host", name) for name in edges}
        for site in (hub, *sites.values()):
            site.wait_until_ready(timeout_s=240)
        yield Cluster(network, brokers, hub, sites)


@dataclass
class Report:
    """A `late` visit began on the edge that was cut off, while it was. It is `placed` if its journey is the truth."""

    counts: Counter[str] = field(default_factory=Counter)
    recoveries_s: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def run(folder: Path, cut_s: float) -> Report:
    report, origin = Report(), time.time()
    with running(folder, drawn_cameras(*generated.CAMERAS), EDGES, **DRAWN) as cluster:
        hub = cluster.hub
        cluster.wait_until_delivered(*EDGES)
        began = time.time()

        cluster.brokers[cluster.leader()].kill()
        report.recoveries_s["a killed stream leader"] = cluster.wait_until_delivered(*EDGES)

        cluster.network.cut("middle")
        cut_at = time.time()
        time.sleep(cut_s / 6)
        hub.stop(signal.SIGKILL)
        killed_at = time.time()
        hub.start()
        cluster.wait_until_delivered("outer")
        report.recoveries_s["a killed hub"] = time.time() - killed_at
        hub.wait_for_event("camera.offline", camera="hall")
        time.sleep(max(cut_at + cut_s - time.time(), 0))
        report.counts["spooled"] = cluster.edges["middle"].status()["stages"]["uplink"]["details"]["waiting"]
        cluster.network.mend("middle")
        mended_at = time.time()
        report.recoveries_s[f"a cut of {mended_at - cut_at:.0f} s"] = cluster.wait_until_delivered(*EDGES)

        ended = time.time()
        for edge in cluster.edges.values():
            edge.process.terminate()
        statuses = [edge.process.wait(90) for edge in cluster.edges.values()]
        spooled = dict(_last_number(name, edge) for name, edge in cluster.edges.items())
        with Reader(hub.data_dir) as log:
            hub.wait_for(lambda: spooled.items() <= log.cursors("link").items(), "the edges' last messages")
        statuses.append(hub.stop())

    events, output = hub.events(), "".join(site.output() for site in (hub, *cluster.edges.values()))
    report.counts.update(events=len(events), messages=sum(spooled.values()))
    report.counts.update(_against_truth(hub, origin, (began, ended), (cut_at, mended_at)))
    hall = [event["type"] for event in hub.events(camera="hall") if ".camera." in event["type"]]
    checks = {
        "a stop was not clean": not any(statuses),
        "a stage crashed": "Traceback" not in output,
        "a broker's password was printed": not any(password in output for password in PASSWORDS.values()),
        "the log does not show the cut": hall[-4:] == ["passerby.camera.online", "passerby.camera.offline"] * 2,
        "a track never reached the log": not lost_tracks(events),
        "a crossing is missing from the log": report.counts["logged"] == report.counts["crossings"],
    }
    report.faults = faults(checks, events)
    return report


def _last_number(name: str, edge: Site) -> tuple[str, int]:
    with closing(Spool(edge.data_dir, 1)) as spool:
        backlog = spool.backlog()
        return f"{name}/{spool.id}", backlog.oldest + backlog.messages - 1


def _against_truth(hub: Site, origin: float, watched: tuple[float, float], cut: tuple[float, float]) -> Counter[str]:
    scene, people = generated.Site(0), {}
    for event in hub.events("track.started"):
        if truth := scene.truth(event["data"]["camera"], _seconds(event["time"]) - origin):
            shared = overlaps(np.array([event["data"]["box"]]), np.array([each.box for each in truth]))[0]
            people[event["data"]["track"]] = truth[shared.argmax()].person
    crossings = {
        (camera, each.person)
        for camera in generated.CAMERAS
        for moment in np.arange(watched[0] + 3, watched[1] - 3)
        for each in scene.truth(camera, moment - origin)
        if each.visible == 1
    }
    with Reader(hub.data_dir) as log:
        visits = list(log.visits())
    counts = Counter(crossings=len(crossings))
    counts["logged"] = len(crossings & {(visit.camera, people.get(visit.track)) for visit in visits})
    # The motion detector's first background holds whoever was in view, and the stop leaves no time for a signature.
    visits = [visit for visit in visits if watched[0] + 1 < _seconds(visit.start) < watched[1] - 3]
    for visit in visits:
        if visit.camera == "hall" and cut[0] < _seconds(visit.start) < cut[1]:
            true = {other for other in visits if people.get(other.track) == people.get(visit.track)}
            counts.update(late=1, placed=true == {other for other in visits if other.identity == visit.identity})
    return counts


def _seconds(utc: str) -> float:
    return datetime.fromisoformat(utc).timestamp()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cut", type=float, default=60)
    cut_s = parser.parse_args().cut
    folder = Path(tempfile.mkdtemp(prefix="passerby-partition-"))
    print(f"The hosts and their logs are in {folder}", file=sys.stderr)
    report = run(folder, cut_s)
    counts = report.counts
    for fault, seconds in report.recoveries_s.items():
        print(f"Up to date {seconds:.1f} s after {fault}")
    print(f"{counts['messages']} messages, {counts['spooled']} spooled during the cut, {counts['events']} events")
    print(f"{counts['logged']} of {counts['crossings']} true crossings are in the log")
    print(f"{counts['placed']} of {counts['late']} late visits are in exactly the right journey")
    print(*(report.faults or ["no faults"]), sep="\n")
    sys.exit(bool(report.faults) or counts["placed"] < counts["late"])


if __name__ == "__main__":
    main()
