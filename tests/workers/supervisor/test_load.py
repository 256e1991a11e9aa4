import pytest

from passerby.tracking.budget import BUSY
from passerby_workers.supervisor.load import Effort, load


def test_a_light_site_is_as_full_as_its_processor_time_whatever_bursts_drop():
    assert load([Effort(0.1, 0.1, done=0.5)], decoding=0.3, used=BUSY / 2, cores=1) == pytest.approx(0.5)


def test_work_that_is_turned_away_counts_as_wanted_and_decoding_only_once():
    trackers = [Effort(0.6, 0.9, done=0.5)] * 2
    assert load(trackers, decoding=0.5, used=1.9, cores=2) == pytest.approx((0.5 + 2 * 1.4) / (2 * BUSY))


def test_cores_that_other_programs_hold_are_not_spare():
    assert load([Effort(0.2, 0.9, done=0.5)], decoding=0, used=0.2, cores=8) == pytest.approx(2)


def test_one_full_tracker_fills_a_host_with_idle_cores():
    assert load([Effort(BUSY, BUSY, done=1)], decoding=0, used=BUSY, cores=8) == pytest.approx(1)
