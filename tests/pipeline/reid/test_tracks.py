"""Every start gets an end, and zones and cameras are told once."""

import pytest

from passerby.messages import (
    CameraOffline,
    CameraOnline,
    CameraReach,
    Passage,
    Presence,
    Sighting,
    Signature,
    TrackStarted,
)
from support.matching import RECIPE, Site, Stay, shot_of

STAY = Stay(1, "door", 0, ends=False)


def passage(time, kind, place, direction=None):
    return Passage("door", time, STAY.track, (-0.1, 0.3, 0.2, 1.2), kind, place, direction)


@pytest.fixture
def site():
    """Someone stands in a zone, and the matcher has just been restarted."""
    site = Site()
    site.send(CameraOnline("door", 0))
    site.play(STAY)
    site.send(passage(4.5, "zone.entered", "mat"), passage(7, "line.crossed", "sill", "in"))
    site.restart()
    return site


def test_passages_carry_the_identity_and_a_box_within_the_picture(site):
    (crossed,) = site.told("line.crossed")
    assert (crossed.identity, crossed.data["line"], crossed.data["direction"]) == (1, "sill", "in")
    assert crossed.data["box"] == [0, 0.3, 0.2, 1]
    (left,) = site.send(passage(9, "zone.left", "mat"), passage(9, "zone.left", "mat"))
    assert (left.data["zone"], left.data["dwell_s"]) == ("mat", 4.5)


@pytest.mark.parametrize(
    ("cause", "reason"),
    [
        (lambda site: site.send(Presence("door", 20, ())), "interrupted"),
        (lambda site: site.send(CameraOffline("door", 20, "timed out")), "camera_lost"),
        (lambda site: site.take(site.stage.keep_cameras(["hall"], 20)), "interrupted"),
        (lambda site: site.wait_until(5000) + site.wait_until(5601), "interrupted"),
    ],
)
def test_a_track_that_its_tracker_cannot_end_is_ended_where_it_was_last_seen(site, cause, reason):
    left, ended, *_ = cause(site)
    assert (left.type, left.data["dwell_s"]) == ("zone.left", 2.5)
    assert (ended.type, ended.time, ended.identity, ended.data["reason"]) == ("track.ended", 7, 1, reason)
    assert site.send(passage(30, "line.crossed", "sill", "out")) == []


@pytest.mark.parametrize("period_s", [0.5, 1, 2])
def test_a_newcomer_is_named_whatever_the_frame_rate(period_s):
    site, box = Site(), STAY.box(0)
    shots = (Signature("door", time, "t", box, 1, RECIPE, False, shot_of(1, time)) for time in (0, 4))
    there = (Presence("door", n * period_s, (Sighting("t", box, 1, False),)) for n in range(round(4 / period_s) + 1))
    site.send(TrackStarted("door", 0, "t", box), next(shots), *there, next(shots))
    assert len(site.told("identity.new")) == 1


def test_a_long_stop_of_the_matcher_is_not_a_camera_s_silence(site):
    assert site.wait_until(5000) == []


def test_a_camera_s_state_is_told_only_when_it_changes(site):
    assert site.send(CameraOnline("door", 8), CameraReach("door", 9, True)) == []
    events = site.send(*(CameraReach("door", 1e6, reachable) for reachable in (False, False, True)))
    assert [event.type for event in events] == ["camera.offline", "camera.online"]
    assert site.stage.size == 1
