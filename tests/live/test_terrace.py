"""The whole product with its defaults: four cameras over RTSP with a password, subscribers and a Prometheus."""

import re
import signal
import subprocess
from contextlib import closing

import msgpack
import psutil
import zmq

from passerby_workers import subscribe
from support.cameras import PASSWORD, RtspServer
from support.footage import ffmpeg
from support.log import check_log
from support.needs import program
from support.prometheus import scraping
from support.sites import Site

MOVED = "passerby.identity.moved"


def test_people_keep_their_identity_across_real_cameras(tmp_path, shared, models):
    names = ["c0", "c1", "c2", "c3"]
    for name in names:  # A camera sends a keyframe every second or two, and these files one in 17 s.
        keyframes = ["-preset", "ultrafast", "-crf", 18, "-g", 3, tmp_path / f"{name}.mp4"]
        ffmpeg("-i", shared / f"data/scenes/terrace/{name}.mp4", *keyframes)
    calls = tmp_path / "calls.txt"
    traced = [program("strace"), "-f", "-qq", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    # -D leaves the site as our own child, and -s 0 leaves out what is sent.
    traced += ["-D", "-s", "0", "-e", "signal=none", "-o", calls]
    with RtspServer(tmp_path) as server:
        config = {"cameras": {name: server.camera(name) for name in names}, "web": {"listen": "127.0.0.1:0"}}
        with (
            Site(tmp_path, config, launcher=traced) as site,
            zmq.Context() as context,
            context.socket(zmq.SUB) as plain,
        ):
            addresses = site.status()["addresses"]
            plain.connect(addresses["publish"])
            plain.subscribe(MOVED)
            for name in names:
                server.publish(name, tmp_path / f"{name}.mp4", wait=False)

            with scraping(tmp_path, addresses["metrics"]) as query:
                assert plain.poll(120_000), site.output()
                topic, body = plain.recv_multipart()
                with closing(subscribe(site.path)) as events:
                    moved = next(event for event in events if event["type"] == MOVED)
                    while moved["data"]["from"]["camera"] == moved["data"]["camera"]:
                        moved = next(event for event in events if event["type"] == MOVED)
                assert topic.decode() == MOVED
                assert msgpack.unpackb(body) in site.events("identity.moved")
                assert moved["subject"] in [event["subject"] for event in site.events("identity.new")]

                site.wait_for(lambda: len(query("passerby_camera_up == 1")) == 4, "four cameras in Prometheus")
                for series in ("frames_tracked_total", "detections_total", "frame_age_seconds_count", "identities"):
                    site.wait_for(lambda series=series: query(f"passerby_{series} > 0"), series)

            text = site.get("/metrics")[1]
            subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, check=True)
            command_lines = [process.cmdline() for process in site.tree()]
            listening = {each.laddr.ip for process in site.tree() for each in listeners(process)}
            assert site.stop(signal.SIGINT) == 0

    check_log(site.events())
    assert site.events("track.ended", reason="interrupted")
    assert PASSWORD not in str([site.output(), text, command_lines, site.events()])
    assert listening == {"127.0.0.1"}
    peers = set(re.findall(r'sa_family=AF_INET6?, sin6?_port=htons\((\d+)\)[^"]*"([^"]*)"', calls.read_text()))
    assert peers == {(str(server.port), "127.0.0.1")}


def listeners(process):
    return [each for each in process.net_connections("inet") if each.status != psutil.CONN_ESTABLISHED]
