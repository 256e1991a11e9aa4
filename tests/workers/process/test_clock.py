import time

import pytest

from passerby_workers.process.clock import SiteClock


def test_a_stepped_host_clock_moves_utc_and_not_site_time(monkeypatch):
    clock = SiteClock(time.time() - time.monotonic())
    before = clock.now()
    monkeypatch.setattr(time, "time", lambda: 86_400.0)
    assert clock.now() >= before
    assert clock.now() + clock.utc_offset_s() == pytest.approx(86_400, abs=60)
