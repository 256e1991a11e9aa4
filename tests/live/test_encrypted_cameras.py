"""No byte goes to an rtsps or https camera before its certificate is verified."""

import json
import re
import select
import socket
import ssl
import subprocess
import threading

import pytest

from passerby.errors import InputError
from passerby.messages import CameraOnline
from passerby_workers.config.edit import camera_from_source
from support.brokers import certify
from support.cameras import PASSWORD, USERNAME, RtspServer, free_port, wait_for
from support.command import passerby
from support.footage import write_video
from support.needs import program
from support.relays import MJPEG_PART, http_server, mjpeg_camera, rtsp_redirect
from support.watching import watching


@pytest.fixture(scope="module")
def factory_made(tmp_path_factory):
    """As a camera's: self-signed, and for an address that it no longer has."""
    folder = tmp_path_factory.mktemp("certificate")
    request = "req -x509 -newkey rsa:2048 -noenc -subj /CN=192.0.2.64 -keyout tls.key -out tls.crt"
    subprocess.run([program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True)
    return folder


def fingerprint(folder):
    command = [program("openssl"), "x509", "-noout", "-sha256", "-fingerprint", "-in", folder / "tls.crt"]
    return subprocess.check_output(command, text=True)


def serving(folder):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    return context


def test_probe_names_the_fingerprint_that_makes_a_self_signed_camera_work(tmp_path, factory_made):
    with RtspServer(tmp_path, tls=factory_made) as server:
        server.publish("door", write_video(tmp_path / "a.mp4", rate=25, keyframes=5))
        camera = [server.encrypted_url("door"), "--username", USERNAME, "--password", PASSWORD]
        refused = passerby("probe", *camera)
        assert (refused.returncode, "self-signed" in refused.stderr) == (2, True)
        remedy = re.search(r"--fingerprint \w+", refused.stderr)[0].split()
        passerby("camera", "add", tmp_path / "site.yaml", "door", *camera, *remedy, check=True)
        passed = passerby("probe", tmp_path / "site.yaml", "--seconds", 1, "--json")
    assert json.loads(passed.stdout)["width"] == 320, passed.stderr


def test_an_impostor_is_sent_nothing(tmp_path, factory_made):
    asked, signed = [], certify(tmp_path / "tls", "192.0.2.10")
    with http_server(asked.append, serving(signed)) as address:
        for trust, cause in [
            ({}, "is not trusted"),
            ({"fingerprint": fingerprint(factory_made)}, "is not the one"),
            ({"ca_file": signed / "ca.crt"}, "mismatch"),
            ({"ca_file": signed / "tls.key"}, "not a readable PEM"),
        ]:
            with watching(url=f"{address}/video?pwd={PASSWORD}", username="u", password=PASSWORD, **trust) as watch:
                assert cause in watch.next_change().reason
    assert asked == []


def test_a_redirect_does_not_lead_round_the_check(tmp_path, factory_made):
    asked = []
    with (
        http_server(asked.append, serving(certify(tmp_path / "tls", "127.0.0.1"))) as impostor,
        http_server(lambda request: request.begin(302, Location=impostor), serving(factory_made)) as address,
        watching(url=address, fingerprint=fingerprint(factory_made)) as watch,
    ):
        assert watch.next_change().reason
    assert asked == []


def test_a_pinned_camera_is_never_left_for_an_unencrypted_address(factory_made):
    asked = []

    def answer(request):
        if request.path == "/list.m3u8":
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{plain}/0.ts\n#EXT-X-ENDLIST\n".encode()
            request.begin(200, Content_Type="application/vnd.apple.mpegurl", Content_Length=len(playlist))
            request.wfile.write(playlist)
        else:
            request.begin(302, Location="/moved" if request.path == "/video" else f"{plain}/video")

    with http_server(asked.append) as plain, http_server(answer, serving(factory_made)) as address:
        for path in "/video", "/list.m3u8":
            with watching(url=address + path, fingerprint=fingerprint(factory_made)) as watch:
                reason = watch.next_change().reason
            assert asked == []
            assert "redirects to another address" in reason


def test_an_rtsps_camera_is_never_left_for_an_unencrypted_address(factory_made):
    with (
        socket.create_server(("127.0.0.1", 0)) as plain,
        rtsp_redirect(f"rtsp://127.0.0.1:{plain.getsockname()[1]}/door", serving(factory_made)) as address,
        watching(url=address, fingerprint=fingerprint(factory_made), timeout=2) as watch,
    ):
        reason = watch.next_change().reason
        assert select.select([plain], [], [], 0)[0] == []
    assert "redirects to another address" in reason


def test_an_unencrypted_camera_cannot_lead_to_a_server_that_nobody_verified(factory_made):
    asked = []
    with (
        http_server(asked.append, serving(factory_made)) as impostor,
        http_server(lambda request: request.begin(302, Location=impostor)) as over_http,
        rtsp_redirect(impostor.replace("https", "rtsps")) as over_rtsp,
    ):
        for url in over_http, over_rtsp:
            with watching(url=url) as watch:
                reason = watch.next_change().reason
            assert asked == []
            assert "if it redirects to https or rtsps" in reason


def test_a_redirect_that_stays_on_the_verified_camera_is_followed(factory_made):
    def answer(request):
        if request.path != "/moved":
            return request.begin(302, Location="/moved")
        request.begin(200, Content_Type="multipart/x-mixed-replace; boundary=edge")
        while True:
            request.wfile.write(MJPEG_PART)

    with (
        http_server(answer, serving(factory_made)) as address,
        watching(url=f"{address}/video", fingerprint=fingerprint(factory_made)) as watch,
    ):
        assert isinstance(watch.next_change(), CameraOnline)


def test_https_works_by_authority_or_fingerprint_and_leaves_no_thread(tmp_path):
    signed, released, before = certify(tmp_path / "tls", "127.0.0.1"), threading.Event(), set(threading.enumerate())
    with mjpeg_camera(PASSWORD, threading.Event(), released, serving(signed)) as address:
        try:
            for trust in {"ca_file": signed / "ca.crt"}, {"fingerprint": fingerprint(signed)}:
                with watching(url=f"{address}/video", username="u", password=PASSWORD, **trust) as watch:
                    assert isinstance(watch.next_change(), CameraOnline)
                    watch.more_frames(3)
        finally:
            released.set()
    wait_for(lambda: set(threading.enumerate()) <= before, "the tunnels' threads to end")


def test_other_faults_keep_their_names():
    with watching(url=f"rtsps://127.0.0.1:{free_port()}/door") as watch:
        assert "connection refused" in watch.next_change().reason
    with http_server(print) as address, watching(url=address.replace("http:", "https:"), timeout=2) as watch:
        assert re.search("does not speak TLS|timed out", watch.next_change().reason)


@pytest.mark.parametrize(
    ("url", "trust", "cause"),
    [
        ("rtsp://127.0.0.1/a", {"fingerprint": "0" * 64}, "not encrypted"),
        ("rtsps://127.0.0.1/a", {"fingerprint": "0" * 40}, "64 hexadecimal"),
        ("rtsps://127.0.0.1/a", {"fingerprint": "0" * 64, "ca_file": "ca.crt"}, "not both"),
    ],
)
def test_trust_that_would_not_apply_is_refused(url, trust, cause):
    with pytest.raises(InputError, match=cause):
        camera_from_source(url, **trust)
