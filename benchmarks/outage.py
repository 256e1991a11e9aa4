"""MQTT and a webhook through an outage, and their speed on a backlog: `python -m benchmarks.outage [SECONDS]`."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.rig import DRAWN, Site, drawn_cameras
from benchmarks.web import fill
from passerby_workers.store import Store
from support.receivers import Broker, Receiver, without_repeats

BACKLOG = 20_000


def _config(broker: Broker, receiver: Receiver) -> dict[str, object]:
    outputs = {"mqtt": {"url": broker.url}, "webhooks": {"test": {"url": receiver.url, "secret": "benchmark"}}}
    return DRAWN | outputs | {"cameras": drawn_cameras("entrance", "hall", "yard"), "retention": {"events": "1 year"}}


def _delivered(site: Site, stage: str) -> int:
    return min(state["delivered"] for state in site.status()["stages"][stage]["details"].values())


def outage(folder: Path, seconds: float) -> None:
    with Broker(folder) as broker, broker.listener() as heard, Receiver() as receiver:
        with Site(folder / "site", _config(broker, receiver)) as site:
            site.wait_for(lambda: len(heard.events()) > 10 and len(receiver.taken) > 10, "the first deliveries")
            broker.stop()
            receiver.status, before = 503, site.head()
            time.sleep(seconds)
            broker.start()
            receiver.status, logged, back = 204, site.events(), time.monotonic()
            print(f"{len(logged) - before:,} events were logged during an outage of {seconds:g} s.")
            for stage in "mqtt", "webhook":
                site.wait_for(lambda stage=stage: _delivered(site, stage) >= len(logged), stage)
            print(f"Both had caught up {time.monotonic() - back:.0f} s after it.")
            site.wait_for(lambda: logged[-1] in heard.events(), "the subscriber to reconnect", timeout_s=200)
        for name, got in ("MQTT", heard.events()), ("Webhook", receiver.events()):
            unique = without_repeats(got)
            verdict = "every event, in order" if unique[: len(logged)] == logged else "EVENTS LOST OR OUT OF ORDER"
            print(f"{name}: {verdict}; {len(got) - len(unique)} repeats.")


def backlog(folder: Path) -> None:
    fill(folder / "site" / "data", BACKLOG)
    with Store(folder / "site" / "data") as store, store.transaction():
        store.advance("output", {"mqtt": 0, "webhook:test": 0})
    with Broker(folder) as broker, Receiver() as receiver, Site(folder / "site", _config(broker, receiver)) as site:
        for stage in "mqtt", "webhook":
            site.wait_for(lambda stage=stage: _delivered(site, stage) >= BACKLOG, stage, timeout_s=600)
            cpu_s = sum(psutil.Process(site.pid(stage)).cpu_times()[:2])
            print(f"{stage}: {BACKLOG / cpu_s:,.0f} events per CPU second, start-up included.")


def main(seconds: str = "300") -> None:
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        backlog(Path(first))
        outage(Path(second), float(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
