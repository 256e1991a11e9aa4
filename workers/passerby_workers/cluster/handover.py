"""From parcels to the matcher's commit, under the edges' own numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import zmq

from passerby.messages import CameraOffline, CameraOnline, Message, Presence, Tick
from passerby_workers.transport.reliable import Ack, Batch, Inbox
from passerby_workers.transport.sockets import offer, open_socket, receive

RESEND_S = 3.0
CLOCK_SLACK_S = 1.0


class Handover:
    """Its inbox runs ahead of the matcher's, and so tells a gap in the stream from a restart of the matcher."""

    def __init__(self, address: str, cursors: Mapping[str, int], now: Callable[[], float]) -> None:
        self.acks = {source: Ack(source, cursor) for source, cursor in cursors.items()}
        """What each edge should be told. Only what is committed shows here."""
        self.delivered_until: dict[str, float] = {}
        """By edge, the time of its last committed message."""
        self._inbox, self._now = Inbox(cursors), now
        self._readers: dict[str, str] = {}
        self._socket = open_socket(zmq.DEALER)
        self._socket.connect(address)

    def close(self) -> None:
        self._socket.close()

    def deliver(self, parcels: Sequence[Batch]) -> None:
        """Returns when all that is new in them is committed, however long the matcher takes."""
        batches = []
        for parcel in parcels:
            if fresh := self._inbox.accept(parcel):
                first = self._inbox.cursors[parcel.source] - len(fresh) + 1
                edge = parcel.source.partition("/")[0]
                batches.append(replace(parcel, first=first, messages=[self._vetted(edge, each) for each in fresh]))
        self._commit(batches)
        self.acks = self.acks | {ack.source: ack for ack in self._inbox.acknowledge()}
        times = {batch.source.partition("/")[0]: _time(batch.messages[-1]) for batch in batches}
        self.delivered_until = self.delivered_until | times

    def _commit(self, batches: list[Batch]) -> None:
        while batches:
            for batch in batches:
                offer(self._socket, batch.parts())
            while batches and self._socket.poll(round(RESEND_S * 1000)):
                ack = Ack.read(receive(self._socket) or ())
                batches = [
                    batch
                    for batch in batches
                    if batch.source != ack.source or batch.first + len(batch.messages) - 1 > ack.cursor
                ]

    def _vetted(self, edge: str, message: Message) -> Message:
        # The matcher's clock never runs back, so one message from the future would expire everybody.
        if _time(message) > (now := self._now()) + CLOCK_SLACK_S:
            message = replace(message, time=now)  # type: ignore[arg-type]
        if isinstance(message, CameraOnline):
            self._readers[message.camera] = edge
        elif isinstance(message, CameraOffline | Presence):
            # The camera has moved to another edge, whose tracks these last words would end.
            if self._readers.get(message.camera, edge) != edge:
                return Tick(message.time)
            if isinstance(message, CameraOffline):
                self._readers.pop(message.camera, None)
        return message


def _time(message: Message) -> float:
    return message.time  # type: ignore[union-attr]
