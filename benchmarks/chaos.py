"""Kills and freezes, at random, of a live site's stages and cameras: python -m benchmarks.chaos DATA_DIR

Each round strikes up to three things at once, and waits until the whole site works again. Exits 1 on any fault.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks import rig
from benchmarks.rig import RtspServer, Site, is_alive
from passerby_workers.client import Subscription
from passerby_workers.store import Reader
from passerby_workers.transport.sightings import SightingsFeed

RECOVERY_S = 10
CAMERAS = 6


@dataclass
class Report:
    """`recoveries` are seconds from the strike, or from the return of a camera, to a working site."""

    strikes: Counter[str] = field(default_factory=Counter)
    recoveries: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)
    events: int = 0


class Chaos:
    def __init__(self, site: Site, server: RtspServer, videos: dict[str, Path], seed: int) -> None:
        self.report = Report()
        self.processes: set[psutil.Process] = set()
        self._site, self._server, self._videos, self._random = site, server, videos, random.Random(seed)

    def strike_every_way(self) -> None:
        camera = self._random.choice([self._kill_camera, self._freeze_cameras])
        for strike in self._random.sample([self._kill, self._freeze, self._pause, self._kill_tree, camera], 5):
            self.processes |= set(self._site.tree())
            time.sleep(self._random.uniform(0, 1))
            name = strike.__name__.strip("_").replace("_", " ")
            count, since = strike()
            self.report.strikes[name] += count
            self.wait_until_working()
            self.report.recoveries[name].append(time.monotonic() - since)

    def wait_until_working(self) -> None:
        """Every stage is ready, every camera's new frames are tracked, and what follows from them is committed."""
        site = self._site
        site.wait_until_ready()
        since, waiting = time.time(), set(self._videos)
        with SightingsFeed(site.data_dir) as feed, Reader(site.data_dir) as store:

            def tracked() -> bool:
                waiting.difference_update(seen.camera for seen in feed.receive() if seen.time > since)
                return not waiting

            site.wait_for(tracked, "frames from every camera")
            site.wait_for(lambda: store.last_time > since, "a commit")

    def _victims(self, with_supervisor: bool = False) -> list[psutil.Process]:
        processes = rig.processes(self._site)
        names = sorted(name for name in processes if with_supervisor or name != "supervisor")
        return [processes[name] for name in self._random.sample(names, self._random.randint(1, 3))]

    def _replace(self, sign: signal.Signals) -> tuple[int, float]:
        victims, since = self._victims(), time.monotonic()
        for victim in victims:
            victim.send_signal(sign)
        self._site.wait_for(lambda: not any(victim.is_running() for victim in victims), "the victims to be reaped")
        return len(victims), since

    def _kill(self) -> tuple[int, float]:
        return self._replace(signal.SIGKILL)

    def _freeze(self) -> tuple[int, float]:
        return self._replace(signal.SIGSTOP)

    def _pause(self) -> tuple[int, float]:
        """A freeze that ends by itself, perhaps just as the supervisor gives up on it."""
        victims, since = self._victims(with_supervisor=True), time.monotonic()
        for victim in victims:
            victim.suspend()
        time.sleep(self._random.uniform(0.5, 4))
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                victim.resume()
        return len(victims), since

    def _kill_camera(self) -> tuple[int, float]:
        name = self._random.choice(sorted(self._videos))
        self._server.unpublish(name)
        time.sleep(self._random.uniform(0, 3))
        self._server.publish(name, self._videos[name])
        return 1, time.monotonic()

    def _freeze_cameras(self) -> tuple[int, float]:
        self._server.freeze()
        time.sleep(self._random.uniform(2, 7))
        self._server.thaw()
        return 1, time.monotonic()

    def _kill_tree(self) -> tuple[int, float]:
        """Either every process at once, or the supervisor alone, which must take the others with it."""
        if self._random.random() < 0.5:
            for process in self._site.tree()[1:]:
                os.kill(process.pid, signal.SIGKILL)
            self.processes |= set(self._site.tree())
        self._site.stop(signal.SIGKILL)
        since = time.monotonic()
        self._site.start(wait=False)
        return 1, since


@contextmanager
def listening(site: Site) -> Iterator[list[dict[str, Any]]]:
    """What one subscriber hears, from start to end."""
    heard: list[dict[str, Any]] = []
    done = threading.Event()

    def listen() -> None:
        with Subscription(site.path) as subscription:
            while not done.is_set():
                heard.extend(subscription.poll(0.5))

    thread = threading.Thread(target=listen)
    thread.start()
    try:
        yield heard
    finally:
        done.set()
        thread.join()


def run(clips: list[Path], folder: Path, strikes: int, seed: int, settings: dict[str, Any]) -> Report:
    videos = {f"camera-{number}": clip for number, clip in enumerate(clips)}
    with (
        rig.serving(folder, clips) as (server, cameras),
        Site(folder, {"cameras": cameras} | settings) as site,
        listening(site) as heard,
    ):
        chaos = Chaos(site, server, videos, seed)
        chaos.wait_until_working()
        while chaos.report.strikes.total() < strikes:
            chaos.strike_every_way()
        head = site.head()
        site.wait_for(lambda: len(heard) >= head, "the subscriber to catch up")
        status = site.stop()

    report, events = chaos.report, site.events()
    report.events = len(events)
    checks = {
        "the last stop was not clean": status == 0,
        "what the subscriber heard is not the beginning of the log": heard == events[: len(heard)],
        "a process was left behind": not any(map(is_alive, chaos.processes)),
        "a stage crashed by itself": not site.logged("crashed") and "Traceback" not in site.output(),
        "the camera password was printed": server.password not in site.output(),
    }
    report.faults = rig.faults(checks, events)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--strikes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="passerby-chaos-"))
    print(f"The site and its log are in {folder}", file=sys.stderr)
    clips = rig.busy_clips(options.data.resolve(), folder, CAMERAS, rig.Stream())
    report = run(clips, folder, options.strikes, options.seed, rig.WEB)
    for name, times in sorted(report.recoveries.items()):
        print(f"{name:15}{report.strikes[name]:4} strikes, back in {median(times):.1f} s, at worst {max(times):.1f}")
        if late := sum(seconds > RECOVERY_S for seconds in times):
            report.faults.append(f"{name}: {late} of {len(times)} rounds took over {RECOVERY_S} s")
    print(f"{report.events} events", *(report.faults or ["no faults"]), sep="\n")
    sys.exit(bool(report.faults))


if __name__ == "__main__":
    main()
