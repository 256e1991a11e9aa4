"""The HTTP API of a running site with a large log: `python -m benchmarks.web FOLDER [EVENTS]`.

The log is generated into FOLDER once, which takes some minutes, and is used again by later runs.
"""

import random
import socket
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import count, islice, takewhile
from pathlib import Path

import httpx
import psutil

from benchmarks.rig import DRAWN, Site, drawn_cameras
from passerby.messages import Event, Record
from passerby_workers.events import utc_text
from passerby_workers.store import Store
from support.web import TOKEN, WEB, address_of, client

DAY_S = 86_400
DAYS = 30
CAMERAS = 40
EVENTS_PER_PERSON = 15
ROUNDS = 20
STALLED = 20
SETTINGS = {"web": WEB, "retention": {"events": "1 year"}}


def _traffic(start: float, people: int) -> Iterator[Event]:
    """Each person crosses three cameras, three lines and one zone."""
    choose = random.Random(0)
    for identity in count(1):
        now, first = start + identity * DAYS * DAY_S / people, choose.randrange(CAMERAS)
        previous = None
        for step in range(3):
            camera, track = f"camera-{(first + step) % CAMERAS}", f"5f3a9c1e-{3 * identity + step}"
            seen = {"camera": camera, "track": track, "box": [0.1234, 0.2345, 0.3456, 0.7891]}
            why = {"distance": 0.41, "runner_up": {"distance": 0.93, "veto": None}, "reasons": {"cause": "appearance"}}
            yield Event("track.started", now, None, seen)
            if previous:
                yield Event("identity.moved", now, identity, seen | why | {"from": previous, "transit_s": 4.0})
            else:
                yield Event("identity.new", now, identity, seen | why)
                yield Event("zone.entered", now + 1, identity, seen | {"zone": "queue"})
                yield Event("zone.left", now + 3, identity, seen | {"zone": "queue", "dwell_s": 2.0})
            yield Event("line.crossed", now + 4, identity, seen | {"line": "door", "direction": "in"})
            yield Event("track.ended", now + 6, identity, seen | {"reason": "left"})
            previous, now = {"camera": camera, "track": track}, now + 10
        yield Event("identity.ended", now, identity, seen)


def fill(data_dir: Path, events: int) -> None:
    """Through the store's own writer, so that every table and index is as a site would have left it."""
    people = events // EVENTS_PER_PERSON + 1
    with Store(data_dir, durable=False) as store:
        traffic = islice(_traffic(time.time() - DAYS * DAY_S - 3600, people), 0 if store.head else events)
        while batch := list(islice(traffic, 50_000)):
            with store.transaction():
                store.write([*batch, Record("counter", "identity", {"last": people})], 0)


def _stall(api: httpx.Client, path: str) -> socket.socket:
    """Ask, and never read."""
    link = socket.socket()
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    link.connect((api.base_url.host, api.base_url.port))
    link.sendall(f"GET /api/{path} HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode())
    return link


def _cpu_s(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def _time_questions(api: httpx.Client, web: psutil.Process, questions: dict[str, Callable[[], str]]) -> None:
    print("| Request | Answer | Median | Slowest | Server's CPU |\n|---|---|---|---|---|")
    for name, path in questions.items():
        times, before = [], _cpu_s(web)
        for _ in range(ROUNDS):
            began = time.perf_counter()
            size = len(api.get(f"/api/{path()}").raise_for_status().content)
            times.append(time.perf_counter() - began)
        figures = statistics.median(times), max(times), (_cpu_s(web) - before) / ROUNDS
        print(f"| {name} | {size / 1000:,.0f} kB | " + " | ".join(f"{1000 * each:.0f} ms" for each in figures) + " |")


def _watch(api: httpx.Client, processes: list[psutil.Process], seconds: float = 10) -> str:
    before, end = sum(map(_cpu_s, processes)), time.monotonic() + seconds
    with api.stream("GET", "/api/live") as stream:
        lines = takewhile(lambda _: time.monotonic() < end, stream.iter_lines())
        pictures = sum(line.startswith("data:") for line in lines)
    cores = (sum(map(_cpu_s, processes)) - before) / seconds
    return f"A viewer gets {pictures / seconds:.1f} pictures a second; web and ingest then use {cores:.2f} cores."


def main(folder: str, events: str = "5000000") -> None:
    fill(Path(folder, "data"), int(events))
    config = DRAWN | SETTINGS | {"cameras": drawn_cameras("entrance", "hall", "yard")}
    with Site(Path(folder), config) as site, client(address_of(site)) as api:
        server, ingest = (psutil.Process(site.pid(stage)) for stage in ("web", "ingest"))
        first = datetime.fromisoformat(api.get("/api/events?limit=1").json()[0]["time"]).timestamp()
        choose = random.Random()

        def period(days: int) -> str:
            start = first + choose.uniform(0, DAYS - days) * DAY_S
            return f"since={utc_text(start)}&until={utc_text(start + days * DAY_S)}"

        asked_often = {
            "1,000 events": lambda: f"events?after={choose.randrange(int(events) - 1000)}",
            "a journey": lambda: f"identities/{choose.randrange(1, int(events) // EVENTS_PER_PERSON)}",
            "a day's visits, CSV": lambda: f"visits.csv?{period(1)}",
        }
        others = {
            "a day's visits, JSON": lambda: f"visits?limit=100000&{period(1)}",
            "50 identities": lambda: "identities",
            "a day's counts": lambda: f"counts?step_s=3600&{period(1)}",
            "a month's counts": lambda: f"counts?step_s={DAY_S}&{period(DAYS)}",
        }
        print(f"{site.head():,} events\n")
        _time_questions(api, server, asked_often | others)
        print(_watch(api, [server, ingest]), f"Web holds {server.memory_info().rss / 1e6:.0f} MB.")
        with ExitStack() as stack:
            for path in "live", "events/stream?after=0", "visits.csv":
                for _ in range(STALLED):
                    stack.enter_context(closing(_stall(api, path)))
            _watch(api, [], seconds=30)  # until the stalled connections' buffers are full
            print(
                f"\nWith {STALLED} stalled viewers, {STALLED} stalled event streams and {STALLED} stalled downloads:\n"
            )
            _time_questions(api, server, asked_often)
            print(_watch(api, [server, ingest]), f"Web holds {server.memory_info().rss / 1e6:.0f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
