"""A real building: five cameras over RTSP, and a subscriber who counts the people through its corridor."""

import signal
from collections import Counter
from contextlib import closing

import pytest
from ruamel.yaml import YAML

from passerby_workers import subscribe
from support.cameras import RtspServer
from support.footage import ffmpeg
from support.log import check_log
from support.sites import Site

# The site retries a camera that is not yet published within 4 s, and the first person comes after 4.4 s.
LEAD_S = 6
AS_A_CAMERA = ["-vf", f"tpad=start_duration={LEAD_S}:start_mode=clone", "-preset", "veryfast", "-bf", 0, "-g", 25]


@pytest.mark.real_time
def test_a_subscriber_counts_fourteen_people_in_file_to_within_one(tmp_path, shared, models):
    scene = shared / "data/scenes/wisenet-5"
    places = YAML(typ="safe").load(scene / "site.yaml")["cameras"]
    for name in places:
        ffmpeg("-t", 24, "-i", scene / f"{name}.mp4", *AS_A_CAMERA, "-crf", 18, tmp_path / f"{name}.mp4")
    counted = Counter()
    played = set()
    with (
        RtspServer(tmp_path) as server,
        Site(tmp_path, {"cameras": {name: places[name] | server.camera(name) for name in places}}) as site,
        closing(subscribe(site.path, after=0)) as events,
    ):
        for name in places:
            server.publish(name, tmp_path / f"{name}.mp4", loop=False, wait=False)
        for event in events:
            kind, data = event["type"].removeprefix("passerby."), event["data"]
            if kind == "line.crossed":
                counted[data["line"], data["direction"]] += 1
            elif kind == "camera.online":
                played.add(data["camera"])
            elif kind == "camera.offline" and data["camera"] == "c1" and "c1" in played:
                break
        assert site.stop(signal.SIGINT) == 0
    check_log(site.events())
    assert played == set(places)
    assert 13 <= counted["corridor", "in"] <= 15
    assert counted["corridor", "out"] <= 1
