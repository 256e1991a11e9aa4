"""`check`, `camera` and `probe`, as an installer uses them."""

import json
from dataclasses import replace

import pytest

from passerby_workers.adapters.probe import Report, advise, probe
from passerby_workers.config.cameras import Camera
from support.cameras import PASSWORD
from support.command import passerby
from support.footage import ffmpeg, write_video


def test_a_site_is_built_up_listed_and_checked(tmp_path, monkeypatch):
    site, door = tmp_path / "site.yaml", f"rtsp://viewer:{PASSWORD}@192.0.2.10/sub"
    said = [
        passerby("camera", "add", site, "入口 1", door),
        passerby("camera", "add", site, "hall", "rtsp://192.0.2.11/", "--username", "a", "--password-env", "HALL_PW"),
        passerby("camera", "list", site),
        unset := passerby("check", site),
    ]
    assert said[2].stdout == "入口 1  rtsp://192.0.2.10/sub\nhall    rtsp://192.0.2.11/\n"
    assert unset.returncode == 2
    assert unset.stderr == f"passerby: {site}:7: cameras.hall.password: the environment variable HALL_PW is not set\n"
    assert site.stat().st_mode & 0o777 == 0o600

    monkeypatch.setenv("HALL_PW", PASSWORD)
    said += [shown := passerby("check", site, "--show"), passerby("camera", "remove", site, "hall")]
    assert json.loads(shown.stdout)["tracking"]["preset"] == "balanced"
    assert "is valid: 1 camera," in passerby("check", site).stdout
    assert PASSWORD not in "".join(result.stdout + result.stderr for result in said)


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "URL"],
        ["camera", "add", "URL", "door", "site.yaml"],
        ["camera", "add", "site.yaml", "URL", "rtsp://192.0.2.1/"],
        ["camera", "list", "URL"],
    ],
)
def test_an_address_in_the_wrong_place_is_refused_without_being_shown(tmp_path, arguments):
    url = f"rtsp://viewer:{PASSWORD}@192.0.2.10/sub"
    (tmp_path / "site.yaml").write_text("cameras:\n")
    result = passerby(*(url if each == "URL" else each for each in arguments), cwd=tmp_path)
    assert result.returncode == 2 and PASSWORD not in result.stdout + result.stderr


def test_probe_reports_a_source_and_saves_its_picture(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSERBY_MODELS", str(tmp_path))
    video = write_video(tmp_path / "a.mp4", codec="hevc")
    result = passerby("probe", video, "--seconds", 1, "--snapshot", tmp_path / "a.jpg")
    assert "hevc, 320x180" in result.stdout and "not measured" in result.stdout
    assert (tmp_path / "a.jpg").read_bytes().startswith(b"\xff\xd8")


def test_probe_measures_people(models, shared, tmp_path):
    far = ffmpeg("-i", shared / "data/scenes/pets09-s2l1/cam.mp4", "-t", 1, "-vf", "scale=384:288", tmp_path / "a.mp4")
    report = probe(Camera(url=str(far)), seconds=0.5)
    assert 30 < report.person_heights[len(report.person_heights) // 2] < 55
    assert "too small" in report.advice[0]


@pytest.mark.parametrize(
    ("seen", "advice"),
    [
        ({}, []),
        ({"person_heights": [40, 50, 200]}, ["50 pixels tall, too small"]),
        ({"width": 1920, "height": 1080, "person_heights": [400]}, ["sub-stream of 360 lines"]),
        ({"width": 1920, "height": 1080, "person_heights": [120]}, []),
        ({"width": 1920, "height": 1080, "person_heights": []}, ["sub-stream of 360 to 720"]),
        ({"rate": 30, "first_picture_s": 9, "damaged": 3}, ["10 to 15 frames", "keyframe interval", "damaged"]),
    ],
)
def test_advice(seen, advice):
    usual = Report("h264", 640, 360, 10, 10, 5e5, 0.5, 0, b"", [120])
    given = advise(replace(usual, **seen), Camera(url="rtsp://192.0.2.1"))
    assert all(part in line for part, line in zip(advice, given, strict=True))
