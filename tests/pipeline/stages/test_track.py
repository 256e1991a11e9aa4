from dataclasses import replace

import cv2
import numpy as np
import pytest

from passerby.messages import (
    CameraOffline,
    CameraOnline,
    Passage,
    Presence,
    Shot,
    Sightings,
    Tick,
    TrackEnded,
    TrackStarted,
)
from passerby.settings.places import Places
from passerby.tracking.presets import PRESETS
from support.walkers import Scene, ShadeDetector, Walker, only, play, track_stage, tracks_on

ACROSS = Walker([(1, -0.1), (7, 1.1)])
both_detectors = pytest.mark.parametrize("detector", [ShadeDetector, lambda: None], ids=["network", "motion"])


def held(walker, messages, share=0.7):
    """One track lay on the walker for most of its walk."""
    found = tracks_on(walker, messages)
    return len(set(found) - {None}) == 1 and found.count(None) < (1 - share) * len(found)


@both_detectors
def test_a_walk_is_one_track_that_starts_and_leaves(detector):
    stage = track_stage(detector())
    messages = play(stage, Scene(ACROSS).frames(9))
    [started], [ended] = only(TrackStarted, messages), only(TrackEnded, messages)
    assert (started.track, ended.track, ended.reason) == ("run-1", "run-1", "left")
    assert started.time < 2.3 < 6 < ended.time < 7
    assert held(ACROSS, messages) and stage.tracks == 0
    assert only(Shot, messages) and len(only(Sightings, messages)) == 90


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "economy"},
        {"preset": "accurate"},
        {"descriptor": "covariance"},
        {"descriptor": "none"},
        {"update": "stddev"},
        {"update": "none"},
    ],
    ids=str,
)
def test_every_setting_follows_a_walk(settings):
    assert held(ACROSS, play(track_stage(ShadeDetector(), **settings), Scene(ACROSS).frames(8)))


def test_the_search_follows_a_turn_that_the_filter_alone_misses():
    walker = Walker([(0, 0.2), *((2 + step * 0.6, 0.4 + 0.09 * (step % 2)) for step in range(12))])
    found = {
        name: tracks_on(walker, play(track_stage(ShadeDetector(), descriptor=name), Scene(walker).frames(8.6)))
        for name in ("brownian", "none")
    }
    assert found["brownian"].count(None) <= 3 < found["none"].count(None)


def test_the_detector_rests_between_looks_and_sees_only_crops():
    detector = ShadeDetector()
    play(track_stage(detector), Scene(ACROSS).frames(8, fps=25))
    assert detector.looks < 30
    assert detector.pixels < 0.03 * 200 * 416 * 256


def test_an_empty_scene_is_swept_slowly_and_most_frames_are_not_wanted():
    stage = track_stage(detector := ShadeDetector())
    wanted = [stage.handle(frame) for frame in Scene().frames(20) if frame.time >= stage.next_time]
    assert detector.looks <= 2 + 20 / PRESETS["balanced"].sweep_s
    assert len(wanted) <= 200 / 3 + 1


def test_a_swaying_tree_is_looked_at_ever_more_rarely():
    def sway(picture, time):
        picture[20:60, 40:80] = 90 + 55 * (round(10 * time) // 3 % 2)
        return picture

    stage = track_stage(detector := ShadeDetector())
    assert not only(TrackStarted, play(stage, Scene().frames(30, effect=sway)))
    assert 5 < detector.looks < 30


@pytest.mark.parametrize("fps", [3, 5, 15])
def test_two_people_who_cross_keep_their_tracks_though_frames_are_lost(fps):
    near, far = Walker([(0, 0.1), (8, 0.9)]), Walker([(0, 0.9), (8, 0.1)], dress=1, foot=0.76)
    messages = play(track_stage(ShadeDetector()), Scene(near, far).frames(8, fps, loss=0.3))
    assert len(only(TrackStarted, messages)) == 2
    first, second = ([track for track in tracks_on(walker, messages) if track] for walker in (near, far))
    assert first[0] == first[-1] != second[0] == second[-1]


@both_detectors
def test_a_person_behind_a_pillar_for_two_seconds_keeps_their_track(detector):
    walker, stage = Walker([(1, -0.1), (13, 1.1)]), track_stage(detector())
    messages = play(stage, Scene(walker, pillar=(0.4, 0.6)).frames(12))
    assert len(only(TrackStarted, messages)) == 1 and tracks_on(walker, messages)[-5] == "run-1"
    assert stage.counts["occlusions"] >= 1
    assert any(target.occluded for presence in only(Presence, messages) for target in presence.targets)


def test_one_who_enters_where_another_leaves_gets_a_track_of_their_own():
    leaving, entering = Walker([(0, 0.6), (3, 1.06)]), Walker([(2.8, 1.06), (6, 0.6)], dress=1)
    messages = play(track_stage(ShadeDetector()), Scene(leaving, entering).frames(6))
    assert tracks_on(leaving, messages)[10] == "run-1" and tracks_on(entering, messages)[-5] == "run-2"


@both_detectors
def test_a_cashier_who_stands_for_minutes_has_one_track_and_one_dwell(detector):
    cashier, till = Walker([(1, -0.1), (4, 0.5), (184, 0.5), (187, 1.1)]), ((0.3, 0.5), (0.7, 0.5), (0.7, 1), (0.3, 1))
    stage, scene = track_stage(detector(), Places(zones={"till": till})), Scene(cashier)
    messages = play(stage, [*scene.frames(6), *scene.frames(182, fps=2, start=6), *scene.frames(190, start=182)])
    assert len(only(TrackStarted, messages)) == len(only(TrackEnded, messages)) == 1
    entered, left = only(Passage, messages)
    assert left.time - entered.time == pytest.approx(182, abs=1)


def test_someone_who_was_there_from_the_start_leaves_no_ghost():
    walker = Walker([(0, 0.3), (1, 0.3), (5, 1.1)])
    stage = track_stage(None)
    messages = play(stage, Scene(walker).frames(9))
    assert stage.tracks == 0 and any(tracks_on(walker, messages))


def test_a_poster_in_an_ignore_region_starts_no_track_but_people_may_walk_past_it():
    poster, walker = Walker([(0, 0.5), (9, 0.5)], dress=1, foot=0.45, height=0.3), replace(ACROSS, foot=0.9)
    places = Places(ignore=(((0.4, 0.05), (0.6, 0.05), (0.6, 1), (0.4, 1)),))
    assert len(only(TrackStarted, play(track_stage(ShadeDetector()), Scene(poster, walker).frames(8)))) == 2
    messages = play(track_stage(ShadeDetector(), places), Scene(poster, walker).frames(8))
    assert len(only(TrackStarted, messages)) == 1 and held(walker, messages)


@both_detectors
def test_a_track_survives_a_flash_and_the_grey_that_follows(detector):
    def night(picture, time):
        if time < 3.5:
            return picture
        if time < 3.9:
            return np.full_like(picture, 255)
        return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)

    messages = play(track_stage(detector()), Scene(ACROSS).frames(8, effect=night))
    assert len(only(TrackStarted, messages)) == 1 and held(ACROSS, messages)


def test_the_motion_detector_takes_a_change_of_light_for_nobody():
    def dimmed(picture, time):
        return picture if time < 2 else picture // 2

    assert not only(TrackStarted, play(track_stage(None), Scene().frames(6, effect=dimmed)))


def test_a_track_survives_changes_of_picture_size():
    sizes = (640, 360), (1280, 720), (704, 576)
    frames = [
        frame
        for at, size in enumerate(sizes)
        for frame in Scene(ACROSS, size=size).frames(2.5 * at + 2.5, start=2.5 * at)
    ]
    messages = play(track_stage(ShadeDetector()), frames)
    assert len(only(TrackStarted, messages)) == 1 and held(ACROSS, messages)


def test_boxes_follow_a_shaking_camera():
    walker, shifts = Walker([(0, 0.2), (6, 0.8)]), np.random.default_rng(0).integers(-6, 7, (150, 2))

    def shake(picture, time):
        return np.roll(picture, shifts[round(25 * time)], (1, 0))

    messages = play(track_stage(ShadeDetector()), Scene(walker).frames(6, fps=25, effect=shake))
    errors = [
        np.abs(
            np.subtract(seen.targets[0].box, walker.box(seen.time)) * (320, 180, 320, 180)
            - np.tile(shifts[seen.number - 1], 2)
        ).max()
        for seen in only(Sightings, messages)[10:]
    ]
    assert len(only(TrackStarted, messages)) == 1 and np.percentile(errors, 90) < 4


def test_tracks_past_the_limit_are_refused_and_counted():
    crowd = [Walker([(0, x), (3, x + 0.1)], dress) for dress, x in enumerate((0.1, 0.3, 0.5, 0.7))]
    stage = track_stage(ShadeDetector(), max_tracks=2)
    assert len(only(TrackStarted, play(stage, Scene(*crowd).frames(3)))) == stage.tracks == 2
    assert stage.counts["tracks_refused"] > 0


def test_a_lost_camera_ends_its_tracks_first_and_ids_are_not_reused():
    stage, scene = track_stage(ShadeDetector()), Scene(ACROSS)
    play(stage, scene.frames(3))
    ended, offline = stage.handle(CameraOffline("hall", 3, "gone"))
    assert (ended.track, ended.reason, offline.reason) == ("run-1", "camera_lost", "gone")
    assert stage.handle(online := CameraOnline("hall", 4)) == [online] and stage.handle(Tick(4)) == []
    play(stage, scene.frames(5, start=4))
    assert [(ended.track, ended.reason) for ended in stage.close()] == [("run-2", "interrupted")]


def test_presence_comes_on_the_first_frame_and_then_at_most_twice_a_second():
    times = [presence.time for presence in only(Presence, play(track_stage(ShadeDetector()), Scene(ACROSS).frames(9)))]
    assert times[0] == 0 and len(times) > 6 and np.diff(times).min() >= 0.5


def test_damaged_frames_are_tracked_but_give_no_shots():
    messages = play(track_stage(ShadeDetector()), (replace(frame, damaged=True) for frame in Scene(ACROSS).frames(8)))
    assert held(ACROSS, messages) and not only(Shot, messages)


@both_detectors
@pytest.mark.parametrize("size", [(2, 2), (16, 600), (900, 8)])
def test_pictures_of_any_shape_at_times_that_repeat_or_jump_do_no_harm(detector, size):
    noise = np.random.default_rng(0).integers(0, 256, (6, size[1] * 3 // 2, size[0]), np.uint8)
    stage = track_stage(detector())
    *_, last = frames = list(Scene(ACROSS).frames(3))
    frames += [replace(last, time=time, yuv=yuv) for time, yuv in zip((3, 3, 2, 3.4, 4, 1e6), noise, strict=True)]
    messages = play(stage, frames) + stage.close()
    assert len(only(TrackStarted, messages)) == len(only(TrackEnded, messages))
    assert all(np.isfinite(target.box).all() for seen in only(Sightings, messages) for target in seen.targets)
