"""Reading a site's events from another program."""

import time
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from typing import Self

import zmq
from zmq.utils.monitor import recv_monitor_message

from passerby.errors import InputError
from passerby_workers.config.load import load_config
from passerby_workers.config.model import Config
from passerby_workers.config.sockets import check_endpoint, check_key
from passerby_workers.events import Body
from passerby_workers.stages.settling import needs, settle
from passerby_workers.store import Reader
from passerby_workers.transport.addresses import event_addresses
from passerby_workers.transport.sockets import open_socket, pack, unpack

Site = str | PathLike[str] | Config

WAIT_S = 5
# A site that has lost power never closes its connections.
GIVE_UP_S = WAIT_S + 10
REFUSALS = 5


def subscribe(
    site: Site, after: int | str = 0, *, server_key: str | None = None, secret_key: str | None = None
) -> Iterator[Body]:
    """Yield every event after the given sequence, once and in order, for ever. It outlasts restarts of the site.

    `site` is a config file or the address of the replay socket. With a config, what the log holds comes even while the
    site is stopped. To resume, pass the `sequence` of the last event that you handled. Events that retention has
    removed appear as one `passerby.gap`. An address that is protected by CURVE needs the site's public key and your
    own secret key.
    """
    return _forever(Subscription(site, after, server_key=server_key, secret_key=secret_key))


def _forever(subscription: "Subscription") -> Iterator[Body]:
    with subscription:
        while True:
            yield from subscription.poll(WAIT_S)


class Subscription:
    """`subscribe` for a caller that must not block for ever. The site holds each request until it has news."""

    def __init__(
        self, site: Site, after: int | str = 0, *, server_key: str | None = None, secret_key: str | None = None
    ) -> None:
        if not str(after).isdecimal() or int(after) >= 2**63:
            raise InputError(f"after must be a sequence number, not {after!r}")
        self.after = int(after)
        self._config: Config | None = None
        if isinstance(site, str) and "://" in site:
            self._address = site
        else:
            config = site if isinstance(site, Config) else load_config(str(site), to_run=False)
            self._config = config
            with suppress(InputError):
                settle(config)
            self._address = event_addresses(config)["replay"].replace("//0.0.0.0:", "//127.0.0.1:")
            if config.events.secret_key and self._address.startswith("tcp"):
                own = config.events.secret_key.get_secret_value()
                server_key, secret_key = zmq.curve_public(own.encode()).decode(), secret_key or own
        try:
            check_endpoint(self._address)
            self._keys = [check_key(key).encode() for key in (server_key, secret_key) if key is not None]
        except ValueError as error:
            raise InputError(str(error)) from None
        if len(self._keys) == 1:
            raise InputError("CURVE needs both server_key and secret_key")
        self._sockets: list[zmq.Socket[bytes]] = []
        self._asked: float | None = None
        self._refusals = 0
        self._has_shaken_hands = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._sockets:
            self._sockets[0].disable_monitor()
        while self._sockets:
            self._sockets.pop().close()
        self._asked = None

    def poll(self, timeout_s: float) -> list[Body]:
        """The next events, or none if there are none within the time."""
        deadline = time.monotonic() + timeout_s
        while True:
            if not self._sockets and (events := self._read(self._from_disk())):
                return events
            socket, monitor = self._sockets or self._connect()
            if self._asked is None:
                socket.send(pack({"after": self.after, "wait": WAIT_S}))
                self._asked = time.monotonic()
            wait_s = min(deadline, self._asked + GIVE_UP_S) - time.monotonic()
            readable, _, _ = zmq.select([socket, monitor], [], [], max(wait_s, 0))
            if socket in readable:
                if events := self._read(unpack(socket.recv())):
                    return events
            elif monitor in readable:
                self._on_connection(recv_monitor_message(monitor)["event"])
            elif time.monotonic() >= self._asked + GIVE_UP_S:
                self.close()
            if time.monotonic() >= deadline:
                return []

    def _from_disk(self) -> list[Body]:
        """Another user, or another host, cannot open the log, and has only the socket."""
        if self._config:
            with suppress(InputError), Reader(self._config.data_dir) as log:
                return [] if needs(self._config) else log.events(self.after)
        return []

    def _read(self, reply: list[Body] | dict[str, str]) -> list[Body]:
        self._asked = None
        if isinstance(reply, dict):
            raise InputError(reply["error"])
        if reply:
            self.after = int(reply[-1]["sequence"])
        return reply

    def _connect(self) -> list[zmq.Socket[bytes]]:
        socket = open_socket(zmq.DEALER)
        socket.ipv6 = "[" in self._address
        if self._keys:
            socket.curve_serverkey, socket.curve_secretkey = self._keys
            socket.curve_publickey = zmq.curve_public(self._keys[1])
        news = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_DISCONNECTED
        monitor = socket.get_monitor_socket(news)
        socket.connect(self._address)
        self._sockets = [socket, monitor]
        return self._sockets

    def _on_connection(self, event: int) -> None:
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            self._has_shaken_hands = True
            return
        # The request in flight is lost, and a new socket cannot be given a stale reply to it.
        self.close()
        if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            raise InputError(f"{self._address} refused this key: add its public key to events.allowed_keys")
        # A site that is down can break handshakes too, as behind a proxy. So only one that never worked is given up.
        self._refusals += 1
        if self._refusals >= REFUSALS and not self._has_shaken_hands:
            raise InputError(f"{self._address} is not a replay socket, or needs other CURVE keys")
        time.sleep(0.2)
