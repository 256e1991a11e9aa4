from dataclasses import replace

import cv2
import numpy as np
import pytest

from passerby.messages import Frame, Shot, Sighting, Tick
from passerby.pictures import from_bgr
from passerby.stages.features import BROWNIAN_WEIGHT, Embedder, FeaturesStage, is_grey
from passerby.tracking.shots import BURST, SHOTS_PER_S, TALLEST_PX, ShotChooser

WHOLE = (0.2, 0.2, 0.3, 0.8)


def picture(seed, size=(320, 240)):
    blocks = np.random.default_rng(seed).integers(0, 256, (24, 32, 3), np.uint8)
    return cv2.resize(blocks, size, interpolation=cv2.INTER_NEAREST)


def shots_of(boxes_at, seconds):
    """Five detections a second. `boxes_at(time)` gives the boxes of tracks "0", "1" and so on."""
    chooser, shots = ShotChooser(), []
    for number in range(5 * seconds):
        frame = Frame("door", number / 5, number + 1, from_bgr(picture(number)))
        targets = [Sighting(str(track), box, 0.9, False) for track, box in enumerate(boxes_at(frame.time))]
        shots += chooser.choose(frame, targets, [target.track for target in targets])
    return shots


def first_quality(*boxes, bgr=None):
    chooser, yuv = ShotChooser(), from_bgr(picture(0) if bgr is None else bgr)
    targets = [Sighting(str(track), box, 0.9, False) for track, box in enumerate(boxes)]
    return next(shot for time in (0, 1) for shot in chooser.choose(Frame("door", time, 1, yuv), targets, ["0"])).quality


def test_a_new_track_is_shot_at_once_and_then_ever_more_rarely():
    times = [shot.time for shot in shots_of(lambda _: [WHOLE], 20)]
    pauses = np.diff(times).round(3).tolist()
    assert times[0] == 0
    assert times[1] <= 1
    assert pauses == sorted(pauses)
    assert len(times) <= 6


def test_a_crossing_is_followed_by_a_shot_as_soon_as_the_track_is_clear():
    shots = shots_of(lambda time: [WHOLE, (0.21, 0.2, 0.31, 0.85) if 11 <= time < 12 else (0.6, 0.2, 0.7, 0.85)], 14)
    assert [shot.time for shot in shots if shot.track == "0" and shot.time >= 11] == [12]


def test_small_cut_off_and_hidden_people_count_for_less():
    whole = first_quality(WHOLE)
    assert whole == 0.9
    assert first_quality((0.2, 0.2, 0.25, 0.4)) < 0.6
    assert first_quality((-0.05, 0.2, 0.05, 0.8)) <= whole / 2
    assert first_quality(WHOLE, (0.23, 0.2, 0.33, 0.9)) < first_quality(WHOLE, (0.25, 0.2, 0.35, 0.9)) < whole


def test_a_throng_cannot_flood_the_network():
    boxes = [(0.02 + n * 0.03, 0.2, 0.08 + n * 0.03, 0.8) for n in range(30)]
    assert len(shots_of(lambda _: boxes, 10)) <= len(boxes) + BURST + 10 * SHOTS_PER_S


def test_only_detected_boxes_of_whole_frames_are_shot_and_large_crops_shrink():
    frame, targets = Frame("door", 0, 1, from_bgr(picture(0, (1280, 960)))), [Sighting("0", WHOLE, 0.9, False)]
    chooser = ShotChooser()
    assert chooser.choose(frame, targets, []) == chooser.choose(replace(frame, damaged=True), targets, ["0"]) == []
    (shot,) = chooser.choose(frame, targets, ["0"])
    assert shot.crop.shape[0] == TALLEST_PX


def test_a_shot_becomes_a_unit_signature_and_the_rest_passes():
    shot = Shot("door", 1, "0", WHOLE, 0.7, picture(0, (100, 256)))
    plain, full = FeaturesStage(), FeaturesStage(Embedder("network-x", lambda _: np.full(16, 7, np.float32)), True)
    (bare,), (rich,) = plain.handle(shot), full.handle(shot)
    assert bare.recipe != rich.recipe
    assert [np.linalg.norm(each.vector) for each in (bare, rich)] == pytest.approx([1, 1], abs=1e-5)
    assert np.linalg.norm(rich.vector[16:]) / np.linalg.norm(rich.vector[:16]) == pytest.approx(BROWNIAN_WEIGHT)
    assert bare.thumbnail is None
    assert cv2.imdecode(np.frombuffer(rich.thumbnail, np.uint8), cv2.IMREAD_COLOR).shape == (128, 50, 3)
    assert full.handle(Tick(2)) == [Tick(2)]


@pytest.mark.parametrize(("height", "width"), [(2, 2), (2, 200), (200, 2)])
def test_a_blank_crop_of_any_shape_gives_a_finite_signature(height, width):
    shot = Shot("door", 1, "0", WHOLE, 0.7, np.zeros((height, width, 3), np.uint8))
    assert np.isfinite(FeaturesStage(thumbnails=True).handle(shot)[0].vector).all()


def test_night_mode_is_grey_even_with_a_tint():
    grey = cv2.cvtColor(picture(0)[..., 0] // 2, cv2.COLOR_GRAY2BGR)
    assert [is_grey(crop) for crop in (grey, grey + np.uint8([12, 0, 9]), picture(0))] == [True, True, False]
