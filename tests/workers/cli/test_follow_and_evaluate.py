import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from passerby.errors import InputError
from passerby_workers.cli import evaluate, follow
from support.command import passerby
from support.targets import moving_target, person_crop, write_target


def invoke(module, *arguments):
    done = CliRunner().invoke(module.app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def figures(*arguments):
    return json.loads(invoke(evaluate, *arguments, "--json"))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("single") / "wälk [1].mp4"
    write_target(path, *moving_target(12))
    return path


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    for person, shot in np.ndindex(4, 4):
        cv2.imwrite(str(folder / f"{person + 1:04d}_c{shot % 2}_{shot}.png"), person_crop(person, shot))
    return folder


def test_follow_writes_a_row_per_frame_that_evaluate_scores(video, tmp_path):
    done = passerby("follow", video, "--box", "33,36,24,32", "--out", tmp_path / "new" / "rows.txt")
    assert (done.returncode, done.stdout) == (0, "")
    lines = (tmp_path / "new" / "rows.txt").read_text().splitlines()
    assert (len(lines), lines[0]) == (12, "1,1,33.00,36.00,24.00,32.00,1.000,-1,-1,-1")
    from_file = figures("follow", tmp_path / "new" / "rows.txt", video.with_suffix(".txt"))
    assert from_file["overlap"] == pytest.approx(figures("follow", video)["overlap"], abs=0.1)
    assert from_file["overlap"] > 80


def test_rows_are_in_the_source_s_pixels_when_frames_are_decoded_smaller(tmp_path):
    images, boxes = moving_target(4)
    write_target(tmp_path / "big.mp4", [cv2.resize(image, None, fx=9, fy=9) for image in images], 9 * boxes)
    assert figures("follow", tmp_path / "big.mp4")["overlap"] > 80


def test_a_change_of_resolution_keeps_the_target(tmp_path):
    images, boxes = moving_target(12)
    write_target(tmp_path / "a.h264", images[:6], boxes)
    write_target(tmp_path / "b.h264", [cv2.resize(image, None, fx=2, fy=2) for image in images[6:]], boxes)
    (tmp_path / "both.h264").write_bytes((tmp_path / "a.h264").read_bytes() + (tmp_path / "b.h264").read_bytes())
    assert figures("follow", tmp_path / "both.h264", tmp_path / "a.txt")["overlap"] > 80


def test_evaluate_follow_runs_a_method_over_a_folder(video, tmp_path):
    options = "--method", "stddev", "--update", "none", "--no-occlusion", "--plot", tmp_path / "errors.svg"
    found = figures("follow", video.parent, *options)
    assert found["detection_rate"] == 100
    assert found["trial_ratio"] == pytest.approx(1 / 81)
    assert len(found["videos"][video.stem]["centre_errors_px"]) == 12
    assert video.stem in (tmp_path / "errors.svg").read_text()
    assert video.stem in invoke(evaluate, "follow", video)


@pytest.mark.parametrize(
    "options",
    [["brownian", "--centre"], ["mrcg", "--shots", "2", "--metric", "geodesic"], ["mrcg-b", "--metric", "l1"]],
)
def test_evaluate_reid_recognises_distinct_people(people, options):
    found = figures("reid", people, "--splits", 2, "--signature", *options)
    assert (found["gallery"], found["rank1"], found["nauc"], found["map"]) == (4, 100, 100, 100)


def test_evaluate_reid_runs_the_network_and_plots(people, models, tmp_path):
    assert figures("reid", people, "--plot", tmp_path / "cmc.png")["rank1"] > 90
    assert cv2.imread(str(tmp_path / "cmc.png")).std() > 0


def test_evaluate_tracks_scores_a_folder(video):
    assert figures("tracks", video.parent, video.parent)["hota"] == 100


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--box", "1,2,3"], "four numbers"),
        (["--box", "500,2,30,30"], "off the picture"),
        (["--start", "13"], "ends at frame 12"),
        (["--update", "stddev"], "update is one of"),
        (["--reach", "2"], "methods that scan"),
        (["--method", "ctmu", "--reach", "1e9"], "at most"),
        (["--out", "."], "is a folder"),
    ],
)
def test_follow_names_a_bad_option_and_leaves_the_old_rows(video, tmp_path, options, cause):
    (tmp_path / "rows.txt").write_text("old")
    with pytest.raises(InputError, match=cause):
        invoke(follow, video, "--box", "33,36,24,32", "--out", tmp_path / "rows.txt", *options)
    assert (tmp_path / "rows.txt").read_text() == "old"


def test_follow_does_not_write_over_its_video(video):
    with pytest.raises(InputError, match="the video itself"):
        invoke(follow, video, "--box", "33,36,24,32", "--out", video)


def test_real_people_are_recognised_with_no_network(shared):
    found = figures("reid", shared / "data/people/ilids", "--signature", "brownian")
    assert found["gallery"] == 119
    assert found["rank1"] >= 40


def test_real_targets_are_followed(shared):
    assert figures("follow", shared / "data/single")["overlap"] >= 72
