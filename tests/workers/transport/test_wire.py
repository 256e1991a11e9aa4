from contextlib import suppress
from dataclasses import astuple

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby import messages as m
from passerby_workers.process.heartbeat import Heartbeat, Orders
from passerby_workers.transport import wire
from passerby_workers.transport.reliable import Ack, Batch
from passerby_workers.transport.sockets import Malformed, split_request

BOX = (0.1, -0.2, 0.3, 1.4)
PIXELS = np.arange(6 * 4 * 3, dtype=np.uint8).reshape(6, 4, 3)
SEEN = (m.Sighting("a-1", BOX, 0.5, False), m.Sighting("a-2", BOX, 1.0, True))
EVERY_KIND = [
    m.Tick(1.5),
    m.Frame("入口", 2.0, 7, PIXELS[..., 0], True),
    m.CameraOnline("door", 1.0),
    m.CameraOffline("door", 2.0, "refused"),
    m.Sightings("door", 1.0, 3, SEEN),
    m.Presence("door", 1.0, ()),
    m.TrackStarted("door", 1.0, "a-1", BOX),
    m.TrackEnded("door", 1.0, "a-1", BOX, "camera_lost"),
    m.Shot("door", 1.0, "a-1", BOX, 0.5, PIXELS[::2]),
    m.Signature("door", 1.0, "a-1", BOX, 0.5, "recipe", False, np.ones(5, np.float32), b"\xff\xd8"),
    m.Passage("door", 1.0, "a-1", BOX, "line.crossed", "gate", "in"),
]

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text(max_size=5)
    | st.binary(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)


def as_received(messages):
    return [bytes(part) for part in wire.encode(messages)]


def test_every_kind_of_message_comes_back_the_same():
    decoded = wire.decode(as_received(EVERY_KIND))
    assert [type(message) for message in decoded] == [type(message) for message in EVERY_KIND]
    np.testing.assert_equal([astuple(message) for message in decoded], [astuple(message) for message in EVERY_KIND])


def test_numpy_scalars_travel_as_plain_numbers():
    sent = m.Sighting("a", tuple(np.float32([0, 0.5, 1, 1])), np.float64(1), np.True_)
    (presence,) = wire.decode(as_received([m.Presence("door", 1, (sent,))]))
    assert presence.targets == (m.Sighting("a", (0, 0.5, 1, 1), 1, True),)


def test_arrays_are_writable_so_that_kernels_are_not_compiled_twice():
    (frame,) = wire.decode(as_received(EVERY_KIND[1:2]))
    assert frame.yuv.flags.behaved


UNSOUND = [
    m.Tick(float("nan")),
    m.Tick("soon"),
    m.TrackStarted("door", 1.0, "a", (0, 0, 1)),
    m.TrackStarted("d" * 5000, 1.0, "a", BOX),
    m.TrackEnded("door", 1.0, "a", BOX, "bored"),
    m.Frame("door", 1.0, 1, np.zeros((4, 4), np.uint8)),
    m.Shot("door", 1.0, "a", BOX, 0.5, PIXELS[..., 0]),
    m.Signature("door", 1.0, "a", BOX, 0.5, "r", False, np.ones(4, np.float64)),
    m.Signature("door", 1.0, "a", BOX, 0.5, "r", False, np.float32([np.inf])),
    m.Signature("door", 1.0, "a", (0, 0, np.nan, 1), 0.5, "r", False, np.ones(4, np.float32)),
    m.Signature("door", 1.0, "a", BOX, 0.5, "r", False, np.float32([0, np.nan])),
    m.Shot("door", 1.0, "a", BOX, 0.5, PIXELS[:0]),
]


@pytest.mark.parametrize("message", UNSOUND)
def test_an_unsound_message_costs_its_batch_nothing_else(message):
    def received(messages):
        return Batch.read([bytes(part) for part in Batch("/track-0", 0, 1, 1, messages).parts()]).messages

    relayed = received(received([*EVERY_KIND, message, *EVERY_KIND]))
    assert as_received(relayed) == as_received(received([*EVERY_KIND, m.Tick(0), *EVERY_KIND]))


@pytest.mark.parametrize("message", [*UNSOUND, m.Event("identity.new", 1.0, 1, {})])
def test_what_a_stage_could_not_trust_is_malformed(message):
    with pytest.raises(Malformed):
        wire.decode(as_received([message]))


@pytest.mark.parametrize(
    "parts",
    [
        [],
        [b"\x91" * 100_000],
        [b"\xdd\xff\xff\xff\xff"],
        [msgpack.packb([["Frame", ["door", 1.0, 1, [2**40, 2**40], False]]]), b"x"],
        [msgpack.packb([["Frame", ["door", 1.0, 1, [-1, 2], False]]]), b"123456"],
        [msgpack.packb([]), b"left over"],
    ],
)
def test_deep_or_huge_claims_are_refused(parts):
    with pytest.raises(Malformed):
        wire.decode(parts)


def places_in(value):
    for index, item in enumerate(value):
        yield value, index
        if isinstance(item, list):
            yield from places_in(item)


@settings(max_examples=400)
@given(st.sampled_from(EVERY_KIND), st.data())
def test_a_changed_value_is_refused_or_gives_a_sound_message(message, data):
    header, *buffers = as_received([message])
    tree = msgpack.unpackb(header)
    places = list(places_in(tree))
    holder, index = places[data.draw(st.integers(0, len(places) - 1))]
    holder[index] = data.draw(VALUES)
    try:
        decoded = wire.decode([msgpack.packb(tree), *buffers])
    except Malformed:
        return
    assert as_received(wire.decode(as_received(decoded))) == as_received(decoded)


@settings(max_examples=300)
@given(st.data())
def test_damaged_bytes_raise_nothing_but_malformed(data):
    parts = [bytes(part) for part in Batch("/track-0", 0, 5, 6, EVERY_KIND).parts()]
    which = data.draw(st.integers(0, len(parts) - 1))
    start = data.draw(st.integers(0, len(parts[which])))
    noise = data.draw(st.binary(max_size=4) | VALUES.map(msgpack.packb))
    parts[which] = parts[which][:start] + noise + parts[which][start + data.draw(st.integers(0, 300)) :]
    readers = (
        Batch.read,
        Ack.read,
        split_request,
        lambda parts: Heartbeat.read(parts[0]),
        lambda parts: Orders.read(parts[0]),
    )
    for read in readers:
        with suppress(Malformed):
            read(parts[: data.draw(st.integers(1, len(parts)))])
