"""The live reader on files, generated cameras and HTTP. RTSP is in tests/live/test_bad_cameras.py."""

import threading
import time

import cv2
import numpy as np
import pytest

from passerby.evaluation.site import Site
from passerby.messages import CameraOffline, CameraOnline
from passerby.pictures import planes_of, size_of
from passerby_workers.adapters import camera as reading
from passerby_workers.adapters.conversion import Converter
from passerby_workers.config.cameras import Camera
from support.cameras import PASSWORD, wait_for
from support.footage import find_square, square_x, write_video
from support.relays import JPEG, http_server, mjpeg_camera
from support.watching import watching

TOP = [[[0, 0], [1, 0], [1, 0.5], [0, 0.5]]]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return str(write_video(tmp_path_factory.mktemp("video") / "a.mp4", frames=30, rate=50))


def test_a_file_plays_in_real_time_and_ends(video):
    with watching(url=video) as watch:
        watch.until(lambda: len(watch.changes) == 2)
    online, offline = watch.changes
    assert isinstance(online, CameraOnline) and offline.reason == "the file ended" and watch.reader.finished
    assert offline.time - online.time > 0.59
    assert watch.reader.counts["frames"] == 30
    assert min(watch.ages) > -0.001
    assert all(find_square(f.yuv)[0] == pytest.approx(square_x(f.number), abs=0.01) for f in watch.frames)


def test_a_looping_file_stays_online(video):
    with watching(url=video, loop=True) as watch:
        watch.until(lambda: watch.reader.counts["frames"] > 40)
    assert len(watch.changes) == 1
    assert np.all(np.diff([frame.time for frame in watch.frames]) > 0)


def test_unwanted_pictures_are_not_converted_and_wake_nobody(video, monkeypatch):
    with watching(url=video, loop=True) as watch:
        watch.more_frames(1)
        assert watch.reader.take(not_before=time.monotonic() + 3600) is None
        watch.woken.clear()
        monkeypatch.setattr(Converter, "convert", lambda *_: pytest.fail("converted"))
        dropped = watch.reader.counts["dropped"]
        wait_for(lambda: watch.reader.counts["skipped"] > 5)
        assert not watch.woken.is_set()
        assert watch.reader.counts["dropped"] == dropped


def test_masks_cover_frames_and_snapshots_and_change_without_reconnecting(video):
    with watching(url=video, loop=True) as watch:
        assert planes_of(watch.more_frames(1)[-1].yuv)[0][:90].max() > 170
        assert watch.reader.update(Camera(url=video, loop=True, masks=TOP))
        assert np.ptp(planes_of(watch.more_frames(1)[-1].yuv)[0][:90]) == 0
        snapshot = cv2.imdecode(np.frombuffer(watch.reader.snapshot(160)[0], np.uint8), cv2.IMREAD_GRAYSCALE)
        assert snapshot.shape == (90, 160) and np.ptp(snapshot[:38]) < 4
        assert not watch.reader.update(Camera(url=video, loop=True, rotate=90))
    assert len(watch.changes) == 1


def test_a_camera_on_its_side_is_turned_clockwise(video):
    with watching(url=video, loop=True, rotate=90) as watch:
        frame = watch.more_frames(1)[0]
    assert size_of(frame.yuv) == (180, 320)
    assert find_square(frame.yuv) == pytest.approx((0.8, square_x(frame.number)), abs=0.01)


def test_a_demo_camera_follows_the_scenes_own_clock():
    start = time.monotonic() - 12
    with watching(url=f"demo://hall?seed=3&start={start}") as watch:
        frame = watch.more_frames(2)[-1]
    assert np.array_equal(frame.yuv, Site(3).frame("hall", round((frame.time - start) * 10) + 1).yuv)
    with watching(url="demo://attic") as watch:
        assert "entrance, hall, yard" in watch.next_change().reason


def test_an_absent_device_is_offline():
    with watching(url="/dev/video-absent") as watch:
        assert "No such file" in watch.next_change().reason


def test_a_fault_of_our_own_is_an_outage_that_shows_no_secret(video, monkeypatch, caplog):
    def fail(*_):
        raise KeyError(PASSWORD)

    monkeypatch.setattr(reading.Source, "pictures", fail)
    with watching(url=video) as watch:
        offline = watch.next_change()
        monkeypatch.undo()
        assert isinstance(watch.next_change(), CameraOnline)
    assert "KeyError" in offline.reason
    assert caplog.records and PASSWORD not in f"{offline} {[vars(record) for record in caplog.records]}"


def test_http_mjpeg_with_an_awkward_password_stalls_and_returns():
    password, silent, released = "p@ss:w/rd#?%41 $x+é", threading.Event(), threading.Event()
    with mjpeg_camera(password, silent, released) as address:
        try:
            with watching(url=f"{address}/video", username="u", password="wrong") as watch:
                assert watch.next_change().reason == "wrong username or password"
            with watching(url=f"{address}/video", username="u", password=password, timeout=2) as watch:
                assert np.all(planes_of(watch.more_frames(3)[-1].yuv)[0] == 235)
                silent.set()
                assert "timed out" in watch.next_change().reason
                silent.clear()
                assert isinstance(watch.next_change(), CameraOnline)
        finally:
            released.set()


def test_the_environments_proxy_never_sees_a_camera(monkeypatch):
    asked = []
    with http_server(asked.append) as proxy, http_server(lambda request: request.begin(404)) as address:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.delenv("no_proxy", raising=False)
        with watching(url=address) as watch:
            assert "wrong path" in watch.next_change().reason
    assert not asked


@pytest.mark.parametrize(
    ("status", "kind", "body", "cause"),
    [
        (200, "image/jpeg", JPEG, "one still picture"),
        (200, "text/html", b"<html>Log in</html>", "not a video stream"),
        (404, "text/html", b"", "wrong path"),
        (503, "text/html", b"", "busy"),
    ],
    ids=["still", "page", "absent", "busy"],
)
@pytest.mark.parametrize("path", ["a", "a.jpg"])
def test_an_http_address_that_is_no_stream_is_named(status, kind, body, cause, path):
    def answer(request):
        request.begin(status, Content_Type=kind, Content_Length=len(body))
        request.wfile.write(body)

    with http_server(answer) as address, watching(url=f"{address}/{path}?pwd={PASSWORD}") as watch:
        offline = watch.next_change()
    assert isinstance(offline, CameraOffline) and cause in offline.reason and PASSWORD not in offline.reason
