import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby_workers.adapters.timing import ArrivalTimes, Backlog


def times_of(stamps, arrivals):
    clock = ArrivalTimes()
    return np.array([clock.time_of(stamp, arrival) for stamp, arrival in zip(stamps, arrivals, strict=True)])


@given(st.lists(st.tuples(st.none() | st.floats(-1e10, 1e10) | st.floats(0, 3), st.floats(0, 3)), min_size=1))
def test_whatever_the_camera_says_time_rises_and_stays_near_arrival(frames):
    arrivals = 1.8e9 + np.cumsum([gap for _, gap in frames])
    times = times_of([stamp for stamp, _ in frames], arrivals)
    assert np.all(np.diff(times) > 0)
    assert np.all((times > arrivals - 0.301) & (times < arrivals + 0.01))


def test_network_jitter_is_smoothed_away():
    sent = np.arange(300) / 10
    arrivals = np.maximum.accumulate(sent + np.random.default_rng(0).exponential(0.03, 300))
    assert np.diff(times_of(sent, arrivals)).std() < 0.25 * np.diff(arrivals).std()


@pytest.mark.parametrize("delivered", [5, 21, 30])
def test_a_false_rate_does_not_drift(delivered):
    arrivals = np.arange(3000) / delivered
    assert times_of(np.arange(3000) / 25, arrivals)[1000:] == pytest.approx(arrivals[1000:], abs=0.005)


def lags_of(cost_s, keyframes=20, claimed=10):
    """How old each decoded frame of a camera at 10 fps is."""
    backlog, now, lags = Backlog(10), 0.0, []
    for number in range(2000):
        now = max(now, number / 10)
        if backlog.admits(number / claimed, number % keyframes == 0):
            now += cost_s
            backlog.spent(cost_s)
            lags.append(now - number / 10)
    return lags


def test_a_decoder_that_keeps_up_skips_nothing():
    assert len(lags_of(0.09)) == len(lags_of(0.03, claimed=25)) == 2000


def test_one_long_pause_skips_nothing():
    backlog = Backlog(10)
    backlog.spent(3)
    assert backlog.admits(0.1, keyframe=False)


@pytest.mark.parametrize("keyframes", [1, 20, 100])
def test_a_slow_decoder_skips_rather_than_falls_behind(keyframes):
    lags = lags_of(0.2, keyframes)
    assert max(lags) < 2
    assert len(lags) > 100
