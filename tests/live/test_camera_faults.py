import json
import os
import re
import signal
from urllib.parse import quote

import pytest

from passerby.errors import InputError
from passerby.evaluation import site as generated
from support.cameras import PASSWORD, USERNAME, RtspServer, free_port
from support.command import passerby
from support.footage import ffmpeg
from support.log import check_log
from support.sites import DRAWN, Site, drawn_cameras


def walkers(path):
    scene, raw = generated.Site(0), path.with_suffix(".yuv")
    raw.write_bytes(b"".join(scene.frame("entrance", number).yuv.tobytes() for number in range(1, 121)))
    shape = ["-s", "{}x{}".format(*generated.SIZE), "-r", generated.FPS]
    return ffmpeg(*shape, "-i", raw, "-c:v", "libx264", "-preset", "ultrafast", "-g", 10, path)


def test_a_dead_camera_never_looks_like_an_empty_room_and_leaks_no_password(tmp_path):
    with RtspServer(tmp_path) as server:
        server.publish("door", walkers(tmp_path / "walkers.mp4"))
        cameras = drawn_cameras("yard") | {
            "door": server.camera("door", timeout=3),
            "wrong": server.camera("door", password=f"{PASSWORD}-wrong"),
            "path": {"url": server.url("nothing").replace("//", f"//{USERNAME}:{quote(PASSWORD)}@")},
            "query": {"url": f"http://127.0.0.1:{free_port()}/video?user=a&pwd={PASSWORD}"},
        }
        with Site(tmp_path, {"cameras": cameras} | DRAWN) as site:
            refused = site.wait_for_event("camera.offline", camera="wrong")
            assert refused["data"]["reason"] == "wrong username or password"

            def lose_a_track():
                site.wait_for(lambda: site.status()["cameras"]["door"]["tracks"], "somebody at the door")
                head = site.head()
                server.freeze()
                site.wait_for_event("camera.offline", head, camera="door")
                site.wait_for(lambda: site.metric("camera_up", camera="door") == 0)
                with pytest.raises(InputError, match="no picture"):
                    site.ask("ingest", "snapshot", camera="door")
                server.thaw()
                site.wait_for_event("camera.online", head, camera="door")
                return site.events("track.ended", camera="door", reason="camera_lost")

            site.wait_for(lose_a_track, "a track to be lost with its camera")
            assert site.events("camera.offline", camera="yard") == []
            assert site.ask("ingest", "snapshot", camera="yard", width=160)["jpeg"].startswith(b"\xff\xd8")

            ingest = site.pid("ingest")
            os.kill(ingest, signal.SIGSEGV)
            site.wait_for(lambda: site.pid("ingest") not in (ingest, None))
            site.wait_for(lambda: site.status()["cameras"]["wrong"]["reason"] == "wrong username or password")
            site.path.write_text(site.path.read_text().replace('"password"', '"pasword"'))
            with pytest.raises(InputError) as refusal:
                site.ask("supervisor", "reload")

            shown = [refusal.value, site.status(), site.get("/metrics"), [process.cmdline() for process in site.tree()]]
            assert site.stop() == 0
    check_log(site.events())
    stopped = {event["data"]["camera"] for event in site.events("camera.offline", reason="stopped")}
    assert "yard" in stopped and "wrong" not in stopped
    stored = [path.read_bytes() for path in site.data_dir.rglob("*") if path.is_file()]
    assert PASSWORD not in str([shown, site.output(), stored])
    assert "Traceback" not in site.output()


def test_run_takes_sources_and_writes_a_config_without_their_password(tmp_path, shared, models):
    environment = os.environ | {"XDG_DATA_HOME": str(tmp_path), "HOME": str(tmp_path)}
    video = shared / "data/scenes/tud-campus/cam.mp4"
    played = passerby("run", video, "--events", env=environment)
    assert played.returncode == 0, played.stderr
    events = [json.loads(line) for line in played.stdout.splitlines()]
    check_log(events)
    assert "passerby.identity.new" in {event["type"] for event in events}
    path = re.search(r"subscribe\(\): (.*)", played.stderr)[1]
    assert passerby("events", path).stdout == played.stdout

    with RtspServer(tmp_path) as server:
        url = server.publish("door", video).replace("//", f"//{USERNAME}:{PASSWORD}@")
        live = passerby("run", url, "--events", "--seconds", 6, env=environment)
    assert '"passerby.camera.online"' in live.stdout, live.stderr
    assert PASSWORD not in str([live.stdout, live.stderr, [path.read_text() for path in tmp_path.rglob("site.yaml")]])
