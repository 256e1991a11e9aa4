import json
from contextlib import closing

import av
import numpy as np
import pytest

from passerby.errors import InputError
from passerby.evaluation.site import CAMERAS, FPS, SIZE, Site
from passerby.pictures import planes_of
from passerby_workers.adapters.datasets import read_rows, score_scene
from passerby_workers.adapters.video import describe_video
from passerby_workers.analysis import Analysis, recorded_site
from passerby_workers.config.model import Config
from support.command import passerby
from support.log import check_log
from support.sites import DRAWN

FRAMES = 24 * FPS


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """The generated site as H.264 files, with its truth beside them."""
    folder, site = tmp_path_factory.mktemp("scène 1"), Site(seed=5)
    for camera in CAMERAS:
        with av.open(folder / f"{camera}.mp4", "w") as video, (folder / f"{camera}.txt").open("w") as truth:
            stream = video.add_stream("h264", FPS, {"preset": "ultrafast"}, width=SIZE[0], height=SIZE[1])
            for number in range(1, FRAMES + 1):
                frame = site.frame(camera, number)
                video.mux(stream.encode(av.VideoFrame.from_ndarray(frame.yuv, format="yuv420p")))
                for person, box, visible in site.truth(camera, frame.time):
                    x0, y0, x1, y1 = np.multiply(box, SIZE * 2)
                    print(number, person, x0, y0, x1 - x0, y1 - y0, int(visible > 0.7), sep=",", file=truth)
            video.mux(stream.encode())
    return folder


def analyze(videos, out, **cameras):
    Analysis(recorded_site(videos, Config(cameras=cameras, **DRAWN))).run(out)
    return out


@pytest.fixture(scope="module")
def results(scene, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    options = "--detector", "motion", "--signature", "brownian", "--render"
    run = passerby("analyze", *sorted(scene.glob("*.mp4")), "--out", out, *options)
    assert (run.returncode, run.stdout) == (0, ""), run.stderr
    return out


def test_people_keep_their_identity_from_recording_to_recording(scene, results):
    assert score_scene(scene, results)["idf1"] > 80


def test_the_events_are_a_whole_log(results):
    events = [json.loads(line) for line in (results / "events.jsonl").read_text().splitlines()]
    check_log(events)
    assert any(event["type"] == "passerby.identity.moved" for event in events)


def test_announced_rows_have_the_same_boxes(results):
    final, first = (np.loadtxt(folder / "hall.txt", delimiter=",") for folder in (results, results / "announced"))
    assert final.shape[1] == 10
    assert np.array_equal(np.delete(final, 1, axis=1), np.delete(first, 1, axis=1))


def test_a_rendering_is_as_long_as_its_source(results):
    rendered = describe_video(results / "rendered" / "hall.mp4")
    assert ((rendered.width, rendered.height), rendered.frames) == (SIZE, FRAMES)


def test_two_runs_give_the_same_files(scene, results, tmp_path):
    again = analyze(sorted(scene.glob("*.mp4")), tmp_path)
    for name in ("events.jsonl", "hall.txt", "announced/yard.txt"):
        assert (again / name).read_bytes() == (results / name).read_bytes()


def test_a_configs_masks_apply_to_the_video_of_that_name(scene, tmp_path):
    masked = {"url": "rtsp://192.0.2.10/sub", "masks": [[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]]}
    rows = read_rows(analyze([scene / "entrance.mp4"], tmp_path, entrance=masked) / "entrance.txt")
    assert len(rows) > 50
    assert np.quantile(rows[:, 2] + rows[:, 4], 0.05) > SIZE[0] / 2


def test_a_configs_rotation_comes_before_its_masks(scene):
    turned = {"url": "demo://hall", "rotate": 90, "masks": [[[0, 0], [1, 0], [1, 0.5], [0, 0.5]]]}
    analysis = Analysis(recorded_site([scene / "hall.mp4"], Config(cameras={"hall": turned}, **DRAWN)))
    with closing(analysis.frames("hall")) as frames:
        luma = planes_of(next(frames).yuv)[0]
    assert luma.shape == (analysis.videos["hall"].height, analysis.videos["hall"].width) == SIZE
    assert luma[: SIZE[0] // 2].max() == 16 < luma[SIZE[0] // 2 :].mean()


def test_a_video_that_would_miss_its_cameras_mask_is_refused(scene, tmp_path):
    masked = {"url": "demo://hall", "masks": [[[0, 0], [1, 0], [1, 1]]]}
    with pytest.raises(InputError, match="no camera called 'hall'"):
        analyze([scene / "hall.mp4"], tmp_path, door=masked)


def test_an_exported_log_is_never_written_over(scene, tmp_path):
    (tmp_path / "events.jsonl").touch()
    with pytest.raises(InputError, match="not an earlier result"):
        analyze([scene / "hall.mp4"], tmp_path)


def test_ground_truth_is_never_written_over(scene):
    truth = (scene / "hall.txt").read_bytes()
    with pytest.raises(InputError, match="not an earlier result"):
        analyze([scene / "hall.mp4"], scene)
    assert (scene / "hall.txt").read_bytes() == truth


@pytest.mark.parametrize(
    ("videos", "cause"), [(["a/cam.mp4", "b/Cam.avi"], "two videos are called 'cam'"), (["gone.mp4"], "gone.mp4")]
)
def test_bad_input_gets_one_line(videos, cause, tmp_path):
    run = passerby("analyze", *videos, "--out", "out", cwd=tmp_path)
    assert (run.returncode, cause in run.stderr, len(run.stderr.splitlines())) == (2, True, 1)
    assert not (tmp_path / "out").exists()
