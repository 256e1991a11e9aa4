"""The hub's side: the stream goes to the matcher, and each edge is told how far that has got."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from nats.aio.msg import Msg

from passerby.errors import InputError
from passerby.messages import Sightings
from passerby_workers.cluster.brokers import TROUBLE, Brokers
from passerby_workers.cluster.handover import Handover
from passerby_workers.cluster.protocol import (
    HUB,
    NAME_HELD_S,
    Hello,
    Picture,
    PictureRequest,
    Welcome,
    host_of,
    parted,
    read_parcel,
    subject,
)
from passerby_workers.cluster.stream import StreamReader, stream_config
from passerby_workers.config.cluster import MOST_EDGES, Cluster
from passerby_workers.process.worker import Worker
from passerby_workers.store import Reader
from passerby_workers.transport import wire
from passerby_workers.transport.reliable import Ack, Batch
from passerby_workers.transport.sockets import Malformed

# Parcels wait this long for company, which saves requests here and commits at the matcher.
GATHER_S = 0.05
# The matcher commits what it is given at once, and must not be kept from its heartbeat.
ROUND_MESSAGES = 2_000
PICTURE_S = 2.0


class Downlink:
    def __init__(self, worker: Worker, cluster: Cluster, on_boxes: Callable[[Sightings], None]) -> None:
        self.brokers = Brokers(cluster, HUB, worker.meters)
        self.hellos: dict[str, tuple[float, Hello]] = {}
        """Each edge's last, with the monotonic time at which it came."""
        self._worker, self._cluster, self._on_boxes = worker, cluster, on_boxes
        self._log = Reader(worker.config.data_dir)
        self.handover = Handover(worker.addresses["input-match"], self._log.cursors("link"), worker.clock.now)
        self._loop = asyncio.new_event_loop()

    def run(self) -> None:
        self._loop.run_until_complete(self.brokers.stay_connected(self._session))

    def picture(self, edge: str, request: PictureRequest) -> dict[str, Any]:
        """From another thread."""
        asking = self.brokers.client.request(subject(self._cluster, "picture", edge), request.packed(), PICTURE_S)
        try:
            picture = Picture.read(asyncio.run_coroutine_threadsafe(asking, self._loop).result(PICTURE_S + 1).data)
        except (*TROUBLE, Malformed):
            raise InputError(f"there is no picture from {request.camera}: {edge} does not answer") from None
        if picture.refused:
            raise InputError(picture.refused)
        return {"jpeg": picture.jpeg, "time": picture.time}

    async def _session(self) -> None:
        await self.brokers.serve(subject(self._cluster, "hello", "*"), self._welcome)
        await self.brokers.serve(subject(self._cluster, "boxes", "*"), self._pass_boxes)
        reader = StreamReader(self.brokers.client, stream_config(self._cluster, self._worker.config.retention))
        await self.brokers.repeat(0, partial(self._take, reader))

    async def _take(self, reader: StreamReader) -> None:
        messages = await reader.read()
        self._worker.meters.set("stream_parcels", reader.waiting)
        await asyncio.to_thread(self._deliver, messages)
        for message in messages:
            await message.ack()
        if not reader.waiting:
            await asyncio.sleep(GATHER_S)

    def _deliver(self, messages: list[Msg]) -> None:
        parcels: list[Batch] = []
        for message in messages:
            self._worker.meters.count("bridge_bytes", "tracks", len(message.data))
            try:
                parcels.append(read_parcel(host_of(message.subject), message.data))
            except Malformed as error:
                self._loop.call_soon_threadsafe(self.brokers.count_malformed, error)
            if sum(len(parcel.messages) for parcel in parcels) >= ROUND_MESSAGES:
                self.handover.deliver(parcels)
                parcels = []
        self.handover.deliver(parcels)

    async def _welcome(self, message: Msg) -> None:
        edge, hello = host_of(message.subject), Hello.read(message.data)
        if hello.source.partition("/")[0] != edge or not (edge in self.hellos or len(self.hellos) < 2 * MOST_EDGES):
            raise Malformed("a hello in another edge's name, or from too many edges")
        heard, holder = self.hellos.get(edge, (0.0, hello))
        if holder.launch != hello.launch and time.monotonic() - heard < NAME_HELD_S:
            refusal = Welcome(time=self._worker.clock.now(), name_taken=True)
            await self.brokers.client.publish(message.reply, refusal.packed())
            return
        self.hellos = self.hellos | {edge: (time.monotonic(), hello)}
        ack = self.handover.acks.get(hello.source) or Ack(hello.source, 0)
        erased = dict(self._log.erased_since(hello.erased_until))
        welcome = Welcome(time=self._worker.clock.now(), cursor=ack.cursor, failed=ack.failed, erased=erased)
        await self.brokers.client.publish(message.reply, welcome.packed())

    async def _pass_boxes(self, message: Msg) -> None:
        for sightings in wire.decode(parted(message.data)):
            if isinstance(sightings, Sightings):
                self._worker.soon(partial(self._on_boxes, sightings))
