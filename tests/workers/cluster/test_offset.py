from hypothesis import given
from hypothesis import strategies as st

from passerby_workers.cluster.offset import ClockOffset

TRIPS = st.lists(st.tuples(st.floats(0, 2), st.floats(0, 2)), min_size=1, max_size=50)


def measure(offset, true_s, trips):
    for second, (out_s, back_s) in enumerate(trips):
        offset.observe(second, second + out_s + true_s, second + out_s + back_s)


@given(st.floats(-1e6, 1e6), TRIPS)
def test_the_truth_is_within_the_stated_error(true_s, trips):
    measure(offset := ClockOffset(), true_s, trips)
    assert abs(offset.seconds - true_s) <= offset.error_s + 1e-6


def test_slow_trips_do_not_move_it_but_a_hub_with_another_clock_does_at_once():
    measure(offset := ClockOffset(), 7, [(0.001, 0.001), *[(1.5, 0.01)] * 20])
    assert abs(offset.seconds - 7) < 0.001
    measure(offset, 9, [(0.01, 0.01)])
    assert abs(offset.seconds - 9) < 0.001
