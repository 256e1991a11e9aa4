"""The broadcast link for boxes. Each tracker publishes its own, and encodes them only while somebody watches."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import zmq

from passerby.messages import Sightings
from passerby_workers.process.loop import Loop
from passerby_workers.transport import wire
from passerby_workers.transport.addresses import Addresses
from passerby_workers.transport.sockets import Malformed, Part, offer, open_socket, receive

QUEUE = 200
RESCAN_S = 1.0


class SightingsPublisher:
    def __init__(self, loop: Loop) -> None:
        self._watched = False
        self._socket = open_socket(zmq.XPUB, QUEUE, max_bytes=1024)
        self._socket.bind(loop.addresses[f"sightings-{loop.name}"])
        loop.watch(self._socket, self._note_viewers)

    def publish(self, sightings: Sightings) -> None:
        if self._watched:
            offer(self._socket, wire.encode([sightings]))

    def _note_viewers(self, parts: Sequence[Part]) -> None:
        # XPUB reports the first subscription as 1, and the end of the last as 0.
        if parts[0] not in (b"\0", b"\1"):
            raise Malformed("not a subscription")
        self._watched = parts[0] == b"\1"


class SightingsFeed:
    """The boxes of every camera on this host, for one thread. A slow reader misses some and delays nobody."""

    def __init__(self, data_dir: Path) -> None:
        self._addresses = Addresses(data_dir)
        self._connected: set[str] = set()
        self._scanned = -RESCAN_S
        self._socket = open_socket(zmq.SUB, QUEUE)
        self._socket.subscribe(b"")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def receive(self, timeout_s: float = 0) -> list[Sightings]:
        """All that have arrived, oldest first, after waiting up to `timeout_s` for the first."""
        if time.monotonic() - self._scanned >= RESCAN_S:
            self._scanned = time.monotonic()
            for address in self._addresses.matching("sightings-*") - self._connected:
                self._socket.connect(address)
                self._connected.add(address)
        self._socket.poll(round(timeout_s * 1000))
        found: list[Sightings] = []
        while len(found) < 10 * QUEUE and (parts := receive(self._socket)):
            found += [message for message in wire.decode(parts) if isinstance(message, Sightings)]
        return found
