from benchmarks import chaos
from support.footage import ffmpeg
from support.sites import DRAWN


def test_a_short_chaos_run_loses_and_doubles_nothing(tmp_path, shared):
    small = ["-vf", "fps=10,scale=320:240", "-preset", "ultrafast", "-g", 10, tmp_path / "campus.mp4"]
    clip = ffmpeg("-i", shared / "data/scenes/tud-campus/cam.mp4", *small)
    report = chaos.run([clip] * 5, tmp_path, strikes=5, seed=0, settings=DRAWN)
    assert report.faults == []
    assert report.events > 20
    assert {"kill", "freeze", "kill tree"} <= report.strikes.keys()
