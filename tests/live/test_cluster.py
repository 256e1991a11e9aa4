"""A hub, an edge whose clock is ten minutes ahead, and one broker, on loopback."""

import asyncio
import shutil
import time
from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace

import cv2
import nats
import numpy as np
import pytest

from passerby.errors import InputError
from passerby.messages import Signature, TrackEnded, TrackStarted
from passerby_workers.store import Reader
from passerby_workers.transport.sightings import SightingsFeed
from support.brokers import lone_broker
from support.clocks import WrongClock
from support.command import passerby
from support.feeding import feed
from support.log import BOX
from support.prometheus import check_dashboard, scraping
from support.sites import DRAWN, Site

AHEAD_S = 600


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    ahead = WrongClock(folder, AHEAD_S).environment
    with lone_broker(folder / "broker") as broker:
        config = {"cameras": {"entrance": {"url": "demo://entrance"}}, "cluster": {"servers": broker.url, "edges": 1}}
        with (
            Site(folder / "edge", config | DRAWN, "--role", "edge", "--host", "edge-0", environment=ahead) as edge,
            Site(folder / "hub", config | DRAWN, "--role", "hub") as hub,
        ):
            hub.wait_for_event("camera.online")
            with scraping(folder, *(site.status()["addresses"]["metrics"] for site in (hub, edge))) as ask:
                yield SimpleNamespace(broker=broker, edge=edge, hub=hub, ask=ask)


def edge_time(cluster):
    return time.time() - cluster.edge.metric("clock_offset_seconds")


def signature(cluster, track, seed):
    vector = np.random.default_rng(seed).normal(size=256).astype(np.float32)
    return Signature("door", edge_time(cluster), track, tuple(BOX), 1.0, "fed", False, vector / np.linalg.norm(vector))


def arrival(shot):
    """Enough of one look for an identity."""
    return [
        TrackStarted("door", shot.time - 8, shot.track, shot.box),
        *(replace(shot, time=shot.time - n) for n in range(7, 0, -1)),
    ]


def holds(folder, wanted):
    """Whether any file has a piece of that signature."""
    try:
        return any(wanted.vector.tobytes()[:32] in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    except FileNotFoundError:
        return True


def test_the_edges_clock_is_measured_exported_and_corrected(cluster):
    hub = cluster.hub
    offset_s = hub.wait_for(lambda: hub.metric("edge_clock_offset_seconds", edge="edge-0"), "the offset")
    assert -AHEAD_S - 1 < offset_s < -AHEAD_S + 60
    feed(cluster.edge, [TrackStarted("door", edge_time(cluster) - 100, "timed", tuple(BOX))])
    seen = datetime.fromisoformat(hub.wait_for_event("track.started", track="timed")["time"])
    assert 99 < time.time() - seen.timestamp() < 160


def test_the_hub_shows_the_edges_cameras_and_pictures_cross_only_on_request(cluster):
    hub, edge = cluster.hub, cluster.edge
    camera = hub.wait_for(lambda: (now := hub.status()["cameras"]["entrance"])["online"] and now, "the camera")
    assert (camera["edge"], camera["size"]) == ("edge-0", [640, 360])
    assert "edge-0: in reach" in passerby("status", hub.path).stdout
    assert edge.metric("bridge_bytes_total", kind="previews") == 0

    with SightingsFeed(hub.data_dir) as boxes:

        def watch():
            picture = hub.ask("ingest", "snapshot", camera="entrance", width=320)
            assert cv2.imdecode(np.frombuffer(picture["jpeg"], np.uint8), cv2.IMREAD_COLOR).shape == (180, 320, 3)
            return boxes.receive(0.5)

        assert abs(hub.wait_for(watch, "boxes")[-1].time - time.time()) < 30
    with pytest.raises(InputError, match="no picture from cellar"):
        hub.ask("ingest", "snapshot", camera="cellar")


def test_a_mask_that_only_the_hub_has_is_reported_and_withholds_the_picture(cluster):
    hub = cluster.hub
    hub.wait_for(lambda: hub.metric("edge_same_config") == 1)
    hub.config["cameras"] = {"entrance": {"url": "demo://entrance", "masks": [[[0, 0], [1, 0], [1, 1]]]}}
    hub.reload()
    hub.wait_for(lambda: hub.metric("edge_same_config") == 0)
    with pytest.raises(InputError, match="may lack its masks"):
        hub.ask("ingest", "snapshot", camera="entrance")


def test_every_query_of_the_dashboard_finds_numbers(cluster):
    check_dashboard("cluster.json", cluster.ask)


def test_rubbish_on_any_subject_is_counted_and_dropped(cluster):
    async def litter():
        async with await nats.connect(cluster.broker.url) as client:
            for topic in ("tracks", "hello", "boxes", "picture"):
                await client.publish(f"passerby.{topic}.edge-0", b"\xc1 rubbish")
            await client.flush()

    asyncio.run(litter())
    cluster.hub.wait_for(lambda: cluster.hub.metric("malformed_messages_total", stage="downlink") == 3)
    cluster.edge.wait_for(lambda: cluster.edge.metric("malformed_messages_total", stage="uplink") == 1)
    assert cluster.hub.metric("stage_restarts_total") == cluster.edge.metric("stage_restarts_total") == 0


def test_a_second_edge_of_the_same_name_is_refused_and_adds_nothing(cluster, tmp_path):
    twin = Site(tmp_path, cluster.edge.config, "--role", "edge", "--host", "edge-0")
    result = passerby("run", twin.path, "--role", "edge", "--host", "edge-0")
    assert (result.returncode, "already running as the edge edge-0" in result.stderr) == (2, True)
    with Reader(cluster.hub.data_dir) as log:
        assert len([source for source in log.cursors("link") if source.startswith("edge-0/")]) == 1
    assert cluster.edge.status()["ready"]


def test_an_erasure_during_a_cut_reaches_the_spool_before_it_is_sent(cluster):
    hub, edge, broker = cluster.hub, cluster.edge, cluster.broker
    first, spooled, another = (signature(cluster, *each) for each in (("gone", 1), ("gone", 2), ("stays", 3)))
    feed(edge, arrival(first))
    identity = hub.wait_for_event("identity.new", track="gone")["subject"]
    broker.kill()
    feed(edge, [spooled, *arrival(another)])
    assert holds(edge.data_dir, spooled)
    hub.ask("match", "erase", identity=int(identity))

    broker.start()
    hub.wait_for_event("track.started", track="stays")
    assert not holds(broker.folder, spooled)
    assert not any(holds(site.data_dir, each) for site in (edge, hub) for each in (first, spooled))
    assert hub.events(track="gone") == []
    edge.wait_for(lambda: not holds(edge.data_dir, another), "the spool to be wiped")
    edge.wait_for(lambda: not holds(broker.folder, first), "the stream to be wiped")


def test_a_stream_that_is_lost_while_the_hub_is_away_is_sent_again_from_the_spool(cluster):
    hub, edge, broker = cluster.hub, cluster.edge, cluster.broker
    hub.stop()
    lost = signature(cluster, "twice", 4)
    feed(edge, arrival(lost))
    edge.wait_for(lambda: holds(broker.folder, lost), "the stream to take it")
    broker.kill()
    shutil.rmtree(broker.folder / "store")
    broker.start()
    feed(edge, [TrackEnded("door", lost.time + 1, "twice", lost.box, "left")])

    hub.start()
    hub.wait_for_event("track.ended", track="twice")
    assert len(hub.events("track.started", track="twice")) == 1
    assert hub.events("identity.new", track="twice")
    edge.wait_for(lambda: edge.metric("link_resends_total", stage="uplink"), "the resend to be counted")
