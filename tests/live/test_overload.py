import os

import pytest

from support.command import passerby
from support.needs import program
from support.sites import Site


@pytest.mark.real_time
def test_under_overload_rates_fall_fairly_and_status_says_so(tmp_path, shared, models):
    """Full-rate video from each of many cameras, one of them crowded, on one core."""
    quiet = {"url": str(shared / "data/scenes/caviar-corridor/cam.mpg"), "loop": True}
    cameras = {"crowded": {"url": str(shared / "data/scenes/mot16-09/cam.mp4"), "loop": True}}
    cameras |= {f"corridor-{number}": quiet for number in range(35)}
    one_core = [program("taskset"), "--cpu-list", str(max(os.sched_getaffinity(0)))]
    config = {"cameras": cameras, "tracking": {"preset": "accurate"}, "features": {"signature": "brownian"}}
    with Site(tmp_path, config, launcher=one_core) as site:

        def overloaded_and_fair():
            status = site.status()
            rates = [camera["tracked_fps"] for camera in status["cameras"].values()]
            return status["load"] > 1.2 and status["spare_cameras"] < 0 < max(rates) / 2 < min(rates)

        site.wait_for(overloaded_and_fair, "every camera to get its share")
        assert "overloaded by" in passerby("status", site.path).stdout
        assert site.metric("frames_dropped_total") > 0
        assert site.metric("stage_restarts_total") == 0
