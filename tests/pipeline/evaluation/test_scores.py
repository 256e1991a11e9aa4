import numpy as np
import pytest

from passerby.errors import InputError
from passerby.evaluation.following import score_following, trial_ratio
from passerby.evaluation.tracks import score_tracks


def walk(track, frames, top=0, flag=1):
    return np.array([[frame, track, 2 * frame, top, 10, 20, flag] for frame in frames], float).reshape(-1, 7)


def test_a_new_id_on_the_second_camera_costs_the_scene_and_not_the_camera():
    truth = dict.fromkeys("ab", walk(1, range(1, 11)))
    scores = score_tracks(truth, {"a": walk(7, range(1, 11)), "b": walk(8, range(1, 11))})
    assert (scores["idf1"], scores["hota"], scores["ids"]) == pytest.approx((50, 100 * 0.5**0.5, 2))
    assert scores["cameras"]["b"] == {"hota": 100, "idf1": 100, "people": 1, "ids": 1}


def test_a_box_on_a_dont_care_person_counts_neither_way():
    truth = np.vstack([walk(1, range(1, 6)), walk(2, range(1, 6), top=50, flag=0)])
    assert score_tracks({"a": truth}, {"a": truth})["idf1"] == 100
    assert score_tracks({"a": truth}, {"a": truth[:5]})["idf1"] == 100


def test_no_boxes_score_nothing():
    assert score_tracks({"a": walk(1, [1, 2])}, {"a": walk(1, [])})["hota"] == 0
    assert score_tracks({"a": walk(1, [])}, {"a": walk(1, [])})["idf1"] == 0


def test_one_id_twice_on_a_frame_is_refused():
    with pytest.raises(InputError, match="frame 2"):
        score_tracks({"a": walk(1, [1, 2])}, {"a": walk(1, [1, 2, 2])})


def test_following_scores_count_a_missing_box_as_a_miss():
    truth = np.tile([0.0, 0, 10, 10], (3, 1))
    found = truth + np.array([0, 5, np.nan])[:, None] * (1, 0, 1, 0)
    figures = score_following(np.arange(3), truth, found).figures()
    expected = {
        "overlap": 100 * (1 + 1 / 3) / 3,
        "centre_error_px": 2.5,
        "detection_rate": 100 / 3,
        "trial_ratio": None,
    }
    assert figures == pytest.approx(expected)


def test_the_trial_ratio_counts_regions_tried_before_a_right_one():
    centres, true_box = np.array([[5.0, 5], [20, 5], [40, 5], [60, 5]]), np.array([0.0, 0, 10, 10])
    assert trial_ratio((centres, np.array([2.0, 1, 3, 4])), true_box) == 0.5
    assert trial_ratio((centres, np.ones(4)), true_box) == 1
    assert trial_ratio((centres[1:], np.arange(3.0)), true_box) == 1
