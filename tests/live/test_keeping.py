"""What a running site does about its clock, its disk and its files."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing

from passerby_workers.store import Store
from support.clocks import WrongClock
from support.feeding import WITHOUT_CAMERAS, feed_tracks
from support.log import commit, visit
from support.needs import missing
from support.sites import DRAWN, Site, drawn_cameras
from support.volumes import small_volume


def events_in_the_file_alone(site, folder):
    shutil.copy(site.data_dir / "passerby.db", folder / "copy.db")
    with closing(sqlite3.connect(folder / "copy.db")) as copy:
        return copy.execute("SELECT count(*) FROM events").fetchone()[0]


def test_a_step_of_the_clock_is_reported_and_a_stopped_site_s_file_is_whole(tmp_path):
    clock = WrongClock(tmp_path)
    with Site(tmp_path, WITHOUT_CAMERAS, environment=clock.environment) as site:
        feed_tracks(site, 5)
        clock.set_ahead(365 * 86_400)
        # A matcher applies retention as it starts, which spares waiting for the next round.
        os.kill(match := site.pid("match"), signal.SIGKILL)
        site.wait_for(lambda: site.pid("match") not in (match, None), "a new matcher")
        site.wait_until_ready()
        assert len(site.events("track.started")) == 5
        [step] = site.wait_for(lambda: site.logged("the host's clock stepped: new times follow it"), "the report")
        assert step["seconds"] == 365 * 86_400
        feed_tracks(site, 5)
        assert site.stop() == 0
    assert events_in_the_file_alone(site, tmp_path) == 20


def test_a_write_ahead_log_that_is_deleted_stops_the_site_and_loses_nothing(tmp_path):
    with Site(tmp_path, WITHOUT_CAMERAS) as site:
        feed_tracks(site, 5)
        (site.data_dir / "passerby.db-wal").unlink()
        assert site.process.wait(60) == 2
        assert site.output().endswith("passerby.db-wal was deleted or replaced while the site ran\n")
        assert len(site.events()) == 10


def test_a_data_folder_that_is_taken_away_stops_the_site(tmp_path):
    with Site(tmp_path, WITHOUT_CAMERAS) as site:
        site.data_dir.rename(tmp_path / "gone")
        assert site.process.wait(60) == 2
        assert site.output().endswith(f"passerby: {site.data_dir} was deleted or replaced while the site ran\n")
        assert "Traceback" not in site.output()


def test_a_stop_that_loses_data_says_so_and_fails(tmp_path):
    if not hasattr(resource, "prlimit"):
        missing("needs Linux, to limit the files of another process")
    with Site(tmp_path, {"cameras": drawn_cameras("hall")} | DRAWN) as site:
        site.wait_for_event("camera.online")
        resource.prlimit(site.pid("match"), resource.RLIMIT_FSIZE, (0, 0))
        assert site.stop() == 1
        assert "could not be stored" in site.output().splitlines()[-1]


def test_a_site_starts_on_a_volume_that_something_else_has_filled_and_frees_what_has_expired(tmp_path):
    with Store(tmp_path / "old", durable=False) as store:
        day_ago = time.time() - 86_400
        commit(store, *(event for n in range(1, 3001) for event in visit(f"t{n}", n, day_ago + n, day_ago + n + 1)))
    config = WITHOUT_CAMERAS | {
        "data_dir": "volume/data",
        "metrics": {"listen": "127.0.0.1:0"},
        "web": {"enabled": False},
    }
    with small_volume(tmp_path / "volume", "16m") as volume:
        volume.shell(f"cp -r '{tmp_path / 'old'}' data")
        for kept in "30 days", "1 h":
            (tmp_path / "site.yaml").write_text(json.dumps(config | {"retention": {"events": kept}}))
            run = volume.passerby("run", tmp_path / "site.yaml", "--seconds", 0)
            assert run.returncode == 0, run.stderr
            volume.fill()
        first = json.loads(volume.passerby("events", tmp_path / "site.yaml").stdout.splitlines()[0])
    assert first["type"] == "passerby.gap"
