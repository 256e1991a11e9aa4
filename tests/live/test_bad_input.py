"""Whatever arrives on the sockets of a site that this test starts, or stands in its config."""

import os
import socket
import time

import msgpack
import numpy as np
import psutil
import pytest
import zmq

from passerby.messages import CameraOnline, Signature, Tick
from passerby_workers.transport.addresses import Addresses
from passerby_workers.transport.sockets import MAX_MESSAGE_BYTES, open_socket
from support.command import passerby
from support.feeding import feed
from support.sites import DRAWN, Site, drawn_cameras

GARBAGE = [
    [b""],
    [b"\xc1"],
    [b"\x91" * 2000],
    [msgpack.packb("text")],
    [msgpack.packb([1, "source", 0, 1, 1]), msgpack.packb([["Nonsense", []]])],
    [b"a", b"b", b"c", b"d"],
]
NO_MODELS = "cameras: {}\nfeatures: {signature: brownian}\ndetector: {model: motion}\n"
SOCKETS = {
    "supervisor": ["heartbeats", "control-supervisor"],
    "ingest": ["frames", "control-ingest"],
    "features": ["input-features"],
    "match": ["input-match", "control-match", "replay"],
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), {"cameras": drawn_cameras("hall", ahead_s=10)} | DRAWN) as site:
        yield site


def test_malformed_messages_are_counted_and_stop_no_stage(site):
    addresses, peers = Addresses(site.data_dir), []
    for name in (name for names in SOCKETS.values() for name in names):
        peers.append(peer := open_socket(zmq.DEALER))
        peer.connect(addresses[name])
        for parts in GARBAGE:
            peer.send_multipart(parts)
        peer.send(bytes(MAX_MESSAGE_BYTES + 1), copy=False)
        with socket.socket(socket.AF_UNIX) as raw:
            raw.connect(str(addresses.folder / name))
            raw.send(b"GET / HTTP/1.1\r\n\r\n")
    for stage, names in SOCKETS.items():
        expected = len(GARBAGE) * len(names)
        site.wait_for(lambda stage=stage, least=expected: site.metric("malformed_messages_total", stage=stage) >= least)
    for peer in peers:
        peer.close()
    site.wait_for_event("track.started", after=site.head())
    assert site.metric("stage_restarts_total") == 0
    assert len(site.logged("dropped a malformed message")) <= 12 * len(SOCKETS)


def test_a_message_from_the_far_future_is_dropped_and_its_neighbours_kept(site):
    before = site.metric("malformed_messages_total", stage="match")
    feed(site, [CameraOnline("a", time.time()), Tick(1e18), CameraOnline("b", -1e18), CameraOnline("c", time.time())])
    assert {event["data"]["camera"] for event in site.events("camera.online")} - {"hall"} == {"a", "c"}
    site.wait_for(lambda: site.metric("malformed_messages_total", stage="match") == before + 2)


def test_a_signature_that_holds_a_nan_is_dropped_and_its_link_goes_on(site):
    before, now = site.metric("malformed_messages_total", stage="match"), time.time()
    unsound = Signature("d", now, "d-1", (0, 0, 1, 1), 0.5, "recipe", False, np.float32([1, np.nan]))
    feed(site, [CameraOnline("d", now), unsound, CameraOnline("e", now), unsound])
    assert {"d", "e"} <= {event["data"]["camera"] for event in site.events("camera.online")}
    site.wait_for(lambda: site.metric("malformed_messages_total", stage="match") == before + 2)


def test_files_and_sockets_are_private(site):
    folders = site.data_dir, Addresses(site.data_dir).folder
    paths = [path for folder in folders for path in (folder, *folder.rglob("*"))]
    assert len(paths) > 10
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
    assert {process.rlimit(psutil.RLIMIT_CORE) for process in site.tree()} == {(0, 0)}


def test_retention_is_stated_at_start_up(site):
    (entry,) = site.wait_for(lambda: site.logged("retention"))
    assert (entry["events"], entry["signatures_and_thumbnails"], entry["size"]) == ("30 days", "24 hours", "10.0GB")


def test_status_shows_cameras_and_capacity(site):
    site.wait_for(lambda: site.status()["cameras"]["hall"]["tracked_fps"] and site.status()["spare_cameras"])
    shown = passerby("status", site.path)
    assert shown.returncode == 0
    assert all(text in shown.stdout for text in ("hall", "640x360", "online", "track-0", "Load "))


def test_a_damaged_store_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / "data").mkdir()
    (store := tmp_path / "data/passerby.db").write_bytes(b"not a database" * 100)
    (tmp_path / "site.yaml").write_text(NO_MODELS)
    result = passerby("run", tmp_path / "site.yaml")
    assert (result.returncode, result.stderr.count("\n"), "damaged" in result.stderr) == (2, 1, True)
    assert store.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("camras: {}", "camras"),
        ("cameras: {door: {url: gone.mp4}}", "gone.mp4"),
        ("cameras: {door: {url: 'demo://hall', username: a, password: '${NOT_SET_ANYWHERE}'}}", "NOT_SET_ANYWHERE"),
        ("cameras: {door: {url: 'demo://hall'}}", "person-detection-0200.xml"),
        (NO_MODELS + "metrics: {listen: '127.0.0.1:PORT'}", "metrics.listen"),
        (NO_MODELS + "events: {replay: 'tcp://127.0.0.1:PORT'}", "events.replay"),
    ],
)
def test_a_site_that_cannot_start_says_why_in_one_line(tmp_path, text, named):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        text += "\nweb: {enabled: false}" + "\nmetrics: {listen: '127.0.0.1:0'}" * ("metrics" not in text)
        (tmp_path / "site.yaml").write_text(text.replace("PORT", str(taken.getsockname()[1])))
        result = passerby("run", tmp_path / "site.yaml", env=os.environ | {"PASSERBY_MODELS": str(tmp_path)})
    assert result.returncode == 2
    assert named in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_file_that_holds_no_video_ends_the_run_with_its_cause(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "site.yaml").write_text(NO_MODELS.replace("{}", "{door: {url: notes.mp4}}", 1))
    run = passerby("run", tmp_path / "site.yaml")
    assert run.returncode == 2
    assert run.stderr.splitlines()[-1].startswith("passerby: camera door: ")
