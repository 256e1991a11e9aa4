import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.tracking.motion import Motion


def walking(time, zoom=1.0):
    return tuple(zoom * side for side in (100 + 60 * time, 50 + 10 * time, 140 + 60 * time, 150 + 10 * time))


@given(st.lists(st.floats(0.03, 0.6), min_size=15, max_size=25))
def test_a_steady_walk_is_predicted_whatever_the_gaps(gaps):
    motion = Motion(walking(0), 0)
    for time in np.cumsum(gaps).tolist():
        motion.correct(time, walking(time))
    np.testing.assert_allclose(motion.box_at(time + 0.5), walking(time + 0.5), atol=2.5)


@given(st.floats(0.1, 20))
def test_resolution_makes_no_difference(zoom):
    small, large = Motion(walking(0), 0), Motion(walking(0, zoom), 0)
    for time in (0.2, 0.3, 1.0):
        small.follow(time, walking(time**2))
        large.follow(time, walking(time**2, zoom))
    np.testing.assert_allclose(large.box_at(2), np.multiply(small.box_at(2), zoom))
    assert large.spread_at(2) == pytest.approx(small.spread_at(2))


@given(st.floats(0, 5))
def test_the_spread_is_what_a_step_of_the_filter_would_give(elapsed):
    motion = Motion(walking(0), 0)
    motion.correct(0.3, walking(0.3))
    expected = motion.spread_at(0.3 + elapsed)
    motion.follow(0.3 + elapsed, walking(0), noise=1e9)
    assert motion.spread_at(0.3 + elapsed) == pytest.approx(expected)


def test_a_doubtful_measurement_moves_it_less():
    sure, doubtful = Motion(walking(0), 0), Motion(walking(0), 0)
    sure.follow(0.1, walking(0.3), noise=1)
    doubtful.follow(0.1, walking(0.3), noise=10)
    assert 100 < doubtful.box_at(0.1)[0] < sure.box_at(0.1)[0] < 118


def test_a_box_that_the_pictures_edge_cuts_keeps_its_height():
    motion = Motion((100, 100, 180, 300), 0, picture=(640, 360))
    for step in range(1, 16):
        motion.correct(step / 10, (100, 100 + 12 * step, 180, min(300 + 12 * step, 360)))
    assert motion.box_at(1.5) == pytest.approx((100, 280, 180, 480), abs=20)


def test_someone_near_is_expected_to_swerve_more_than_someone_far():
    near, far = (Motion(walking(0), 0, picture=picture) for picture in ((320, 180), (1920, 1080)))
    assert near.spread_at(1)[0] > far.spread_at(1)[0]
