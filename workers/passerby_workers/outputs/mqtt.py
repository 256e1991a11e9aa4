"""Publishing the event log and the site's state to an MQTT broker, at QoS 1."""

import hashlib
import json
import logging
import socket
import ssl
import time
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from passerby_workers.adapters.tls import client_context
from passerby_workers.config.model import Config
from passerby_workers.config.outputs import Mqtt
from passerby_workers.outputs.cursor import IDLE_S, Cursor
from passerby_workers.outputs.topics import Topics

log = logging.getLogger(__name__)

KEEPALIVE_S = 15
ANSWER_S = 15.0
BATCH = 50
# Some brokers drop a client with more than ten messages unacknowledged.
IN_FLIGHT = 10


class Connection:
    """One connection, driven by one thread. Any trouble is an OSError, and ends it with all that it had queued."""

    def __init__(self, settings: Mqtt, topics: Topics, name: str, protocol: MQTTProtocolVersion) -> None:
        self.found_retained: set[str] = set()
        self.refusal: ReasonCode | None = None
        self.version_rejected = False
        self._url = url = urlsplit(settings.url.get_secret_value())
        self._topics = topics
        self._client = client = Client(CallbackAPIVersion.VERSION2, name, protocol=protocol, reconnect_on_failure=False)
        client.max_inflight_messages = IN_FLIGHT
        if username := settings.username or unquote(url.username or ""):
            password = settings.password.get_secret_value() if settings.password else unquote(url.password or "")
            client.username_pw_set(username, password or None)
        client.will_set(topics.status, "offline", qos=1, retain=True)
        client.on_connect = client.on_publish = self._note_reason
        client.on_message = self._note_retained

    def _note_reason(self, _client: Client, _userdata: Any, _which: Any, reason: ReasonCode, _more: Any) -> None:
        if reason.is_failure:
            self.refusal = reason

    def _note_retained(self, _client: Client, _userdata: Any, message: MQTTMessage) -> None:
        if message.retain:
            self.found_retained.add(message.topic)

    def open(self, tls: ssl.SSLContext | None) -> None:
        if tls:
            self._client.tls_set_context(tls)
        self._client.connect(self._url.hostname or "", self._url.port or (8883 if tls else 1883), KEEPALIVE_S)
        if isinstance(link := self._client.socket(), socket.socket):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._wait_until(self._client.is_connected)
        except OSError:
            # Some brokers that lack this version say so, and others hang up.
            self.version_rejected = self.refusal is None or self.refusal == "Unsupported protocol version"
            raise
        for pattern in self._topics.retained_filters:
            self._client.subscribe(pattern)

    def turn(self) -> None:
        if code := self._client.loop(IDLE_S):
            self._check_refusal()
            raise OSError(error_string(code))

    def _check_refusal(self) -> None:
        if self.refusal:
            raise OSError(f"the broker refused: {self.refusal}")

    def _wait_until(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + ANSWER_S
        while not done():
            if time.monotonic() > deadline:
                raise OSError("the broker did not answer in time")
            self.turn()

    def publish(self, messages: Iterable[tuple[str, str]], *, retain: bool) -> None:
        """Returns once the broker has answered for them all. A ban on discovery must not hold events back."""
        for receipt in [self._client.publish(topic, payload, 1, retain) for topic, payload in messages]:
            if receipt.rc:
                raise OSError(error_string(receipt.rc))
            self._wait_until(receipt.is_published)
        if self.refusal and retain:
            log.warning("the broker refused a retained message", extra={"error": str(self.refusal)})
            self.refusal = None
        self._check_refusal()

    def close(self) -> None:
        """Without a goodbye, so that the broker publishes the will."""
        if link := self._client.socket():
            link.close()


class Publisher:
    """Set `config` when the cameras or their zones change."""

    def __init__(self, config: Config, settings: Mqtt) -> None:
        self.config = config
        self._settings, self._topics = settings, Topics(settings)
        # With a steady name, a new connection replaces a half-dead one, whose will would later say "offline".
        installation = ascii((socket.gethostname(), config.data_dir))
        self._name = f"passerby{hashlib.sha256(installation.encode()).hexdigest()[:15]}"
        encrypted = urlsplit(settings.url.get_secret_value()).scheme == "mqtts"
        self._tls = client_context("mqtt", settings) if encrypted else None

    def deliver(self, cursor: Cursor) -> None:
        # Only version 5 tells a client that a message was not allowed. Version 3 acknowledges it and drops it.
        protocol = MQTTv5
        while not cursor.stopping.is_set():
            connection = Connection(self._settings, self._topics, self._name, protocol)
            try:
                try:
                    connection.open(self._tls)
                    self._serve(connection, cursor)
                finally:
                    connection.close()
            except OSError as error:
                protocol = MQTTv311 if connection.version_rejected and protocol == MQTTv5 else MQTTv5
                cursor.failed(error.strerror or str(error))

    def _serve(self, connection: Connection, cursor: Cursor) -> None:
        topics = self._topics
        retained: dict[str, str] = {}
        announced, announcements = None, {}
        while not cursor.stopping.is_set():
            events = cursor.pending(BATCH)
            if events or announced is not self.config or connection.found_retained:
                if announced is not self.config:
                    announced = self.config
                    announcements = topics.announcements(announced)
                wanted = announcements | topics.states(announced, cursor.reader) | {topics.status: "online"}
                # An empty payload withdraws what a removed camera or zone left behind, in this run or an earlier one.
                gone = dict.fromkeys((retained.keys() | connection.found_retained) - wanted.keys(), "")
                connection.found_retained.clear()
                changes = [(topic, text) for topic, text in (gone | wanted).items() if retained.get(topic) != text]
                connection.publish(changes, retain=True)
                retained = wanted
            if events:
                messages = [(topics.of_event(event), json.dumps(event)) for event in events]
                connection.publish(messages, retain=False)
                cursor.advance(events[-1])
            else:
                connection.turn()
            cursor.succeeded()
        connection.publish([(topics.status, "offline")], retain=True)
