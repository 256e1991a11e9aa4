"""The two public sockets: PUB announces each committed event, and replay serves the log by sequence."""

import math
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import zmq
from zmq.auth.thread import ThreadAuthenticator

from passerby.errors import InputError
from passerby_workers.config.model import Config
from passerby_workers.events import Body
from passerby_workers.process.loop import Loop
from passerby_workers.store import Reader
from passerby_workers.transport.addresses import event_addresses, is_listening
from passerby_workers.transport.sockets import Malformed, Part, offer, open_socket, pack, split_request

PAGE = 500
MAX_WAIT_S = 10
MAX_WAITING = 1_000
MAX_REQUEST_BYTES = 4096
USAGE = '{"after": SEQUENCE, "wait": SECONDS}'


class _AllowedKeys:
    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = {key.encode() for key in keys}

    def callback(self, domain: str, key: bytes) -> bool:
        return key in self._keys


class Announcer:
    """It sends only what it reads back from the log, so nobody hears of an event that is not stored."""

    def __init__(self, loop: Loop, config: Config, on_event: Callable[[Body], None]) -> None:
        self._log = Reader(config.data_dir)
        self._on_event = on_event
        self.head = self._log.head
        self._waiting: dict[tuple[bytes, ...], tuple[int, float]] = {}
        self._secret = config.events.secret_key and config.events.secret_key.get_secret_value().encode()
        if self._secret:
            # Without an authenticator, CURVE admits any key. The site's own is for subscribers that hold its config.
            allowed = _AllowedKeys([*config.events.allowed_keys, zmq.curve_public(self._secret).decode()])
            self._authenticator = ThreadAuthenticator(zmq.Context.instance())
            self._authenticator.start()
            self._authenticator.configure_curve_callback("*", allowed)
        addresses = event_addresses(config)
        self._publisher = self._bind(open_socket(zmq.PUB, 10_000, MAX_REQUEST_BYTES), "publish", addresses)
        # A short queue, as each reply is a page of events and a peer may ask without ever reading.
        self._replay = self._bind(open_socket(zmq.ROUTER, 16, MAX_REQUEST_BYTES), "replay", addresses)
        loop.watch(self._replay, self._on_request)
        loop.every(1.0, self._release)

    def announce(self) -> None:
        """Call this after each commit."""
        while bodies := self._log.events(self.head, PAGE):
            self.head = int(bodies[-1]["sequence"])
            for body in bodies:
                offer(self._publisher, [body["type"].encode(), pack(body)])
                self._on_event(body)
        self._release()

    def _bind(self, socket: zmq.Socket[bytes], key: str, addresses: dict[str, str]) -> zmq.Socket[bytes]:
        address = addresses[key].replace("tcp://localhost:", "tcp://127.0.0.1:")
        path = Path(address.removeprefix("ipc://")) if address.startswith("ipc://") else None
        # ZeroMQ would silently delete whatever is at the path.
        if path and path.exists() and (not path.is_socket() or is_listening(path)):
            raise InputError(f"events.{key}: {path} is in use")
        if self._secret and not path:
            socket.curve_secretkey, socket.curve_server = self._secret, True
        socket.ipv6 = "[" in address
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            raise InputError(f"events.{key}: cannot listen on {address}: {zmq.strerror(error.errno or 0)}") from None
        return socket

    def _on_request(self, parts: Sequence[Part]) -> None:
        try:
            route, request = split_request(parts)
            after, wait_s = _after_and_wait(request)
        except Malformed as error:
            # Unanswered, a REQ socket would wait for ever.
            offer(self._replay, [*parts[:-1], pack({"error": f"{error}; send the msgpack map {USAGE}"})])
            raise
        if after == self.head and wait_s > 0 and len(self._waiting) < MAX_WAITING:
            self._waiting[tuple(map(bytes, route))] = after, time.monotonic() + min(wait_s, MAX_WAIT_S)
            return
        try:
            reply = pack(self._log.events(self._log.reached(after) if wait_s > 0 else after, PAGE))
        except InputError as error:
            reply = pack({"error": str(error)})
        offer(self._replay, [*route, reply])

    def _release(self) -> None:
        pages: dict[int, bytes] = {}
        for route, (after, deadline) in list(self._waiting.items()):
            if after < self.head or deadline <= time.monotonic():
                del self._waiting[route]
                if after not in pages:
                    pages[after] = pack(self._log.events(after, PAGE))
                offer(self._replay, [*route, pages[after]])


def _after_and_wait(request: dict[str, Any]) -> tuple[int, float]:
    """`after` may be an event's own `sequence`, which is text, and some languages have no number but floats."""
    after, wait_s = re.fullmatch(r"([0-9]{1,20})(\.0)?", str(request.get("after"))), request.get("wait", 0)
    if not after:
        raise Malformed("after is not a sequence number")
    if type(wait_s) not in (int, float) or not math.isfinite(wait_s):
        raise Malformed("wait is not a number")
    return int(after[1]), wait_s
