import json

from passerby_workers.jobs.capacity import Cost
from support.command import passerby
from support.footage import write_video


def test_a_config_camera_is_watched_and_priced(tmp_path):
    write_video(tmp_path / "door.mp4", frames=40)
    config = tmp_path / "site.yaml"
    config.write_text("cameras: {door: {url: door.mp4}}\ndetector: {model: motion}\nfeatures: {signature: brownian}")
    done = passerby("capacity", "door", "--config", config, "--seconds", 1, "--preset", "economy", "--json")
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    assert (answer["width"], answer["height"], answer["preset"]) == (320, 180, "economy")
    assert answer["cameras"] == Cost(0, 0, 0, 0, answer["cores"]).cameras(answer["box_cores"]) > 0


def test_a_missing_source_is_one_line(tmp_path):
    done = passerby("capacity", tmp_path / "absent.mp4")
    assert done.returncode == 2 and "absent.mp4" in done.stderr and len(done.stderr.splitlines()) == 1
