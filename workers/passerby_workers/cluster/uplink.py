"""The edge's side: the spool goes into the stream, and the hub's answers empty it."""

import asyncio
import logging
import secrets
import sqlite3
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nats.aio.msg import Msg
from nats.errors import NoRespondersError
from nats.errors import TimeoutError as NoAnswer

from passerby.errors import InputError
from passerby_workers.cluster.brokers import PATIENCE_S, Brokers
from passerby_workers.cluster.offset import ClockOffset
from passerby_workers.cluster.protocol import (
    HELLO_S,
    NAME_HELD_S,
    OUT_OF_REACH_S,
    Hello,
    Picture,
    PictureRequest,
    Topic,
    Welcome,
    digest,
    joined,
    subject,
)
from passerby_workers.cluster.spool import PARCEL_BYTES, PARCEL_MESSAGES, Spool
from passerby_workers.config.cluster import Cluster
from passerby_workers.process.worker import Worker
from passerby_workers.transport import control, wire
from passerby_workers.transport.reliable import Batch
from passerby_workers.transport.sightings import SightingsFeed

log = logging.getLogger(__name__)

SEND_S = 0.2
WATCHED_S = 10.0
WIDEST_PICTURE_PX = 1280


class Uplink:
    def __init__(self, worker: Worker, cluster: Cluster, spool: Spool) -> None:
        self.brokers = Brokers(cluster, worker.host.name, worker.meters)
        self.offset = ClockOffset()
        self.hub_heard = -float("inf")
        self.next = 1
        """The first number that the stream has not been given."""
        self._worker, self._cluster, self._spool = worker, cluster, spool
        self._source = f"{worker.host.name}/{spool.id}"
        self._attempt = secrets.randbits(48)
        self._send_from = 0.0
        """On a new connection the hub has a while to speak first, so that nothing leaves which it has since erased."""
        self._refusals = 0
        self._watched: dict[str, float] = {}
        self._feed: SightingsFeed | None = None

    def run(self) -> None:
        asyncio.run(self.brokers.stay_connected(self._session))

    async def _session(self) -> None:
        await self.brokers.serve(self._subject("picture"), self._show)
        self._send_from = time.monotonic() + OUT_OF_REACH_S
        repeat = self.brokers.repeat
        await asyncio.gather(repeat(HELLO_S, self._greet), repeat(SEND_S, self._send), repeat(0.1, self._send_boxes))

    async def _greet(self) -> None:
        worker, spool = self._worker, self._spool
        hello = Hello(
            source=self._source,
            launch=worker.clock.anchor,
            erased_until=spool.erased_until,
            digest=digest(config := worker.config, config.cameras.keys() & worker.cameras),
            offset_s=self.offset.seconds,
            waiting=spool.backlog().messages,
            cameras=(await self._ask("supervisor", {"do": "status"})).get("cameras", {}),
        ).packed()
        asked = worker.clock.now()
        try:
            answer = await self.brokers.client.request(self._subject("hello"), hello, PATIENCE_S)
        except (NoRespondersError, NoAnswer):
            return
        welcome = Welcome.read(answer.data)
        if welcome.name_taken:
            await self._stand_back()
            return
        self._refusals = 0
        self.offset.observe(asked, welcome.time, worker.clock.now())
        self.hub_heard = time.monotonic()
        worker.meters.count("bridge_bytes", "status", len(hello))
        # A full disk is reported where messages are added, and the next welcome says all this again.
        with suppress(sqlite3.OperationalError):
            await asyncio.to_thread(spool.erase, welcome.erased, asked)
            await asyncio.to_thread(spool.settle, welcome.cursor, self.offset.seconds or 0.0)
        self._send_from = 0.0
        if welcome.failed == self._attempt:
            self._attempt, self.next = self._attempt + 1, welcome.cursor + 1
            worker.meters.count("link_resends")
            log.warning("the stream lacks some messages, so they are sent again from the spool")

    async def _stand_back(self) -> None:
        """The name may be held by this host's own last launch, which soon lapses. A twin would double every event."""
        self._send_from = time.monotonic() + OUT_OF_REACH_S
        self._refusals += 1
        if self._refusals * HELLO_S > 2 * NAME_HELD_S:
            cause = f"another host is already running as the edge {self._worker.host.name}: give each its own --host"
            await self._ask("supervisor", {"do": "give up", "cause": cause})

    async def _send(self) -> None:
        """One parcel at a time, which is what keeps their order through a change of leader."""
        stream = self.brokers.client.jetstream(timeout=PATIENCE_S)
        while time.monotonic() >= self._send_from:
            oldest, attempt = self._spool.backlog().oldest, self._attempt
            first = max(self.next, oldest)
            if not (messages := self._spool.read(first)):
                return
            parcel = joined(Batch(self._source, attempt, oldest, first, messages).parts())
            name = f"{self._source}/{attempt}/{first}+{len(messages)}"
            await stream.publish(self._subject("tracks"), parcel, headers={"Nats-Msg-Id": name})
            self._worker.meters.count("bridge_bytes", "tracks", len(parcel))
            if attempt == self._attempt:
                self.next = first + len(messages)
            if len(messages) < PARCEL_MESSAGES and len(parcel) < PARCEL_BYTES / 2:
                return

    async def _show(self, message: Msg) -> None:
        request = PictureRequest.read(message.data)
        width = min(request.width or WIDEST_PICTURE_PX, WIDEST_PICTURE_PX)
        picture = Picture(**await self._ask("ingest", {"do": "snapshot", "camera": request.camera, "width": width}))
        if not picture.refused:
            self._watched[request.camera] = time.monotonic()
        answer = picture.model_copy(update={"time": picture.time + (self.offset.seconds or 0)}).packed()
        self._worker.meters.count("bridge_bytes", "previews", len(answer))
        await self.brokers.client.publish(message.reply, answer)

    async def _send_boxes(self) -> None:
        """Only for cameras whose picture was asked for just now."""
        self._watched = {camera: at for camera, at in self._watched.items() if time.monotonic() - at < WATCHED_S}
        if not self._watched:
            if self._feed:
                self._feed.close()
            self._feed = None
            await asyncio.sleep(0.5)
            return
        self._feed = self._feed or SightingsFeed(self._worker.config.data_dir)
        offset_s = self.offset.seconds or 0
        newest = {each.camera: each for each in self._feed.receive() if each.camera in self._watched}
        if newest:
            boxes = joined(wire.encode([replace(each, time=each.time + offset_s) for each in newest.values()]))
            self._worker.meters.count("bridge_bytes", "previews", len(boxes))
            await self.brokers.client.publish(self._subject("boxes"), boxes)

    async def _ask(self, role: str, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return await asyncio.to_thread(control.ask, self._worker.config.data_dir, role, request, 2)
        except InputError as error:
            return {"refused": str(error)}

    def _subject(self, topic: Topic) -> str:
        return subject(self._cluster, topic, self._worker.host.name)
