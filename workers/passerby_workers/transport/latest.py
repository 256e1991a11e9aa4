"""The link for frames: a tracker asks, and ingest sends its newest.

An ask stands until it is answered with a frame, and asking again is harmless. It says what the tracker has been given
so far, so either side can restart, or lose any message, and the next ask puts it right. Only a few frames are ever on
their way to one tracker, and its cameras take turns, so overload lowers their rates evenly and does not age frames.
"""

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import zmq

from passerby.messages import Frame, Message
from passerby_workers.process.loop import Loop
from passerby_workers.transport import wire
from passerby_workers.transport.sockets import Malformed, Part, offer, open_socket, pack, unpack_fields

IN_FLIGHT = 3
PRESUMED_LOST_S = 10


class Ask(NamedTuple):
    """`state` and `frame` are the times of the camera's last change of state and last frame that the tracker got."""

    camera: str
    not_before: float
    state: float
    frame: float

    @classmethod
    def read(cls, part: Part) -> "Ask":
        ask = cls(*unpack_fields(part, str, float, float, float))
        if not math.isfinite(ask.not_before + ask.state + ask.frame):
            raise Malformed("not a time")
        return ask


@dataclass
class _Tracker:
    """`in_flight` has each frame's time and when it was sent. `waiting` is in the order of turns."""

    route: bytes
    in_flight: dict[str, tuple[float, float]] = field(default_factory=dict)
    waiting: dict[str, None] = field(default_factory=dict)


class Dispatcher:
    """Ingest's end. `take` gives a camera's newest unsent frame from a time on; after a None, call `wake` on news."""

    def __init__(
        self, take: Callable[[str, float], Frame | None], send: Callable[[bytes, Sequence[Message]], object]
    ) -> None:
        self.trackers: dict[str, _Tracker] = {}
        self._take, self._send = take, send
        self._standing: dict[str, float] = {}

    def assign(self, camera: str, route: bytes) -> None:
        if camera not in self.trackers or self.trackers[camera].route != route:
            self._forget(camera)
            self.trackers[camera] = next(
                (each for each in self.trackers.values() if each.route == route), _Tracker(route)
            )

    def ask(self, ask: Ask) -> None:
        in_flight = self.trackers[ask.camera].in_flight
        if ask.camera in in_flight:
            frame, sent = in_flight[ask.camera]
            if ask.frame != frame and time.monotonic() - sent < PRESUMED_LOST_S:
                return
            del in_flight[ask.camera]
        self._standing[ask.camera] = ask.not_before
        self.wake(ask.camera)

    def tell(self, camera: str, messages: Sequence[Message]) -> None:
        if messages and camera in self.trackers:
            self._send(self.trackers[camera].route, messages)

    def wake(self, camera: str) -> None:
        if camera not in self._standing:
            return
        tracker = self.trackers[camera]
        tracker.waiting[camera] = None
        while tracker.waiting and len(tracker.in_flight) < IN_FLIGHT:
            del tracker.waiting[turn := next(iter(tracker.waiting))]
            if frame := self._take(turn, self._standing[turn]):
                del self._standing[turn]
                tracker.in_flight[turn] = frame.time, time.monotonic()
                self._send(tracker.route, [frame])

    def keep_only(self, cameras: Collection[str]) -> None:
        for camera in self.trackers.keys() - cameras:
            self._forget(camera)

    def _forget(self, camera: str) -> None:
        self._standing.pop(camera, None)
        if tracker := self.trackers.pop(camera, None):
            tracker.in_flight.pop(camera, None)
            tracker.waiting.pop(camera, None)


def connect_to_frames(loop: Loop, on_messages: Callable[[list[Message]], None]) -> Callable[[Ask], object]:
    """The tracker's end. Returns the way to ask."""
    socket = open_socket(zmq.DEALER)
    socket.connect(loop.addresses["frames"])
    loop.watch(socket, lambda parts: on_messages(wire.decode(parts)))
    return lambda ask: offer(socket, [pack(ask)])


def serve_frames(
    loop: Loop, take: Callable[[str, float], Frame | None], on_ask: Callable[[Ask, bytes], None]
) -> Dispatcher:
    socket = open_socket(zmq.ROUTER, max_bytes=4096)
    socket.bind(loop.addresses["frames"])
    loop.watch(socket, lambda parts: on_ask(Ask.read(parts[1]), bytes(parts[0])))
    return Dispatcher(take, lambda route, messages: offer(socket, [route, *wire.encode(messages)]))
