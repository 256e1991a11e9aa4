import threading
from contextlib import contextmanager

import pytest
import zmq
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.messages import CameraOffline, CameraOnline, Presence, Tick
from passerby_workers.cluster import handover
from passerby_workers.cluster.protocol import Hello, Picture, Welcome, joined, read_parcel
from passerby_workers.transport.reliable import Batch, Inbox
from passerby_workers.transport.sockets import Malformed, open_socket, pack

NOW = 1000.0


@contextmanager
def hub(losses=()):
    """A handover, and what its matcher commits. The matcher misses the nth batch if `losses[n]`."""
    committed, inbox, losses, done = [], Inbox({}), iter(losses), threading.Event()

    def match():
        while not done.is_set():
            if socket.poll(5):
                route, *parts = socket.recv_multipart()
                if not next(losses, False):
                    committed.extend(inbox.accept(Batch.read(parts)))
                    socket.send_multipart([route, *inbox.acknowledge()[0].parts()])

    with open_socket(zmq.ROUTER) as socket, pytest.MonkeyPatch.context() as patch:
        patch.setattr(handover, "RESEND_S", 0.01)
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        (matcher := threading.Thread(target=match)).start()
        link = handover.Handover(f"tcp://127.0.0.1:{port}", {}, lambda: NOW)
        try:
            yield link, committed
        finally:
            done.set()
            matcher.join()
            link.close()


def ticks(first, count, attempt=0, oldest=1):
    return Batch("north/a", attempt, oldest, first, [Tick(float(number)) for number in range(first, first + count)])


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 12), st.integers(1, 6)), max_size=12), st.lists(st.booleans(), max_size=8))
def test_repeats_gaps_and_a_restarting_matcher_never_double_skip_or_reorder(parcels, losses):
    with hub(losses) as (link, committed):
        link.deliver([ticks(*parcel) for parcel in [(1, 1), *parcels]])
        assert committed == ticks(1, link.acks["north/a"].cursor).messages
        link.deliver([ticks(1, 20, attempt=1)])
        assert committed == ticks(1, 20).messages


def test_a_gap_asks_for_a_resend_unless_the_edge_no_longer_has_what_is_missing():
    with hub() as (link, _):
        link.deliver([ticks(1, 2, attempt=7), ticks(5, 2, attempt=7)])
        assert (link.acks["north/a"].cursor, link.acks["north/a"].failed) == (2, 7)
        link.deliver([ticks(5, 2, attempt=8, oldest=5)])
        assert (link.acks["north/a"].cursor, link.acks["north/a"].failed) == (6, None)


def test_a_time_from_the_future_becomes_the_present():
    with hub() as (link, committed):
        link.deliver([Batch("north/a", 0, 1, 1, [Tick(NOW + 0.5), Tick(NOW + 600)])])
        assert committed == [Tick(NOW + 0.5), Tick(NOW)]


def test_the_edge_that_gave_up_a_camera_cannot_end_the_tracks_of_the_one_that_took_it():
    taken, lost = CameraOnline("door", 5.0), CameraOffline("door", 9.0, "silent")
    with hub() as (link, committed):
        link.deliver(
            [
                Batch("south/b", 0, 1, 1, [taken]),
                Batch("north/a", 0, 1, 1, [Presence("door", 6.0, ()), CameraOffline("door", 7.0, "removed")]),
                Batch("south/b", 0, 1, 2, [lost]),
            ]
        )
        assert committed == [taken, Tick(6.0), Tick(7.0), lost]


def test_a_parcel_must_come_on_the_subject_of_its_edge():
    parcel = joined(ticks(1, 2).parts())
    assert read_parcel("north", parcel) == ticks(1, 2)
    with pytest.raises(Malformed):
        read_parcel("south", parcel)


@given(st.binary() | st.lists(st.binary() | st.integers(0, 9)).map(pack))
def test_anything_else_is_malformed(data):
    for read in (lambda data: read_parcel("north", data), Hello.read, Welcome.read):
        with pytest.raises(Malformed):
            read(data)


def test_a_picture_keeps_its_bytes():
    picture = Picture(jpeg=bytes(range(256)), time=1.5)
    assert Picture.read(picture.packed()) == picture
