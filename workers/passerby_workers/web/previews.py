"""Live pictures with their boxes. One is made only when a viewer is ready to take it."""

import asyncio
import json
import math
import time
from base64 import b64encode
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock, Thread

from passerby.errors import InputError
from passerby.messages import Sightings
from passerby_workers.store import Reader
from passerby_workers.transport import control
from passerby_workers.transport.sightings import SightingsFeed

MOST_PER_CAMERA_PER_S = 15
MOST_PER_S = 60
# Boxes set the pace. Without any, as when a tracker restarts or before a remote host is asked, a picture goes alone.
LONGEST_WAIT_FOR_BOXES_S = 1.5


class Viewer:
    """Holds at most one picture per camera, so one who stalls costs neither memory nor work."""

    def __init__(self, cameras: Collection[str], width: int) -> None:
        self.cameras, self.width = frozenset(cameras), width
        self._waiting: dict[str, str] = {}
        self._arrived = asyncio.Event()
        self._loop = asyncio.get_running_loop()

    def wants(self, camera: str) -> bool:
        return camera in self.cameras and camera not in self._waiting

    def offer(self, camera: str, preview: str) -> None:
        def keep() -> None:
            self._waiting[camera] = preview
            self._arrived.set()

        with suppress(RuntimeError):  # the server has just stopped
            self._loop.call_soon_threadsafe(keep)

    async def take(self, timeout_s: float) -> list[str]:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._arrived.wait(), timeout_s)
        self._arrived.clear()
        previews, self._waiting = self._waiting, {}
        return list(previews.values())


@dataclass(frozen=True)
class _Held:
    """A picture that is newer than the last boxes, waiting for its own."""

    jpeg: bytes
    time: float
    earlier: Sightings


class Previews:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._viewers: frozenset[Viewer] = frozenset()
        self._lock = Lock()
        self._working = False

    @contextmanager
    def watch(self, cameras: Collection[str], width: int) -> Iterator[Viewer]:
        viewer = Viewer(cameras, width)
        with self._lock:
            self._viewers |= {viewer}
            if not self._working:
                self._working = True
                Thread(target=self._work, name="previews", daemon=True).start()
        try:
            yield viewer
        finally:
            self._viewers -= {viewer}

    def _carry_on(self) -> bool:
        with self._lock:
            self._working = bool(self._viewers)
            return self._working

    def _work(self) -> None:
        due: dict[str, float] = {}
        held: dict[str, _Held] = {}
        with SightingsFeed(self._data_dir) as feed, Reader(self._data_dir) as reader:
            while self._carry_on():
                arrived = feed.receive(0.2)
                for seen in arrived:
                    if waiting := held.pop(seen.camera, None):
                        if seen.time < waiting.time:
                            held[seen.camera] = replace(waiting, earlier=seen)
                        else:
                            earlier_is_nearer = waiting.time < (waiting.earlier.time + seen.time) / 2
                            self._hand_out(waiting, waiting.earlier if earlier_is_nearer else seen, reader)
                newest = {seen.camera: seen for seen in arrived}
                watched = {camera for viewer in self._viewers for camera in viewer.cameras}
                for camera in watched:
                    now = time.monotonic()
                    late_s = now - due.setdefault(camera, now)
                    if late_s > LONGEST_WAIT_FOR_BOXES_S:
                        held.pop(camera, None)
                    elif late_s < 0 or camera not in newest or camera in held:
                        continue
                    due[camera] = now + max(1 / MOST_PER_CAMERA_PER_S, len(watched) / MOST_PER_S)
                    boxes = newest.get(camera) or Sightings(camera, math.inf, 0, ())
                    if (picture := self._take(boxes)) and picture.time > boxes.time:
                        held[camera] = picture
                    elif picture:
                        self._hand_out(picture, boxes, reader)

    def _take(self, seen: Sightings) -> _Held | None:
        if widths := [viewer.width for viewer in self._viewers if viewer.wants(seen.camera)]:
            with suppress(InputError):  # the camera, or ingest, has just gone
                request = {"do": "snapshot", "camera": seen.camera, "width": max(widths)}
                answer = control.ask(self._data_dir, "ingest", request, timeout_s=2)
                return _Held(answer["jpeg"], answer["time"], seen)
        return None

    def _hand_out(self, picture: _Held, seen: Sightings, reader: Reader) -> None:
        identities = reader.open_tracks() if seen.targets else {}
        targets = [
            {
                "track": target.track,
                "identity": identities.get(target.track),
                "box": [round(side, 4) for side in target.box],
                "occluded": target.occluded,
            }
            for target in seen.targets
        ]
        jpeg = b64encode(picture.jpeg).decode()
        occupancy = {zone: count for (camera, zone), count in reader.occupancy().items() if camera == seen.camera}
        preview = json.dumps(
            {"camera": seen.camera, "time": picture.time, "targets": targets, "occupancy": occupancy, "jpeg": jpeg}
        )
        for viewer in self._viewers:
            if seen.camera in viewer.cameras:
                viewer.offer(seen.camera, preview)
