import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from passerby import polygons
from passerby.messages import Sighting, TrackEnded
from passerby.pictures import planes_of
from passerby.settings.places import Places
from passerby.zones import Mask, PlaceWatcher, ignored

GATE = Places(lines={"gate": [(0.3, 0.5), (0.7, 0.5)]})
TILL = Places(zones={"till": [(0.4, 0.4), (0.8, 0.4), (0.8, 1), (0.4, 1)]})
inside_picture = st.floats(0.01, 0.99)


def box_on(x, y):
    return x - 0.04, y - 0.25, x + 0.04, y


def walk(places, feet, hidden=(), end="interrupted"):
    watcher = PlaceWatcher(places)
    passages = []
    for time, foot in enumerate(feet):
        passages += watcher.update("door", time, [Sighting("a", box_on(*foot), 1, time in hidden)])
    return passages + watcher.end(TrackEnded("door", len(feet) - 1, "a", box_on(*feet[-1]), end))


def directions(*arguments, **options):
    return [passage.direction for passage in walk(GATE, *arguments, **options)]


def test_downwards_is_in_and_upwards_is_out():
    assert directions([(0.5, 0.3), (0.5, 0.7), (0.5, 0.3)]) == ["in", "out"]


def test_passing_beyond_a_lines_end_is_no_crossing():
    assert directions([(0.8, 0.3), (0.8, 0.7), (0.5, 0.7)]) == []


def test_rounding_the_end_and_then_swaying_on_the_line_is_no_crossing():
    assert directions([(0.8, 0.3), (0.8, 0.505), (0.6, 0.505), (0.6, 0.495), (0.6, 0.505), (0.6, 0.7)]) == []


def test_swaying_on_a_line_counts_once_and_only_when_the_person_goes_on():
    sway = [(0.5, 0.5 + 0.015 * math.sin(step)) for step in range(200)]
    assert directions([(0.5, 0.3), *sway, (0.5, 0.7)]) == ["in"]
    assert directions([(0.5, 0.3), *sway, (0.5, 0.3)]) == []


def test_a_body_over_the_line_is_no_crossing_while_the_feet_stay():
    assert directions([(0.5, 0.9), (0.5, 0.55), (0.5, 0.9)]) == []


def test_a_coasting_box_crosses_nothing_but_a_hidden_crossing_counts():
    assert directions([(0.5, 0.3), (0.5, 0.7), (0.5, 0.3)], hidden={1}) == []
    assert directions([(0.5, 0.3), (0.5, 0.5), (0.5, 0.7)], hidden={1}) == ["in"]


def test_vanishing_just_past_a_line_counts_unless_the_camera_failed():
    assert directions([(0.5, 0.3), (0.5, 0.505)], end="left") == ["in"]
    assert directions([(0.5, 0.3), (0.5, 0.505)], end="camera_lost") == []


@given(st.lists(st.tuples(inside_picture, inside_picture), min_size=1, max_size=40))
def test_crossings_of_a_wall_to_wall_line_alternate_and_add_up_to_the_displacement(feet):
    passages = walk(Places(lines={"wall": [(0, 0.5), (1, 0.5)]}), feet, end="left")
    steps = [1 if passage.direction == "in" else -1 for passage in passages]
    assert sum(steps) == (feet[-1][1] > 0.5) - (feet[0][1] > 0.5)
    assert steps[1:] == [-step for step in steps[:-1]]


@given(st.lists(st.tuples(inside_picture, inside_picture), min_size=1, max_size=40))
def test_every_entry_into_a_zone_is_followed_by_one_exit(feet):
    passages = walk(TILL, feet)
    assert [passage.kind for passage in passages] == ["zone.entered", "zone.left"] * (len(passages) // 2)
    assert passages or not any(polygons.contains(TILL.zones["till"], foot) for foot in feet)


@given(st.lists(st.tuples(st.floats(0.01, 0.39), inside_picture), min_size=1, max_size=40))
def test_a_walk_beside_a_zone_never_enters_it(feet):
    assert walk(TILL, feet) == []


def test_one_step_right_through_a_narrow_zone_is_a_stay():
    strip = Places(zones={"strip": [(0.5, 0.2), (0.51, 0.2), (0.51, 0.9), (0.5, 0.9)]})
    assert [passage.kind for passage in walk(strip, [(0.45, 0.6), (0.65, 0.6)])] == ["zone.entered", "zone.left"]
    assert walk(strip, [(0.45, 0.95), (0.65, 0.95)]) == []


def test_a_crossing_counts_though_the_places_are_replaced_in_mid_step():
    watcher = PlaceWatcher(GATE)
    watcher.update("door", 0, [Sighting("a", box_on(0.5, 0.45), 1, False)])
    watcher.update("door", 1, [Sighting("a", box_on(0.5, 0.505), 1, False)])
    watcher.places = Places(lines=GATE.lines | {"other": ((0, 0), (1, 0.1))})
    [passage] = watcher.update("door", 2, [Sighting("a", box_on(0.5, 0.6), 1, False)])
    assert (passage.place, passage.direction) == ("gate", "in")


def test_a_stay_goes_on_when_the_places_are_replaced_and_ends_when_its_zone_goes():
    watcher, standing = PlaceWatcher(TILL), [Sighting("a", box_on(0.6, 0.6), 1, False)]
    watcher.update("door", 0, standing)
    watcher.places = Places(zones=TILL.zones, lines=GATE.lines)
    assert watcher.update("door", 1, standing) == []
    watcher.places = Places()
    assert [passage.kind for passage in watcher.update("door", 2, standing)] == ["zone.left"]


@pytest.mark.parametrize(
    ("first", "step", "emerged", "expected"),
    [(0.55, 0.02, True, ["in"]), (0.55, 0.02, False, []), (0.55, 0, True, []), (0.8, 0.02, True, [])],
    ids=["from behind someone", "from a door", "standing", "far beyond"],
)
def test_someone_who_is_first_seen_just_past_a_line_is_traced_back_over_it(first, step, emerged, expected):
    watcher = PlaceWatcher(GATE)
    watcher.begin(0, "a", box_on(0.5, first), emerged)
    targets = {at / 10: [Sighting("a", box_on(0.5, first + at * step), 1, False)] for at in range(1, 9)}
    assert [each.direction for time, seen in targets.items() for each in watcher.update("door", time, seen)] == expected


def test_swaying_on_a_zones_edge_is_one_stay():
    sway = [(0.4 + 0.02 * math.cos(step), 0.6) for step in range(200)]
    passages = walk(TILL, [(0.2, 0.6), *sway, (0.2, 0.6), (0.1, 0.6)])
    assert [(passage.kind, passage.time) for passage in passages] == [("zone.entered", 1), ("zone.left", 201)]


def test_a_zone_drawn_to_the_edge_holds_someone_whose_feet_are_cut_off():
    assert [passage.time for passage in walk(TILL, [(0.6, 1.2), (0.6, 1.3)])] == [0, 1]


def test_a_box_is_ignored_by_its_centre():
    places = Places(ignore=[[(0, 0), (0.3, 0), (0.3, 0.5), (0, 0.5)]])
    assert ignored(places, np.array([[0.1, 0.1, 0.2, 0.6], [0.25, 0.1, 0.5, 0.4]])).tolist() == [True, False]
    assert ignored(places, np.empty((0, 4))).shape == (0,)


def test_overlapping_masks_blank_every_pixel_inside_at_any_size_and_leave_the_input_alone():
    areas = [[(0.1, 0.13), (0.57, 0.2), (0.3, 0.91)], [(0.2, 0.3), (0.6, 0.3), (0.6, 1), (0.2, 1)]]
    mask = Mask(areas)
    for width, height in (64, 36), (128, 72), (70, 58):
        picture = np.full((height * 3 // 2, width), 200, np.uint8)
        for plane, black in zip(planes_of(mask.apply(picture)), (16, 128, 128), strict=True):
            rows, columns = plane.shape
            for y, x in np.argwhere(plane != black):
                assert not any(polygons.contains(area, ((x + 0.5) / columns, (y + 0.5) / rows)) for area in areas)
            assert (plane[:, columns * 3 // 4 :] == 200).all()
        assert (picture == 200).all()


@pytest.mark.parametrize(
    ("places", "cause"),
    [
        ({"masks": [[(0, 0), (640, 0), (640, 360)]]}, "not pixels"),
        ({"masks": [[(0, 0), (1, 0), (0, 1), (1, 1)]]}, "crosses itself"),
        ({"zones": {"a": [(0, 0), (1, 1)]}}, "at least three"),
        ({"zones": {"a": [(0, 0), (0.5, 0.5), (1, 1)]}}, "encloses nothing"),
        ({"ignore": [[(0, 0), (math.nan, 0), (1, 1)]]}, "off the picture"),
        ({"lines": {"a": [(0, 0), (0, 0)]}}, "two different ends"),
        ({"lines": {"a\nb": [(0, 0), (1, 0)]}}, "one line"),
    ],
)
def test_an_unusable_shape_is_refused_with_the_cause(places, cause):
    with pytest.raises(ValidationError, match=cause):
        Places(**places)
