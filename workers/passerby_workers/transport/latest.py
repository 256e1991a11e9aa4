"""The link for frames: a tracker asks, and ingest sends its newest. Nothing queues, so overload never ages a frame.

An ask stands until it is answered with a frame, and asking again is harmless. It also says which state of the camera
the tracker knows, so either side can restart, or lose any message, and the next ask puts it right.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import zmq

from passerby.messages import Message
from passerby_workers.loop import Loop
from passerby_workers.transport import wire
from passerby_workers.transport.sockets import Malformed, Part, offer, open_socket, pack, unpack_fields

Reply = Callable[[Sequence[Message]], None]


class Ask(NamedTuple):
    """`known` is the time of the last CameraOnline or CameraOffline that the tracker was given."""

    camera: str
    not_before: float
    known: float


def connect_to_frames(loop: Loop, on_messages: Callable[[list[Message]], None]) -> Callable[[Ask], object]:
    """The tracker's end. Returns the way to ask."""
    socket = open_socket(zmq.DEALER)
    socket.connect(loop.addresses["frames"])
    loop.watch(socket, lambda parts: on_messages(wire.decode(parts)))
    return lambda ask: offer(socket, [pack(ask)])


def serve_frames(loop: Loop, on_ask: Callable[[Ask, Reply], None]) -> None:
    """Ingest's end. A reply may be used later, and more than once."""
    socket = open_socket(zmq.ROUTER, max_bytes=4096)
    socket.bind(loop.addresses["frames"])

    def reply(route: bytes, messages: Sequence[Message]) -> None:
        offer(socket, [route, *wire.encode(messages)])

    def receive(parts: Sequence[Part]) -> None:
        ask = Ask(*unpack_fields(parts[1], str, (int, float), (int, float)))
        if not math.isfinite(ask.not_before + ask.known):
            raise Malformed("not a time")
        on_ask(ask, partial(reply, bytes(parts[0])))

    loop.watch(socket, receive)
