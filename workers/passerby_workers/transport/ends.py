"""The reliable link's three kinds of end, on a worker's loop: sender, relay and receiver."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import zmq

from passerby.messages import Message
from passerby_workers.process.worker import Worker
from passerby_workers.transport.reliable import DROPPED, Ack, Batch, Inbox, Outbox
from passerby_workers.transport.sockets import Malformed, Part, offer, open_socket

log = logging.getLogger(__name__)

# Messages wait this long for company, which saves wake-ups all along the link and commits at its end.
GATHER_S = 0.1
PROBE_S = 0.5
RETRY_S = 2.0
MAX_SOURCES = 10_000


class Sender:
    """Delivers messages once and in order to the worker called `to`. `source` must survive the sender's restarts."""

    def __init__(
        self, worker: Worker, to: str, source: str, on_commit: Callable[[list[Message]], None] = lambda _: None
    ) -> None:
        self._worker, self._on_commit = worker, on_commit
        self._outbox = Outbox(source, first=round(worker.clock.now() * 1e9))
        self._socket = _connect(worker, to)
        self._answered = time.monotonic()
        self._flush_due = False
        worker.watch(self._socket, self._acknowledge)
        worker.every(PROBE_S, self._probe)

    def __len__(self) -> int:
        """Messages not yet known to be committed."""
        return len(self._outbox)

    def send(self, messages: Iterable[Message]) -> None:
        if not self._outbox:
            self._answered = time.monotonic()
        self._outbox.add(messages)
        if self._outbox and not self._flush_due:
            self._flush_due = True
            # On the host's shared clock, so that the batches of all senders meet in one commit.
            self._worker.later(GATHER_S - time.monotonic() % GATHER_S, self.flush)

    def flush(self) -> None:
        self._flush_due = False
        while batch := self._outbox.next_batch():
            offer(self._socket, batch.parts())

    def _acknowledge(self, parts: Sequence[Part]) -> None:
        resends = self._outbox.resends
        if committed := self._outbox.acknowledge(Ack.read(parts)):
            self._answered = time.monotonic()
            self._on_commit(committed)
        self._worker.meters.count("link_resends", by=self._outbox.resends - resends)
        if not self._flush_due:
            self.flush()

    def _probe(self) -> None:
        self._worker.meters.set("link_backlog", len(self._outbox))
        if self._outbox and time.monotonic() - self._answered > PROBE_S:
            offer(self._socket, self._outbox.probe().parts())


class _Inlet:
    """A worker's input socket, and the way back to each source."""

    def __init__(self, worker: Worker, on_batch: Callable[[Batch], None]) -> None:
        self._on_batch = on_batch
        self._routes: dict[str, bytes] = {}
        self._socket = open_socket(zmq.ROUTER)
        self._socket.bind(worker.addresses[f"input-{worker.name}"])
        worker.watch(self._socket, self._receive)

    def answer(self, ack: Ack) -> None:
        if route := self._routes.get(ack.source):
            offer(self._socket, [route, *ack.parts()])

    def _receive(self, parts: Sequence[Part]) -> None:
        batch = Batch.read(parts[1:])
        if batch.source not in self._routes and len(self._routes) >= MAX_SOURCES:
            raise Malformed("too many sources")
        self._routes[batch.source] = bytes(parts[0])
        self._on_batch(batch)


def relay(worker: Worker, to: str, change: Callable[[Message], Message]) -> None:
    """Pass batches on, one message for one, and pass their acknowledgements back."""
    onward = _connect(worker, to)

    def forward(batch: Batch) -> None:
        offer(onward, replace(batch, messages=[change(message) for message in batch.messages]).parts())

    inlet = _Inlet(worker, forward)
    worker.watch(onward, lambda parts: inlet.answer(Ack.read(parts)))


Delivery = tuple[str, int, Message]
"""A message with its source and its number."""


class Receiver:
    """Gives `commit` each message once and in order, and acknowledges them when it returns True.

    `commit` must store each source's last number in the transaction that stores the messages' effect. When it returns
    False, as on a full disk, it is offered the same again later. Senders wait meanwhile, so little piles up here.
    """

    def __init__(self, worker: Worker, cursors: Mapping[str, int], commit: Callable[[list[Delivery]], bool]) -> None:
        self._worker, self._commit = worker, commit
        self._inbox = Inbox(cursors)
        self._inlet = _Inlet(worker, self._accept)
        self._waiting: list[Delivery] = []
        self._commit_due = False

    def _accept(self, batch: Batch) -> None:
        if fresh := self._inbox.accept(batch):
            first = self._inbox.cursors[batch.source] - len(fresh) + 1
            for number, message in enumerate(fresh, first):
                if message == DROPPED:
                    self._worker.meters.count("malformed_messages")
                    log.warning("dropped a malformed message", extra={"cause": f"unsound values from {batch.source}"})
                else:
                    self._waiting.append((batch.source, number, message))
        if not self._commit_due:
            self._commit_due = True
            self._worker.later(GATHER_S / 5, self._settle)

    def _settle(self) -> None:
        if self._waiting and not self._commit(self._waiting):
            self._worker.later(RETRY_S, self._settle)
            return
        self._waiting, self._commit_due = [], False
        for ack in self._inbox.acknowledge():
            self._inlet.answer(ack)


def _connect(worker: Worker, to: str) -> zmq.Socket[bytes]:
    socket = open_socket(zmq.DEALER)
    socket.connect(worker.addresses[f"input-{to}"])
    return socket
