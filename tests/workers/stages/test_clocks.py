"""A wrong clock destroys nothing, and what is remembered ages by real time."""

import pytest

from support.history import DAY, EPOCH, HOUR, YEAR, ClockedSite
from support.matching import Stay


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Person 1 came by an hour ago."""
    with ClockedSite(tmp_path, monkeypatch) as site:
        site.play(Stay(1, "door", 0))
        site.wait(HOUR)
        yield site


def people(site):
    return [visit.identity for visit in sorted(site.store.visits(), key=lambda visit: visit.camera)]


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_a_step_during_a_run_is_seen_and_ages_nothing_however_long_it_lasts(site, error):
    site.error = error
    site.wait(1)
    assert site.step_s == pytest.approx(error)
    site.play(Stay(1, "hall", 0))
    site.wait(29 * DAY)
    assert people(site) == [1, 1]
    assert site.events("gap") == []
    site.wait(2 * DAY)
    assert people(site) == []


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_what_was_logged_under_a_wrong_clock_expires_on_time(site, error):
    site.error = error
    site.play(Stay(2, "hall", 0))
    site.wait(1)
    site.error = 0
    site.play(Stay(3, "yard", 0))
    site.wait(29 * DAY)
    assert people(site) == [1, 2, 3]
    site.wait(2 * DAY)
    assert people(site) == []
    assert site.events() == site.events("gap")


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_a_visit_that_is_open_during_a_step_keeps_its_true_length(site, error):
    started, *rest = site.filmed(Stay(2, "hall", 0))
    site.send(started)
    site.elapsed, site.error = site.elapsed + 4, error
    site.send(*rest)
    assert [visit.duration_s for visit in site.store.visits(camera="hall")] == [4]


def test_after_a_long_stop_signatures_go_at_once_and_the_log_after_a_day_of_running(site):
    site.restart(after=YEAR)
    assert site.wait(1).held_back
    site.play(Stay(1, "hall", 0))
    for _ in range(2):
        site.wait(11 * HOUR)
        site.restart(after=HOUR)
    assert people(site) == [1, 2]
    assert not site.wait(3 * HOUR).held_back
    assert people(site) == [2]


def test_a_short_stop_counts_at_once(site):
    site.wait(29 * DAY)
    site.restart(after=2 * DAY)
    site.wait(1)
    assert people(site) == []


@pytest.mark.parametrize("error", [YEAR, -YEAR])
@pytest.mark.parametrize("running", [True, False])
def test_a_clock_that_is_wrong_at_a_start_and_then_put_right_leaves_only_the_true_stop(site, error, running):
    site.restart(after=10 * DAY if error > 0 or running else 0, error=error)
    site.wait(HOUR)
    if running:
        site.error = 0
    else:
        site.restart(after=10 * DAY if error < 0 else 0, error=0)
    site.wait(1)
    site.wait(19 * DAY)
    assert people(site) == [1]
    site.wait(2 * DAY)
    assert people(site) == []


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_a_stop_does_not_age_what_came_after_it_when_a_wrong_clock_is_put_right(site, error):
    site.restart(after=10 * DAY)
    site.play(Stay(2, "hall", 0))
    site.error = error
    site.wait(1)
    site.restart(after=5 * DAY)
    site.play(Stay(3, "yard", 0))
    site.restart(error=0)
    site.wait(24 * DAY)
    assert people(site) == [2, 3]
    site.wait(5 * DAY)
    assert people(site)[-1] == 3


def test_a_week_off_counts_after_a_start_with_the_clock_ahead(site):
    site.restart(error=YEAR)
    site.restart(error=0)
    site.play(Stay(2, "hall", 0))
    site.restart(after=7 * DAY)
    site.play(Stay(2, "yard", 5))
    assert people(site) == [1, 2, 3]


def test_a_clock_that_is_wrong_again_and_again_does_not_carry_site_time_away(site):
    for error in [-50 * YEAR, 0] * 5:
        site.restart(error=error)
    assert site.now < EPOCH + 11 * DAY


def test_a_stop_of_unknown_length_counts_as_a_long_one(site):
    site.restart(error=YEAR)
    site.play(Stay(2, "hall", 0))
    site.restart(after=7 * DAY, error=0)
    site.play(Stay(2, "yard", 5))
    assert people(site) == [1, 2, 3]
