"""Merges, splits and erasures reach the people that they are meant for, and nobody else."""

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from passerby.errors import InputError
from passerby.messages import Passage, Signature, Tick
from passerby_workers.config.model import Config
from passerby_workers.stages.match import Matching
from support.log import BOX, check_log
from support.matching import RECIPE, Stay, film, look_of

ANN, BOB, CY = 1, 2, 3


@pytest.fixture
def site(tmp_path):
    cameras = {name: {"url": "demo://hall"} for name in ("door", "hall", "yard")}
    with Matching(Config(cameras=cameras, data_dir=tmp_path)) as matching:
        yield matching


def play(site, *stays, passages=()):
    pictured = (
        replace(each, thumbnail=f"at {each.time}".encode(), quality=1 - each.time % 7 / 100)
        if isinstance(each, Signature)
        else each
        for each in film(*stays)
    )
    site.handle(sorted([*passages, *pictured], key=lambda message: message.time), {}, 0)


def ask(site, do, **arguments):
    return site.ask({"do": do, **arguments})


def people_on(site, stay):
    return [part.identity for part in site.store.parts(stay.track)]


def events_of(site, stay):
    return [event for event in site.store.events() if event.get("data", {}).get("track") == stay.track]


def kinds(events):
    return [event["type"].removeprefix("passerby.") for event in events]


def counted(site):
    totals = Counter()
    for each in site.store.tallies(*(datetime.fromtimestamp(at, UTC) for at in (0, 3600)), 3600):
        if each.type.startswith("identity."):
            totals[each.place or "new", each.camera] += each.total
    return totals


@pytest.fixture
def slid(site):
    """Ann is 1 and Bob is 2. Then a track follows Bob into the till and slides onto Ann, who leaves it."""
    stay = Stay(BOB, "hall", 20, 12, slide=(26, ANN))
    passages = [
        Passage("hall", time, stay.track, BOX, kind, "till") for time, kind in ((22, "zone.entered"), (30, "zone.left"))
    ]
    play(site, Stay(ANN, "door", 0), Stay(BOB, "door", 6, left=0.6), stay, passages=passages)
    assert people_on(site, stay) == [2, 1]
    return stay


def test_a_merge_applies_to_someone_who_shared_a_track_with_an_erased_person(site, slid):
    play(site, Stay(CY, "yard", 50))
    ask(site, "erase", identity=1)
    assert ask(site, "merge", identity=2, into=3) == {"identity": 3}
    assert people_on(site, slid) == [3]
    ask(site, "erase", identity=3)
    assert list(site.store.visits()) == []


def test_a_visit_that_was_split_off_keeps_its_events_when_its_old_number_is_erased(site):
    stay = Stay(ANN, "hall", 10)
    crossing = Passage("hall", 13, stay.track, BOX, "line.crossed", "sill", "in")
    play(site, first := Stay(ANN, "door", 0), stay, passages=[crossing])
    ask(site, "split", track=stay.track)
    ask(site, "erase", identity=1)
    events = events_of(site, stay)
    assert kinds(events) == ["track.started", "line.crossed", "track.ended", "identity.split"]
    assert [event.get("subject") for event in events] == [None, "2", "2", "2"]
    assert events[-1]["data"]["previous"] is None
    assert first.track not in json.dumps(site.store.events())
    check_log(site.store.events())


@pytest.mark.parametrize(("erased", "index"), [(1, 0), (2, 1)])
def test_on_a_shared_track_the_other_person_loses_nothing_and_the_erased_one_is_not_named(site, slid, erased, index):
    kept = site.store.parts(slid.track)[index]
    picture = site.store.thumbnail(slid.track, kept.start)
    ask(site, "erase", identity=erased)
    assert site.store.parts(slid.track) == [kept]
    assert site.store.thumbnail(slid.track) == picture is not None
    assert site.stage.search(look_of(3 - erased), RECIPE, 1)[0][0] == kept.identity
    assert [kinds([event]) for event in site.store.events() if f'"{erased}"' in json.dumps(event)] == [
        ["identity.erased"]
    ]
    events = {kind: event for event in events_of(site, slid) for kind in kinds([event])}
    assert (events["track.started"]["time"], events["track.ended"]["time"]) == (kept.start, kept.end)
    assert events["track.ended"]["data"]["duration_s"] == kept.duration_s
    assert kept.start <= events["zone.entered"]["time"] < events["zone.left"]["time"] <= kept.end
    check_log(site.store.events())


def test_a_track_that_goes_on_with_someone_else_ends_with_their_length_alone(site):
    messages = list(
        film(Stay(ANN, "door", 0), Stay(BOB, "door", 6, left=0.6), stay := Stay(BOB, "hall", 20, 14, slide=(26, ANN)))
    )
    site.handle(messages[:-3], {}, 0)
    ask(site, "erase", identity=2)
    ended = site.handle(messages[-3:], {}, 0)[-1]
    [visit] = site.store.parts(stay.track)
    assert (ended["subject"], ended["data"]["duration_s"]) == ("1", visit.duration_s)


def test_an_operator_acts_on_the_visit_that_was_shown_though_its_track_later_slid(site, slid):
    shown, later = site.store.parts(slid.track)
    assert ask(site, "confirm", visit=shown.id) == {"identity": 2}
    assert ask(site, "split", visit=shown.id) == {"identity": 3}
    assert site.store.parts(slid.track) == [shown._replace(identity=3), later]
    assert site.store.verdicts() == [{"from": "door", "to": "hall", "judged": 1, "wrong": 1}]


def test_a_track_stands_for_its_latest_visit(site, slid):
    assert ask(site, "split", track=slid.track) == {"identity": 3}
    assert people_on(site, slid) == [2, 3]


def test_a_visit_can_be_split_off_after_its_signatures_have_expired(site, slid):
    site.handle([Tick(2 * 86_400)], {}, 0)
    ask(site, "split", visit=site.store.parts(slid.track)[0].id)
    assert people_on(site, slid) == [3, 1]


def test_only_an_undecided_visit_is_erased_by_its_id(site, slid):
    with pytest.raises(InputError, match="shows identity 2"):
        ask(site, "erase_visit", visit=site.store.parts(slid.track)[0].id)
    play(site, unseen := Stay(None, "yard", 60))
    assert ask(site, "erase_visit", visit=site.store.parts(unseen.track)[0].id)["visits"] == 1
    assert events_of(site, unseen) == []


@pytest.fixture
def regular(site):
    """Ann is 1, with forty visits. Bob is 2, and came by once between two of her first."""
    visits = [Stay(ANN, "door", 10 * number, 2) for number in range(40)]
    play(site, *visits, Stay(BOB, "door", 14, 2, left=0.7))
    assert [visit.identity for visit in site.store.visits()] == [1, 1, 2, *[1] * 38]
    return visits


def test_someone_can_be_merged_into_a_regular_whom_they_never_met(site, regular):
    assert ask(site, "merge", identity=2, into=1) == {"identity": 1}
    assert {visit.identity for visit in site.store.visits()} == {1}


def test_any_visit_of_a_regular_can_be_split_off(site, regular):
    assert ask(site, "split", track=regular[2].track) == {"identity": 3}
    assert len(list(site.store.visits(identity=1))) == 39


def test_the_counts_follow_splits_and_merges(site):
    play(site, Stay(ANN, "door", 0), middle := Stay(ANN, "hall", 10), Stay(ANN, "yard", 20))
    linked = {("new", "door"): 1, ("door", "hall"): 1, ("hall", "yard"): 1}
    assert counted(site) == linked
    ask(site, "split", track=middle.track)
    assert counted(site) == {("new", "door"): 1, ("new", "hall"): 1, ("door", "yard"): 1}
    ask(site, "merge", identity=1, into=2)
    assert counted(site) == linked


def test_the_counts_follow_the_matcher_s_own_corrections(site):
    play(site, Stay(ANN, "door", 0), Stay(ANN, "hall", 10), *(Stay(ANN, "yard", 30, 8, left=at) for at in (0.1, 0.7)))
    play(site, Stay(BOB, "door", 100))
    people = {visit.identity for visit in site.store.visits()} - {None}
    assert counted(site)["door", "hall"] == 0
    assert sum(total for (place, _), total in counted(site).items() if place == "new") == len(people)


def masked(site, left):
    mask = [[left, 0], [left + 0.02, 0], [left + 0.02, 1], [left, 1]]
    cameras = {name: {"url": "demo://hall", "masks": [mask] * (name == "door")} for name in site.config.cameras}
    return Config(cameras=cameras, data_dir=site.config.data_dir)


def test_a_new_mask_deletes_the_thumbnails_that_it_touches_and_any_that_are_still_on_their_way(site):
    stays = [Stay(ANN, "door", 0), Stay(BOB, "door", 0, left=0.6), Stay(CY, "hall", 0), Stay(4, "door", 10)]
    play(site, *stays[:3])
    site.configure(masked(site, 0.15), 5)
    play(site, stays[3])
    stored = {track for (track,) in site.store.db.execute("SELECT track FROM thumbnails")}
    assert stored == {stays[1].track, stays[2].track}
