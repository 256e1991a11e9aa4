"""Who is linked to whom, and who is not."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from passerby.errors import InputError
from passerby.messages import Presence, Sighting, Signature
from support.matching import RECIPE, Site, Stay, film, look_of

ANN, BOB, CY = 1, 2, 3
FAR = [{"between": ("door", "yard"), "min_travel": 30}]


def test_a_hand_off_keeps_the_identity_and_gives_its_reasons():
    site, first, second = Site(), Stay(ANN, "door", 0), Stay(ANN, "hall", 10)
    site.play(first, Stay(BOB, "door", 1, left=0.6), second)
    (moved,) = site.told("identity.moved")
    assert moved.identity == site.identity(first) == site.identity(second)
    assert moved.data["from"] == {"camera": "door", "track": first.track}
    assert moved.data["transit_s"] == 6
    assert moved.data["distance"] < moved.data["runner_up"]["distance"]
    assert moved.data["reasons"]["cause"] == "appearance"


def test_strangers_get_identities_of_their_own_within_seconds():
    site = Site()
    told = [site.play(Stay(person, "door", 10 * person, seconds=4)) for person in range(1, 31)]
    assert sum(any(event.type == "identity.new" for event in events) for events in told) >= 28
    assert not site.told("identity.moved")


def test_one_person_in_two_overlapping_views_counts_once():
    site, stays = Site(), [Stay(ANN, "left", 0, 8), Stay(ANN, "right", 0.5, 8)]
    site.play(*stays)
    assert [site.identity(stay) for stay in stays] == [1, 1]
    assert site.stage.size == 1


def test_twins_on_one_camera_are_two_people():
    site, twins = Site(), [Stay(ANN, "door", 0, 8), Stay(ANN, "door", 1, 8, left=0.7)]
    site.play(*twins)
    assert [site.identity(twin) for twin in twins] == [1, 2]


def test_a_close_runner_up_leaves_the_track_undecided():
    site, later = Site(), Stay(ANN, "hall", 20, 8)
    site.play(Stay(ANN, "door", 0, 8), Stay(ANN, "door", 1, 8, left=0.7), later)
    site.wait_until(200)
    assert site.identity(later) is None


def test_ten_in_one_uniform_are_never_merged():
    team = [Stay(ANN, "door", number / 2, 8, left=number / 10) for number in range(10)]
    later = [Stay(ANN, "hall", 20 + 10 * number) for number in range(10)]
    site = Site()
    site.play(*team, *later)
    site.wait_until(400)
    assert len({site.identity(member) for member in team} - {None}) >= 8
    assert {site.identity(stay) for stay in later} == {None}
    assert not site.told("identity.merged")


def test_a_link_is_taken_back_when_the_look_proves_to_be_a_uniform():
    site, first, second = Site(), Stay(ANN, "door", 0), Stay(ANN, "hall", 10)
    site.play(first, second)
    assert site.identity(second) == 1
    site.play(Stay(ANN, "yard", 30, 8), Stay(ANN, "yard", 30, 8, left=0.7))
    site.wait_until(100)
    assert (site.identity(first), site.identity(second)) == (1, None)
    assert "uniform" in [event.data["reasons"]["cause"] for event in site.told("identity.split")]


def test_a_uniform_is_remembered_across_a_restart_and_goes_with_its_erased_wearers():
    site, pair = Site(), [Stay(ANN, "door", 0, 8), Stay(ANN, "door", 0, 8, left=0.7)]
    site.play(*pair)
    site.restart()
    site.play(*(later := [Stay(ANN, "hall", 20 * number) for number in range(1, 6)]), other := Stay(BOB, "hall", 200))
    assert {site.identity(stay) for stay in later} == {None}
    assert site.identity(other) == 3
    assert not site.told("identity.split")
    for identity in 1, 2:
        site.take(site.stage.erase(identity))
    site.play(*(journey := [Stay(ANN, "door", 400), Stay(ANN, "hall", 410)]))
    assert [site.identity(stay) for stay in journey] == [4, 4]


@pytest.mark.parametrize(("start", "linked"), [(1, False), (15, False), (33, True), (60, True)])
def test_impossible_travel_vetoes_but_allows_for_a_stream_two_seconds_late(start, linked):
    site, first, second = Site(links=FAR), Stay(ANN, "yard", 0), Stay(ANN, "door", start)
    site.play(first, second)
    site.wait_until(200)
    assert site.identity(second) is not None
    assert (site.identity(first) == site.identity(second)) == linked


def test_a_stream_that_runs_late_gives_no_negative_transit():
    site = Site()
    site.play(Stay(ANN, "door", 2, 4), Stay(ANN, "hall", 4.5, 4))
    (moved,) = site.told("identity.moved")
    assert moved.data["transit_s"] == 0


@pytest.mark.parametrize("late", range(3))
def test_data_that_comes_a_minute_late_lands_in_the_right_journey(late):
    journey = [Stay(ANN, "door", 0), Stay(ANN, "hall", 10), Stay(ANN, "yard", 20)]
    site = Site()
    site.play(*journey[:late], *journey[late + 1 :], Stay(BOB, "gate", 12))
    site.wait_until(80)
    events = site.play(journey[late])
    assert len({site.identity(stay) for stay in journey}) == 1
    sources = [event.data["from"]["track"] for event in events if event.type == "identity.moved"]
    assert sources == [stay.track for stay in journey[:late][-1:]]


def test_a_track_that_slides_onto_someone_else_is_cut_where_they_crossed():
    ann = Stay(ANN, "door", 0, 12, left=0.1, speed=0.05, slide=(6.5, BOB))
    bob = Stay(BOB, "door", 0, 12, left=0.75, speed=-0.05, slide=(6.5, ANN))
    site = Site()
    site.play(ann, bob)
    assert (site.identity(ann, 0), site.identity(bob, 0)) == (site.identity(bob), site.identity(ann)) == (1, 2)
    assert {event.time for event in site.told("identity.split")} == {6.5}


def test_one_poor_shot_does_not_cut_a_track():
    messages = list(film(stay := Stay(ANN, "door", 0, 8)))
    at = next(index for index, message in enumerate(messages) if message.time == 4.5)
    messages.insert(at, Signature("door", 4.5, stay.track, stay.box(0), 0.3, RECIPE, False, look_of(BOB)))
    site = Site()
    site.send(*messages)
    assert site.rows == {stay.track: [[0, 1]]}


def test_two_numbers_of_one_person_merge_when_a_third_view_joins_them():
    """Grey and colour are never compared, so only a track that has both can show that they are one."""
    day, night = Stay(ANN, "door", 0), Stay(BOB, "yard", 10, grey=True)
    dusk = Stay(ANN, "hall", 20, 4, ends=False)
    site = Site()
    site.play(day, night, dusk)
    assert [site.identity(stay) for stay in (day, night, dusk)] == [1, 2, 1]
    site.send(*(Signature("hall", 25 + n, dusk.track, dusk.box(0), 1, RECIPE, True, look_of(BOB)) for n in range(6)))
    assert site.identity(night) == 1
    assert not site.told("identity.split")


@pytest.mark.parametrize("other", [{"recipe": "network-other"}, {"grey": True}])
def test_other_recipes_and_grey_shots_are_never_compared(other):
    site, first, second = Site(), Stay(ANN, "door", 0), Stay(ANN, "hall", 10, **other)
    site.play(first)
    site.restart()
    site.play(second)
    assert (site.identity(first), site.identity(second)) == (1, 2)
    assert site.told("identity.new")[1].data["runner_up"] is None


@pytest.mark.parametrize("vector", [np.full(128, np.nan), np.zeros(128), np.ones(5), np.ones((2, 64)), np.ones(0)])
def test_a_broken_signature_is_dropped(vector):
    site, stay, later = Site(), Stay(ANN, "door", 0, ends=False), Stay(ANN, "hall", 10)
    site.play(stay)
    site.send(Signature("door", 5, stay.track, stay.box(0), 1, RECIPE, False, vector.astype(np.float32)))
    site.play(later)
    assert site.identity(later) == 1


def test_the_gallery_and_open_tracks_survive_a_restart_after_any_message():
    stays = [Stay(ANN, "door", 0), Stay(BOB, "door", 1, left=0.6), Stay(ANN, "hall", 8), Stay(CY, "hall", 14)]
    site = Site()
    for message in film(*stays):
        site.send(message)
        site.restart()
    assert [site.identity(stay) for stay in stays] == [1, 2, 1, 3]
    assert len(site.told("track.ended")) == 4


def test_search_lists_each_identity_once_nearest_first():
    site = Site()
    site.play(Stay(ANN, "door", 0), Stay(BOB, "door", 5, left=0.6), Stay(BOB, "hall", 15), Stay(CY, "hall", 25))
    hits = site.stage.search(look_of(BOB), RECIPE, 2)
    assert hits[0][0] == 2 != hits[1][0]
    assert hits[0][2] < 0.4 < 1 < hits[1][2]
    assert site.stage.search(look_of(BOB), "network-other", 5) == []


def test_an_operator_split_holds_and_a_merge_undoes_it():
    site, first, second = Site(), Stay(ANN, "door", 0), Stay(ANN, "hall", 10, 20)
    messages = list(film(first, second))
    site.send(*messages[:40])
    site.split(second.track)
    site.restart()
    site.send(*messages[40:])
    site.wait_until(200)
    assert (site.identity(first), site.identity(second)) == (1, 2)
    site.take(site.stage.merge(2, 1))
    site.wait_until(400)
    assert site.identity(second) == 1


def test_an_operator_cannot_do_the_impossible():
    site = Site()
    site.play(Stay(ANN, "door", 0), Stay(BOB, "door", 1, left=0.6))
    refusals = {
        "together": lambda: site.stage.merge(1, 2),
        "itself": lambda: site.stage.merge(1, 1),
        "no identity 9": lambda: site.stage.merge(1, 9),
    }
    for cause, attempt in refusals.items():
        with pytest.raises(InputError, match=cause):
            attempt()
    assert site.stage.keep_cameras(["door"], 9) == []


def test_erasure_leaves_no_signature_and_an_open_track_cannot_bring_the_person_back():
    stays = [Stay(ANN, "door", 0), Stay(BOB, "hall", 8, 20, left=0.6), Stay(ANN, "hall", 10, 20)]
    site, messages = Site(), film(*stays)
    site.send(*itertools.takewhile(lambda message: message.time < 15, messages))
    assert [event.type for event in site.take(site.stage.erase(1))] == ["track.ended"]
    site.restart()
    assert [event.data["track"] for event in site.send(*messages)] == [stays[1].track]
    assert len(site.signatures()) == 1
    assert site.signatures()[0] @ look_of(ANN) < 0.3
    assert max(map(len, (value for (kind, _), value in site.records.items() if kind != "part"))) < 4 * 128
    site.play(back := Stay(ANN, "door", 40))
    assert site.identity(back) == 3


def test_one_shot_opens_no_identity():
    site = Site()
    site.play(glimpsed := Stay(ANN, "door", 0, 0.5))
    site.wait_until(200)
    assert site.identity(glimpsed) is None


def test_a_weak_link_gives_way_when_the_real_person_comes_into_view():
    site = Site()
    site.play(Stay(ANN, "door", 0, 8))
    site.send(*film(imposter := Stay(None, "hall", 10, 0, ends=False)))
    like_ann = (look_of(ANN) + 2.4 * look_of(BOB)) / np.sqrt(1 + 2.4**2, dtype=np.float32)
    shots = [Signature("hall", 10 + at, imposter.track, imposter.box(0), 1, RECIPE, False, like_ann) for at in range(9)]
    site.send(*shots[:4])
    assert site.identity(imposter) == 1
    ann, there = Stay(ANN, "hall", 13.5, 6, left=0.7), Sighting(imposter.track, imposter.box(0), 1, False)
    both = [replace(each, targets=(*each.targets, there)) if isinstance(each, Presence) else each for each in film(ann)]
    site.send(*sorted([*shots[4:], *both], key=lambda message: message.time))
    assert site.identity(ann) == 1
    assert site.identity(imposter) != 1
