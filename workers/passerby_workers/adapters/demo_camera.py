"""The generated site as cameras: `demo://hall?seed=1&start=SITE_TIME`."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from threading import Event
from urllib.parse import parse_qsl, urlsplit

from passerby.evaluation.site import CAMERAS, FPS, Site
from passerby.pictures import Pixels
from passerby_workers.adapters.faults import SourceError
from passerby_workers.config.address import Address

_site = cache(Site)
_starts: dict[int, float] = {}


def drawn_pictures(
    address: Address, clock: Callable[[], float], stopped: Event
) -> Iterator[tuple[float, Callable[[], Pixels]]]:
    """Times, each with the call that draws its picture. Without `start`, the scene begins with its first camera."""
    given = dict(parse_qsl(urlsplit(address.location).query))
    try:
        seed = int(given.get("seed", 0))
        start = float(given["start"]) if "start" in given else _starts.setdefault(seed, clock())
    except ValueError:
        raise SourceError("path", "a demo camera's seed and start are numbers") from None
    if address.host not in CAMERAS:
        raise SourceError("path", f"the demo's cameras are {', '.join(CAMERAS)}")
    site, number = _site(seed), 0
    while True:
        number = max(number + 1, math.floor((clock() - start) * FPS) + 1)
        time = start + (number - 1) / FPS
        if stopped.wait(time - clock()):
            return
        yield time, partial(_draw, site, address.host, number)


def _draw(site: Site, camera: str, number: int) -> Pixels:
    return site.frame(camera, number).yuv
