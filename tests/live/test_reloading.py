import signal

import psutil
import pytest

from passerby.errors import InputError
from passerby_workers.transport.sightings import SightingsFeed
from support.log import check_log
from support.sites import DRAWN, Site, drawn_cameras

EVERYWHERE = [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), {"cameras": drawn_cameras("hall", ahead_s=10)} | DRAWN) as site:
        site.wait_for_event("camera.online")
        yield site
        assert site.stop() == 0
        check_log(site.events())


def pids(site):
    return {name: stage["pid"] for name, stage in site.status()["stages"].items()}


def labelled(site):
    return {sample.labels["camera"] for sample in site.samples() if "camera" in sample.labels}


def test_cameras_come_and_go_while_the_others_carry_on(site):
    before, head, cameras = pids(site), site.head(), site.config["cameras"]
    site.wait_for(site.open_tracks, "somebody in view")

    cameras |= drawn_cameras("yard", ahead_s=10)
    site.save()
    site.wait_for_event("track.started", camera="yard")

    cameras["yard"]["zones"] = {"all": EVERYWHERE}
    site.save()
    site.process.send_signal(signal.SIGHUP)
    site.wait_for_event("zone.entered", camera="yard", zone="all")

    del cameras["yard"]
    assert site.reload() == {"changed": True}
    assert site.reload() == {"changed": False}
    site.wait_for(lambda: labelled(site) == {"hall"}, "the removed camera's series to go")
    site.wait_for_event("camera.offline", camera="yard")

    assert [event["data"].get("reason") for event in site.events(camera="yard") if ".camera." in event["type"]] == [
        None,
        "removed",
    ]
    assert len(site.events("zone.entered")) == len(site.events("zone.left"))
    assert (
        site.events("track.ended", head, camera="hall", reason="interrupted")
        == site.events("camera.offline", camera="hall")
        == []
    )
    assert pids(site) == before


def test_a_thousand_additions_and_removals_leave_nothing_behind(site):
    def threads():
        return psutil.Process(ingest).num_threads()

    ingest, cameras = site.pid("ingest"), dict(site.config["cameras"])
    before = threads()
    for turn in range(20):
        added = {f"{turn}-{number}": {"url": "demo://nowhere"} for number in range(50)}
        site.config["cameras"] = cameras | added
        site.reload()
        site.wait_for(lambda turn=turn: turn % 10 or f"{turn}-0" in labelled(site), "the new cameras' series")
    site.config["cameras"] = cameras
    site.reload()
    site.wait_for(lambda: labelled(site) == {"hall"} and threads() <= before, "series and threads to go")
    assert site.pid("ingest") == ingest


def test_a_bad_edit_is_refused_and_the_running_config_stays(site):
    site.wait_until_ready()
    before, good = pids(site), site.config
    site.config = good | {"trackng": {}}
    with pytest.raises(InputError, match=r"site.yaml:\d+: .*trackng"):
        site.reload()
    assert "trackng" in site.status()["refused_config"]
    site.config = good | {"data_dir": "elsewhere"}
    with pytest.raises(InputError, match="data_dir needs a restart"):
        site.reload()
    assert pids(site) == before
    site.config = good
    assert site.reload() == {"changed": False}
    assert site.status()["refused_config"] is None


def test_a_change_that_a_stage_cannot_load_is_rolled_back(site):
    good, model = site.config, site.path.with_name("broken.onnx")
    model.write_text("not a network")
    # This good edit has no time to settle before the bad one, and must outlive it.
    site.config = good = good | {"tracking": {"preset": "economy"}}
    site.reload()
    site.config = good | {"detector": {"model": model.name}}
    site.reload()
    assert "broken.onnx" in site.wait_for(lambda: site.status()["refused_config"], "the refusal")
    site.wait_until_ready()
    with SightingsFeed(site.data_dir) as feed:
        assert site.wait_for(lambda: feed.receive(1), "boxes")[0].camera == "hall"
    site.config = good
    assert site.reload() == {"changed": False}
