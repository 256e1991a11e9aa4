import io
import json
import time

import cv2
import pytest
from PIL import Image

from passerby.errors import InputError
from passerby.messages import Shot, Signature, Tick
from passerby.settings.identity import FeatureSettings
from passerby_workers.config.load import load_config
from passerby_workers.jobs.search import search_picture
from passerby_workers.stages.features import features_stage
from passerby_workers.stages.match import Matching
from support.command import passerby
from support.matching import Stay, film

DOOR = 'tür: [red]#1 "a"'
START = round(time.time()) - 3600


@pytest.fixture
def config_file(tmp_path):
    cameras = {DOOR: {"url": "demo://entrance"}, "no": {"url": "demo://hall"}}
    (tmp_path / "site.yaml").write_text(f"cameras: {json.dumps(cameras)}\n")
    return tmp_path / "site.yaml"


def test_the_learned_topology_can_be_pasted_into_the_config(config_file):
    stays = [Stay(n, camera, START + 60 * n + after) for n in range(1, 9) for camera, after in ((DOOR, 0), ("no", 24))]
    with Matching(load_config(config_file)) as matching:
        matching.handle(list(film(*stays)), {}, 0)
    learned = passerby("topology", config_file)
    assert "learned; 0 trips this way and 8 back" in learned.stdout
    config_file.write_text(config_file.read_text() + learned.stdout)
    (link,) = load_config(config_file).matching.links
    assert set(link.between) == {DOOR, "no"}
    assert 5 < link.min_travel < 20 < link.max_travel
    assert passerby("topology", config_file).stdout == learned.stdout.replace("learned", "declared")


def test_search_finds_a_person_from_another_camera_s_picture(config_file, shared, models):
    ward, stage = shared / "data/people/ward", features_stage(FeatureSettings())
    people = sorted({path.name[:4] for path in ward.iterdir()})[:6]

    def seen(message):
        if not isinstance(message, Signature):
            return message
        number, second = divmod(round(message.time - START), 20)
        crop = cv2.imread(str(sorted(ward.glob(f"{people[number]}_*"))[second]))
        return stage.handle(Shot(message.camera, message.time, message.track, message.box, 1, crop))[0]

    with Matching(load_config(config_file)) as matching:
        messages = film(*(Stay(1, DOOR, START + 20 * number, 2) for number in range(6)))
        matching.handle([*map(seen, messages), Tick(START + 200)], {}, 0)
    picture = sorted(ward.glob(f"{people[3]}_*"))[-1]
    table = passerby("search", config_file, picture, "--limit", 3).stdout
    assert len(table.splitlines()) >= 4
    assert "[red]" in table
    matches = search_picture(load_config(config_file), picture.read_bytes(), 3)
    assert [(match["identity"], match["camera"]) for match in matches[:1]] == [(4, DOOR)]
    assert matches[0]["distance"] < matches[1]["distance"] <= matches[2]["distance"]
    other = load_config(config_file).model_copy(update={"features": FeatureSettings(signature="brownian")})
    assert search_picture(other, picture.read_bytes(), 3) == []


def png(width, height):
    Image.new("1", (width, height)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (lambda: b"", "not a whole JPEG"),
        (lambda: b"<svg/>", "not a whole JPEG"),
        (lambda: png(60, 160)[:60], "not a whole JPEG"),
        (lambda: png(640, 360), "640x360: crop it"),
        (lambda: png(2, 6), "crop it"),
        (lambda: png(6000, 9000), "million pixels"),
        (lambda: bytes(30_000_001), "30 MB"),
    ],
)
def test_a_picture_that_cannot_be_searched_for_is_refused_with_the_cause(config_file, picture, cause):
    with pytest.raises(InputError, match=cause):
        search_picture(load_config(config_file), picture(), 3)
