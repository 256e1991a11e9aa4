"""Events on demand: a site without cameras, and a source that stands in for its trackers."""

import time

import zmq

from passerby.messages import TrackEnded, TrackStarted
from passerby_workers.transport.addresses import Addresses
from passerby_workers.transport.reliable import Ack, Outbox
from passerby_workers.transport.sockets import open_socket
from support.log import BOX
from support.sites import DRAWN

WITHOUT_CAMERAS = {"cameras": {}} | DRAWN


def feed(site, messages, timeout_s=60):
    """Returns once they are all committed."""
    outbox, deadline = Outbox("test", time.time_ns()), time.monotonic() + timeout_s
    outbox.add(messages)
    with open_socket(zmq.DEALER) as socket:
        socket.connect(Addresses(site.data_dir)["input-features"])
        while outbox:
            assert time.monotonic() < deadline, site.output()
            for batch in list(iter(outbox.next_batch, None)) or [outbox.probe()]:
                socket.send_multipart(batch.parts())
            if socket.poll(500):
                outbox.acknowledge(Ack.read(socket.recv_multipart()))


def feed_tracks(site, count):
    """Two events each."""
    now, run = time.time(), time.time_ns()
    tracks = [("door", now, f"{run}-{number}", tuple(BOX)) for number in range(count)]
    feed(site, [message for track in tracks for message in (TrackStarted(*track), TrackEnded(*track, "left"))])
