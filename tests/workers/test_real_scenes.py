"""Floors under what `analyze` gets right on real footage. docs/benchmarks/tracking.md has the figures themselves."""

import json
from collections import Counter

import pytest

from benchmarks.views import view
from passerby_workers.adapters.datasets import read_rows
from passerby_workers.analysis import Analysis, recorded_site
from passerby_workers.config.load import load_config
from passerby_workers.config.model import Config
from passerby_workers.events import unix_time
from support.footage import ffmpeg

FAINT = "scale=192:144,pad=1280:720:640:200:0x606060,format=gray,eq=contrast=0.6,noise=alls=6:allf=t"
WALL = "drawbox=560:285:160:95:0x6b5a4a:fill"


@pytest.fixture
def scenes(shared, models):
    return shared / "data/scenes"


def events_of(videos, out, config=None):
    Analysis(recorded_site(videos, config)).run(out)
    return [json.loads(line) for line in (out / "events.jsonl").read_text().splitlines()]


def only(kind, events):
    return [event["data"] for event in events if event["type"] == f"passerby.{kind}"]


def test_fourteen_people_in_file_are_counted_to_within_one(scenes, tmp_path):
    events = events_of([scenes / "wisenet-5/c1.mp4"], tmp_path, load_config(scenes / "wisenet-5/site.yaml"))
    counted = Counter(crossing["direction"] for crossing in only("line.crossed", events))
    assert 13 <= counted["in"] <= 15
    assert counted["out"] <= 1


@pytest.mark.parametrize(("name", "floor"), [("door", 65), ("far", 75), ("bike", 90), ("office", 58)])
def test_people_are_tracked_at_a_door_far_away_and_seated(shared, models, tmp_path, name, floor):
    one = view(shared / "data", name)
    events_of([one.video], tmp_path)
    idf1, _ = one.score(read_rows(tmp_path / f"{one.video.stem}.txt"))
    assert idf1 >= floor


def test_empty_rooms_give_no_track(scenes, tmp_path):
    videos = sorted((scenes / "wisenet-9").glob("*.mp4"))
    assert len(videos) == 4
    assert only("track.started", events_of(videos, tmp_path)) == []


def test_someone_small_faint_and_still_is_found_within_five_seconds(scenes, tmp_path):
    video = ffmpeg("-t", 5, "-i", scenes / "wisenet-7/c1.mp4", "-vf", FAINT, "-preset", "veryfast", tmp_path / "c.mp4")
    (started,) = only("track.started", events_of([video], tmp_path / "out"))
    left, top, right, bottom = started["box"]
    assert 640 < 1280 * (left + right) / 2 < 640 + 192
    assert 200 < 720 * (top + bottom) / 2 < 200 + 144


def test_legs_that_a_wall_hides_put_nobody_in_the_zone_behind_it(scenes, tmp_path):
    pets, size, rate, wall_top = scenes / "pets09-s2l1/cam.mp4", (768, 576), 7, 285
    video = ffmpeg("-t", 60, "-i", pets, "-vf", WALL, "-preset", "veryfast", "-crf", 18, tmp_path / "cam.mp4")
    zone = [(x / size[0], y / size[1]) for x, y in ((560, 245), (720, 245), (720, wall_top - 1), (560, wall_top - 1))]
    events = events_of([video], tmp_path / "out", Config(cameras={"cam": {"url": str(video), "zones": {"z": zone}}}))
    entries = [event for event in events if event["type"] == "passerby.zone.entered"]
    assert len(entries) >= 4
    frames, people, left, top, width, height = read_rows(pets.with_suffix(".txt")).T[:6]
    for entry in entries:
        frame = 1 + round(rate * (unix_time(entry["time"]) - unix_time(events[0]["time"])))
        x0, y0, x1, _ = (side * scale for side, scale in zip(entry["data"]["box"], size * 2, strict=True))
        from_head = abs(left + width / 2 - (x0 + x1) / 2) + abs(top - y0) + 1e6 * (frames != frame)
        around_then = (people == people[from_head.argmin()]) & (abs(frames - frame) <= 2 * rate)
        assert (top + height)[around_then].min() <= wall_top + 1
