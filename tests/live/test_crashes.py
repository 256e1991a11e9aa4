import os
import resource
import signal
import time

import psutil
import pytest

from passerby_workers.events import utc_text
from support.command import passerby
from support.log import check_log
from support.needs import missing
from support.sites import DRAWN, Site, drawn_cameras, lost_tracks


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path, {"cameras": drawn_cameras("entrance", "hall", "yard", ahead_s=10)} | DRAWN) as site:
        yield site


def strike_in_mid_visit(site, stage, sign):
    """Returns the tracks that were open, once the stage has been replaced."""
    pid = site.pid(stage)
    tracks = site.wait_for(site.open_tracks, "somebody in view")
    os.kill(pid, sign)
    site.wait_for(lambda: site.pid(stage) not in (pid, None), f"a new {stage}")
    site.wait_until_ready()
    assert not psutil.pid_exists(pid)
    return tracks


def test_no_track_notices_the_loss_of_a_later_stage(site):
    for stage, sign in ("features", signal.SIGKILL), ("match", signal.SIGKILL), ("match", signal.SIGSTOP):
        strike_in_mid_visit(site, stage, sign)
    site.wait_for_event("identity.moved", after=site.head())
    assert site.events("track.ended", reason="interrupted") == []
    assert site.metric("stage_restarts_total", stage="match") == 2
    started = site.metric("tracks_started_total")
    assert site.stop() == 0
    check_log(site.events())
    assert len(site.events("track.started")) >= started > 0
    assert not lost_tracks(site.events())


def test_every_start_gets_an_end_whatever_dies(site):
    orphans = strike_in_mid_visit(site, "track-0", signal.SIGKILL)
    site.wait_for(lambda: not orphans & site.open_tracks(), "the dead tracker's tracks to end")
    assert len(site.events("camera.online")) == 3

    strike_in_mid_visit(site, "ingest", signal.SIGKILL)
    site.wait_for_event("track.started", after=site.head())

    second = passerby("run", site.path)
    assert (second.returncode, second.stderr) == (
        2,
        f"passerby: another Passerby is already running on {site.data_dir}\n",
    )

    site.wait_for(site.open_tracks, "somebody in view")
    os.kill(site.pid("features"), signal.SIGSTOP)
    site.stop(signal.SIGKILL)
    committed = site.events()
    site.start()
    site.wait_for_event("identity.new", after=len(committed))
    assert site.stop() == 0
    assert site.events()[: len(committed)] == committed
    check_log(site.events())


def test_a_full_disk_fails_the_health_check_and_loses_nothing(site):
    if not hasattr(resource, "prlimit"):
        missing("needs Linux, to limit the files of another process")
    site.wait_for(site.open_tracks, "somebody in view")
    assert site.get("/readyz") == (200, "ok\n")
    match = site.pid("match")
    limits = resource.prlimit(match, resource.RLIMIT_FSIZE)
    resource.prlimit(match, resource.RLIMIT_FSIZE, (0, limits[1]))
    site.wait_for(lambda: site.get("/readyz")[0] == 503, "the health check to fail")
    assert "cannot write to the store" in site.get("/readyz")[1]
    assert site.get("/livez")[0] == 200
    started, head = site.metric("tracks_started_total"), site.head()
    site.wait_for(lambda: site.metric("tracks_started_total") > started, "a track that cannot be stored")
    assert site.head() == head

    freed = time.time()
    resource.prlimit(match, resource.RLIMIT_FSIZE, limits)
    site.wait_until_ready()
    assert site.pid("match") == match
    assert site.stop() == 0
    check_log(site.events())
    assert site.events("track.started", after=head)[0]["time"] < utc_text(freed)
