"""What goes wrong with real cameras, against a real RTSP server."""

import base64
import itertools
import json
import random
import socket
import struct
import threading
import time
import zlib
from urllib.parse import quote

import numpy as np
import pytest

from passerby.messages import CameraOffline, CameraOnline
from passerby.pictures import planes_of, size_of
from passerby_workers.adapters import camera as reading
from passerby_workers.adapters.video import read_video
from support.cameras import PASSWORD, USERNAME, RtspServer, free_port, rtsp, wait_for  # noqa: F401
from support.command import passerby
from support.footage import ffmpeg, write_video
from support.relays import RtspRelay, restamped
from support.watching import watching


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cameras")


@pytest.fixture(scope="module")
def video(folder):
    return write_video(folder / "a.mp4", frames=30, rate=25, keyframes=5)


@pytest.fixture(scope="module")
def steady(folder, video):
    """A server that no test stops."""
    with RtspServer(folder, udp=True) as server:
        server.publish("door", video)
        yield server


def checksums(video):
    return {zlib.crc32(frame.yuv) for frame in read_video(video, "a")}


def through(relay, server, name):
    return server.camera(name, url=f"rtsp://127.0.0.1:{relay.port}/{name}", transport="udp")


def test_a_camera_that_is_down_frozen_and_killed_comes_back_each_time(rtsp, steady, video):  # noqa: F811
    rtsp.publish("door", video)
    rtsp.kill()
    with watching(**rtsp.camera("door", timeout=2)) as watch, watching(**steady.camera("door")) as other:
        assert "connection refused" in watch.next_change().reason
        wait_for(lambda: watch.reader.counts["reconnects"] >= 1)
        for fail, recover, cause in [
            (None, rtsp.start, ""),
            (rtsp.freeze, rtsp.thaw, "timed out"),
            (rtsp.kill, rtsp.start, "closed"),
        ]:
            if fail:
                fail()
                assert cause in watch.next_change().reason
                assert watch.reader.take() is watch.reader.snapshot() is None
            recover()
            assert isinstance(watch.next_change(), CameraOnline)
            watch.more_frames(3)
        other.more_frames(1)
    assert [type(change) for change in watch.changes] == [CameraOffline, CameraOnline] * 3
    assert np.all(np.diff([frame.time for frame in watch.frames]) > 0)
    assert len(other.changes) == 1 and other.reader.counts["reconnects"] == 0


def test_a_camera_that_answers_but_sends_nothing_is_offline_until_it_does(steady):
    sending = threading.Event()
    relay = RtspRelay(steady.port, lambda packet: packet if sending.is_set() else None)
    with relay, watching(**through(relay, steady, "door"), timeout=2) as watch:
        assert "timed out" in watch.next_change().reason
        sending.set()
        assert isinstance(watch.next_change(), CameraOnline)


def test_retries_never_end_and_leave_time_to_recover_within_ten_seconds(monkeypatch):
    pauses = []
    with watching(url=f"rtsp://127.0.0.1:{free_port()}/door") as watch:
        monkeypatch.setattr(watch.reader._stopped, "wait", pauses.append)
        wait_for(lambda: len(pauses) > 200)
    assert max(pauses) < 4 and len(set(pauses)) > 100
    assert len(watch.reader.changes()) == 1


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_waiting_for_a_keyframe_is_not_a_stall(steady, folder, codec):
    sparse = write_video(folder / f"sparse-{codec}.mp4", frames=80, rate=20, codec=codec, keyframes=80)
    steady.publish("sparse", sparse)
    with watching(**steady.camera("sparse")) as first:
        wait_for(lambda: first.reader._source.received.packets > 2)
    with watching(**steady.camera("sparse", timeout=2)) as watch:
        frames = watch.more_frames(3)
    steady.unpublish("sparse")
    assert [type(change) for change in watch.changes] == [CameraOnline]
    assert {zlib.crc32(frame.yuv) for frame in frames} <= checksums(sparse)
    assert not any(frame.damaged for frame in frames)


@pytest.mark.parametrize(("codec", "noise", "loss"), [("h264", 60, 0.01), ("h264", 4, 0.05), ("hevc", 60, 0.01)])
def test_every_frame_hurt_by_packet_loss_is_marked_and_counted(steady, folder, codec, noise, loss):
    clip = write_video(folder / f"lossy-{codec}-{noise}.mp4", frames=30, rate=50, codec=codec, noise=noise)
    intact, chance = checksums(clip), random.Random(1)
    steady.publish("lossy", clip)
    relay = RtspRelay(steady.port, lambda packet: packet if chance.random() > loss else None)
    with relay, watching(**through(relay, steady, "lossy")) as watch:
        hurt = lambda: [frame for frame in watch.frames if zlib.crc32(frame.yuv) not in intact]  # noqa: E731
        watch.until(lambda: len(hurt()) >= 8 and not watch.frames[-1].damaged)
    steady.unpublish("lossy")
    assert all(frame.damaged for frame in hurt())
    assert watch.reader.counts["damaged"] >= len(hurt())


def test_size_travels_with_the_frame_and_masks_still_fit(steady, folder):
    sizes = [(640, 360), (1280, 720), (704, 576)]
    parts = [write_video(folder / f"{size[0]}.h264", size, frames=10, rate=20, keyframes=5) for size in sizes]
    (folder / "changing.h264").write_bytes(b"".join(part.read_bytes() for part in parts))
    steady.publish(
        "changing", ffmpeg("-r", "20", "-i", folder / "changing.h264", "-c", "copy", folder / "changing.mp4")
    )
    with watching(**steady.camera("changing", masks=[[[0, 0], [1, 0], [1, 0.5], [0, 0.5]]])) as watch:
        watch.until(lambda: {size_of(frame.yuv) for frame in watch.frames} == set(sizes))
        assert len(watch.changes) == 1
        steady.publish("changing", write_video(folder / "small.mp4", (352, 288), keyframes=2))
        watch.until(lambda: watch.reader.size == (352, 288))
    steady.unpublish("changing")
    for luma in (planes_of(frame.yuv)[0] for frame in watch.frames):
        assert np.ptp(luma[: len(luma) // 2]) == 0 < np.ptp(luma[len(luma) // 2 + 4 :])


@pytest.mark.parametrize(
    "change",
    [
        lambda ticks: -ticks,
        lambda ticks: ticks % 45_000,
        lambda ticks: 2**32 - 45_000 + ticks,
        lambda ticks: 0,
        lambda ticks: ticks * 21 / 25,
        lambda ticks: ticks + 10**8 * (ticks // 30_000),
    ],
    ids=["backwards", "restarting", "wrapping", "stuck", "slower than claimed", "leaping"],
)
def test_bad_timestamps_never_reach_site_time(steady, change):
    first = []

    def alter(packet):
        first.append(struct.unpack(">I", packet[4:8])[0])
        return restamped(packet, lambda ticks: change((ticks - first[0]) % 2**32))

    with RtspRelay(steady.port, alter) as relay, watching(**through(relay, steady, "door")) as watch:
        began = time.monotonic()
        times = [frame.time for frame in watch.more_frames(20)]
    assert all(earlier < later for earlier, later in itertools.pairwise([began - 1, *times, time.monotonic()]))
    assert times[-1] - times[0] > 0.3
    assert len(watch.changes) == 1


@pytest.mark.parametrize("password", ["p@s$;w/rd#?%41 $x", "a@#$+&;b", "пароль+é", "00123"])
def test_an_awkward_password_works_in_its_field_and_in_the_address(tmp_path, video, password):
    with RtspServer(tmp_path, password) as server:
        url = server.publish("door", video)
        within = [{"url": url.replace("//", f"//{USERNAME}:{form}@")} for form in (password, quote(password, safe=""))]
        for settings in [server.camera("door"), *within]:
            with watching(**settings) as watch:
                assert isinstance(watch.next_change(), CameraOnline)


def test_a_colon_in_a_password_reaches_the_camera():
    """mediamtx cannot hold such a password, so this reads the request itself."""
    password = "p@ss:w/rd#?%41 $x"
    with socket.create_server(("127.0.0.1", 0)) as camera:
        url = f"rtsp://{USERNAME}:{password}@127.0.0.1:{camera.getsockname()[1]}/door"
        with watching(url=url), camera.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(b'RTSP/1.0 401 Unauthorized\r\nCSeq: 1\r\nWWW-Authenticate: Basic realm="a"\r\n\r\n')
            assert base64.b64encode(f"{USERNAME}:{password}".encode()) in connection.recv(4096)


def test_a_refused_password_is_named_and_retried_slowly(steady, monkeypatch):
    pauses = []
    with watching(**steady.camera("door", password="wrong")) as watch:
        monkeypatch.setattr(
            watch.reader._stopped, "wait", lambda pause_s: (pauses.append(pause_s), watch.reader.stop())
        )
        assert watch.next_change().reason == "wrong username or password"
        wait_for(lambda: pauses)
    assert pauses[0] > 20
    assert 0.8 * sum(reading.RETRY_PASSWORD_S) > 1800


def test_probe_tells_the_faults_apart_and_shows_no_password(rtsp, steady, tmp_path):  # noqa: F811
    rtsp.freeze()
    login = f"//{USERNAME}:{PASSWORD}@"
    cameras = {
        "good": steady.camera("door"),
        "password": steady.camera("door", password=f"{PASSWORD}-not"),
        "path": {"url": steady.url(f"nowhere?password={PASSWORD}").replace("//", login)},
        "refused": {"url": f"rtsp:{login}127.0.0.1:{free_port()}/door"},
        "timeout": rtsp.camera("door", timeout=1),
    }
    # The server's description is changed to name a codec that nobody has.
    with RtspRelay(steady.port, bytes, rename=(b"H264/", b"X999/")) as relay:
        cameras["codec"] = through(relay, steady, "door")
        (tmp_path / "site.yaml").write_text(json.dumps({"cameras": cameras, "detector": {"model": "motion"}}))
        result = passerby("probe", tmp_path / "site.yaml", "--json", "--seconds", 2, "--snapshot", tmp_path / "shots")
    good, *failed = map(json.loads, result.stdout.splitlines())
    assert [(line["camera"], line["fault"]) for line in failed] == [(name, name) for name in list(cameras)[1:]]
    assert (good["codec"], good["width"], good["height"]) == ("h264", 320, 180)
    assert good["rate"] == pytest.approx(25, rel=0.4)
    assert [path.name for path in (tmp_path / "shots").iterdir()] == ["good.jpg"]
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 5)
    assert PASSWORD not in result.stdout + result.stderr
