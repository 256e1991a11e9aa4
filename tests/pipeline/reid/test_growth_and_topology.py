"""What is forgotten, and what is learned."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from passerby.reid.floors import Floors
from passerby.reid.gallery import PARTS_PER_PERSON, Gallery
from passerby.reid.parts import Part
from passerby.reid.sketch import sketch
from passerby.reid.space import camera_code
from passerby.reid.topology import Topology
from passerby.settings.identity import Link, MatchSettings
from support.matching import RECIPE, Site, Stay, look_of


def test_an_identity_ends_stays_searchable_and_then_expires():
    site = Site(retention_s=1000, remember=100)
    site.play(Stay(1, "door", 0))
    assert [(event.type, event.identity, event.time) for event in site.wait_until(105)] == [("identity.ended", 1, 4)]
    site.restart()
    site.play(back := Stay(1, "door", 500))
    assert site.identity(back) == 2
    assert {hit[0] for hit in site.stage.search(look_of(1), RECIPE, 5)} == {1, 2}
    site.wait_until(1005)
    assert len(site.signatures()) == 1
    site.wait_until(1505)
    assert not site.signatures()
    assert len(site.told("identity.ended")) == 2


def test_someone_who_never_leaves_keeps_their_identity_but_no_old_signature():
    site, cashier = Site(retention_s=10), Stay(1, "till", 0, 30, slide=(3, None), ends=False)
    site.play(cashier)
    assert site.identity(cashier) == 1
    assert not site.signatures()
    assert not site.told("identity.ended")


def test_the_cap_holds_and_drops_those_seen_longest_ago():
    site = Site(max_identities=10)
    for person in range(1, 41):
        site.play(Stay(person, "door", 10 * person))
        assert site.stage.size <= 10
    assert [event.identity for event in site.told("identity.ended")] == list(range(1, 31))
    assert len(site.signatures()) == 10


def test_a_regular_takes_bounded_room():
    site, visits = Site(), [Stay(1, "ab"[number % 2], 10 * number, 2) for number in range(80)]
    site.play(*visits)
    assert {site.identity(visit) for visit in visits} == {1}
    assert len(site.signatures()) == PARTS_PER_PERSON


def test_a_regular_s_folded_signatures_go_on_time():
    site = Site()
    for start in range(0, 2 * 86_400, 1800):
        site.play(Stay(1, "door", start, 2))
        assert min(part["looks_from"] for part in site.parts()) > start - 86_400


def test_a_regular_s_part_is_not_folded_while_a_decision_has_it_in_hand():
    gallery, box = Gallery([]), (0.1, 0.1, 0.2, 0.5)
    # All are on cameras of their own but the first and the last, so the last is the only one that can be folded.
    for n, camera in enumerate(["door", *map(str, range(PARTS_PER_PERSON - 2)), "door"]):
        gallery.add(part := Part(str(gallery.count("part")), camera, f"t{n}", 10 * n, box, 10 * n + 5, box, open=False))
        gallery.give([part], 1)
    gallery.give([body := gallery.cut(part, part.start + 1)], 1)
    gallery.release(part)
    assert (part.identity, body.identity) == (None, 1)
    assert len(gallery.live[1].parts) == PARTS_PER_PERSON


def walked(site, people):
    for person in people:
        start = 60 * person
        site.play(Stay(person, "door", start), Stay(person, "porch", start + 1), Stay(person, "hall", start + 25))
    return {tuple(link["between"]): link for link in site.stage.topology()["links"]}


def test_overlap_and_travel_times_are_learned_and_survive_a_restart():
    site = Site()
    assert walked(site, range(1, 4)) == {}
    links = walked(site, range(4, 12))
    assert links.keys() == {("door", "porch"), ("hall", "porch")}
    assert links["door", "porch"]["overlap"]
    far = links["hall", "porch"]
    assert not far["overlap"]
    assert far["min_travel"] < 15 < far["typical_s"] < 25 < far["max_travel"]
    assert far["trips"] == [0, 11]
    site.restart()
    assert walked(site, []) == links


def test_a_learned_travel_time_lets_a_runner_through_and_what_is_declared_wins():
    site = Site(links=[{"between": ("porch", "door"), "overlap": True, "max_travel": 9}])
    links = walked(site, range(1, 12))
    assert (links["door", "porch"]["declared"], links["door", "porch"]["max_travel"]) == (True, 9)
    runner = [Stay(99, "porch", 1000), Stay(99, "hall", 1005)]
    site.play(*runner)
    assert site.identity(runner[0]) == site.identity(runner[1])


@pytest.mark.parametrize("late_s", [-60, -24, 0, 60])
def test_a_camera_whose_clock_is_wrong_makes_no_uniforms(late_s):
    site = Site()
    walked(site, range(1, 12))
    for person in range(20, 26):
        site.play(*(both := [Stay(person, "door", 200 * person, 8), Stay(person, "hall", 200 * person + 25 + late_s)]))
        site.wait_until(200 * person + 130)
        assert site.identity(both[0]) == site.identity(both[1]) is not None


def test_a_floor_that_two_views_share_is_learned_and_one_that_they_do_not_says_nothing():
    floors, chance = Floors(), np.random.default_rng(0)

    def standing(camera, x, y):
        return Part("", camera, "", 0, (0, 0, 1, 1), 0, (x - 0.05, y - 0.3, x + 0.05, y))

    def opposite(x, y):
        return standing("b", 1 - x / (1 + y / 3), 1.3 - y)

    for x, y, elsewhere in chance.uniform((0.1, 0.4, 0.1), (0.9, 0.9, 0.9), (200, 3)):
        floors.learn([standing("a", x, y)], opposite(x, y))
        floors.learn([standing("a", x, y)], standing("c", elsewhere, chance.uniform(0.4, 0.9)))
    here = [standing("a", 0.3, 0.6)]
    assert floors.odds(here, [opposite(0.3, 0.6)]) > 3
    assert floors.odds(here, [opposite(0.7, 0.6)]) < -3
    assert floors.odds(here, [standing("c", 0.3, 0.6)]) == 0


def test_look_alikes_teach_the_topology_nothing():
    site = Site()
    site.play(Stay(1, "door", 0, 8), Stay(1, "door", 0, 8, left=0.7))
    site.play(*(Stay(1, ("hall", "door")[number % 2], 20 * number) for number in range(1, 16)))
    assert site.stage.topology()["links"] == []


trips = st.tuples(st.sampled_from("abc"), st.sampled_from("abc"), st.floats(-20, 1e5))


@given(st.lists(trips, max_size=30), st.lists(trips, min_size=1, max_size=9))
def test_rates_are_positive_and_the_same_one_by_one_as_together(lessons, questions):
    topology = Topology([Link(between=("a", "b"), min_travel=3, max_travel=20)], [])
    for camera in "abc":
        topology.notice(camera, 0)
    for source, target, gap_s in lessons:
        topology.rate(source, target, gap_s)
        topology.learn(target, 0, (source, gap_s, 1))
    sources, _, gaps_s = zip(*questions, strict=True)
    together = topology.rates(np.array([camera_code(name) for name in sources], np.uint32), "a", np.array(gaps_s))
    assert together.min() > 0
    assert together == pytest.approx([topology.rate(source, "a", gap_s) for source, _, gap_s in questions])


@given(st.integers(0, 1000), st.integers(1, 3000))
def test_a_sketch_keeps_cosines(seed, length):
    a, noise = np.random.default_rng(seed).normal(1, 1, (2, length)).astype(np.float32)
    a, b = a / np.linalg.norm(a), (a + noise) / np.linalg.norm(a + noise)
    assert sketch(a, 256) @ sketch(b, 256) == pytest.approx(a @ b, abs=1e-5 if length <= 256 else 0.3)


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ([{"between": ("a", "a")}], "two different"),
        ([{"between": ("a", "b"), "overlap": True, "min_travel": 3}], "overlap"),
        ([{"between": ("a", "b"), "min_travel": 9, "max_travel": 3}], "longer"),
        ([{"between": ("a", "b")}, {"between": ("b", "a")}], "twice"),
    ],
)
def test_links_that_contradict_themselves_are_refused(links, cause):
    with pytest.raises(ValidationError, match=cause):
        MatchSettings(links=links)
