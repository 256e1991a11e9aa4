"""Each HTTP route of a running site, and `subscribe`, as the median wait for the whole answer."""

import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import count, islice

import httpx

from benchmarks.interfaces.inputs import Inputs
from passerby_workers import subscribe
from passerby_workers.store import Reader
from support.web import TOKEN, address_of, client, messages

ROUNDS = 5

# A name in braces gets a new value on each round. A stream is read for as many messages as `STREAMS` says.
ROUTES: dict[str, object] = {
    "GET /": None,
    "GET /api/openapi.json": None,
    "POST /api/login": {"secret": TOKEN},
    "GET /api/session": None,
    "POST /api/logout": None,
    "GET /api/status": None,
    "GET /api/events": None,
    "GET /api/events/head": None,
    "GET /api/events/stream?after=0": None,
    "GET /api/visits": None,
    "GET /api/visits?since=1d&camera=camera-0": None,
    "GET /api/visits.csv": None,
    "GET /api/counts": None,
    "GET /api/counts?since=30d&step_s=86400": None,
    "GET /api/identities": None,
    "GET /api/identities?present=true": None,
    "GET /api/identities/{identity}": None,
    "GET /api/thumbnail?track={track}": None,
    "GET /api/topology": None,
    "POST /api/search": "photo",
    "POST /api/tracks/{track}/confirm": None,
    "POST /api/tracks/{track}/split": None,
    "GET /api/visits/{visit}": None,
    "POST /api/visits/{visit}/confirm": None,
    "POST /api/visits/{visit}/split": None,
    "GET /api/error-rates": None,
    "POST /api/identities/{identity}/merge": {"into": 1},
    "DELETE /api/identities/{identity}": None,
    "DELETE /api/tracks/undecided-{round}": None,
    "DELETE /api/visits/{undecided}": None,
    "GET /api/cameras": None,
    "GET /api/snapshot?camera=camera-0": None,
    "GET /api/live": None,
    "POST /api/probe": {"url": "demo://yard"},
    "POST /api/cameras/camera-0/probe": None,
    "POST /api/cameras": {"name": "new", "url": "demo://yard"},
    "PATCH /api/cameras/new": {"lines": {"door": [[0, 0.5], [1, 0.5]]}},
    "DELETE /api/cameras/new": None,
}
STREAMS: dict[str, Callable[[Inputs], int]] = {
    "/api/events/stream": lambda given: given.events // 10,
    "/api/live": lambda given: given.scale,
}


def _linked_visits(given: Inputs) -> Iterator[dict[str, object]]:
    """Recent visits that were linked to an earlier one, each of another person."""
    with Reader(given.site.data_dir) as log:
        journeys = [log.journey(person["identity"]) for person in log.identities(limit=150)]
    return (journey[-1] for journey in journeys if len(journey) > 1)


def _undecided_visits(given: Inputs) -> list[int]:
    with Reader(given.site.data_dir) as log:
        return [log.parts(f"undecided-{ROUNDS + turn}")[0].id for turn in range(ROUNDS)]


def _wait_s(api: httpx.Client, method: str, path: str, body: object, given: Inputs) -> float:
    sent = {"content": given.photo.read_bytes()} if body == "photo" else {"json": body}
    began = time.perf_counter()
    with api.stream(method, path, **sent) as response:
        if response.is_error:
            raise RuntimeError(f"{method} {path}: {response.read().decode()}")
        wanted = STREAMS.get(response.url.path)
        deque(islice(messages(response), wanted(given)) if wanted else response.iter_bytes(), maxlen=0)
    return time.perf_counter() - began


def _subscription_s(given: Inputs) -> float:
    began = time.perf_counter()
    deque(islice(subscribe(given.site.path), given.events // 10), maxlen=0)
    return time.perf_counter() - began


def times(given: Inputs) -> Iterator[tuple[str, float]]:
    identities, linked, undecided = count(100), _linked_visits(given), _undecided_visits(given)
    with given.site as site, client(address_of(site)) as api:
        site.wait_for(lambda: all(camera["online"] for camera in site.status()["cameras"].values()))
        for route, body in ROUTES.items():
            method, path = route.split()
            rounds = 1 if method != "GET" and ("cameras" in path or "probe" in path) else ROUNDS
            paths = [
                path.format(
                    round=turn,
                    identity=next(identities),
                    track="{track}" in path and next(linked)["track"],
                    visit="{visit}" in path and next(linked)["id"],
                    undecided=undecided[turn],
                )
                for turn in range(rounds)
            ]
            yield f"`{route}`", statistics.median(_wait_s(api, method, each, body, given) for each in paths)
        yield "`subscribe`", statistics.median(_subscription_s(given) for _ in range(ROUNDS))
