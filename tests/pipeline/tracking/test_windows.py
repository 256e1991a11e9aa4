import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.pictures import from_bgr
from passerby.tracking import windows
from passerby.tracking.detection import boxes_of, detect
from passerby.tracking.sweep import tiles
from passerby.tracking.windows import CELL, INPUT_SIZES, Wanted
from support.walkers import Scene, ShadeDetector, Walker

SIZE = (640, 360)
even_sides = st.integers(1, 1000).map(lambda half: 2 * half)


def person_at(x, y, height, seen_px=60):
    return Wanted((x - 0.35 * height, y - 0.65 * height, x + 0.35 * height, y + 0.65 * height), seen_px / height, x)


people = st.builds(person_at, st.floats(0, 640), st.floats(0, 360), st.floats(12, 900), st.sampled_from([60, 96]))


@given(st.lists(people, max_size=20))
def test_everyone_who_is_wanted_is_shown_whole_and_large_enough(wanted):
    shown = windows.cover(wanted, SIZE)
    for region, scale, _ in wanted:
        # Corners are even, which may cost two pixels at each side.
        inner = np.clip(region, 0, SIZE * 2) + np.array([2, 2, -2, -2])
        holding = [each for each in shown if ((inner - each.region) * (1, 1, -1, -1) >= 0).all()]
        assert max(each.filled[1] / (each.region[3] - each.region[1] - 2) for each in holding) > 0.97 * scale


@given(st.lists(people, max_size=20))
def test_windows_have_the_sizes_that_networks_are_compiled_for(wanted):
    for window in windows.cover(wanted, SIZE):
        assert windows.paint(np.zeros((540, 640), np.uint8), window).shape[1::-1] in INPUT_SIZES


def test_neighbours_share_a_window_and_people_far_apart_do_not():
    assert len(windows.cover([person_at(100, 100, 40), person_at(115, 102, 40)], SIZE)) == 1
    assert len(windows.cover([person_at(100, 100, 40), person_at(500, 100, 40)], SIZE)) == 2


def test_near_people_bring_the_whole_picture_with_them():
    [window] = windows.cover([person_at(300, 200, 260)], SIZE)
    assert window.region == (0, 0, *SIZE)


@given(st.floats(100, 500))
def test_a_person_is_shown_nearer_the_middle_of_a_cell_than_its_edge(x):
    [window] = windows.cover([person_at(x, 100, 60)], SIZE)
    column = (x - window.region[0]) * window.filled[0] / (window.region[2] - window.region[0])
    assert abs(column % CELL - CELL / 2) < CELL / 4


def test_near_and_far_people_come_back_once_each_where_they_stand():
    walkers = Walker([(0, 0.2)], 0, 0.9, 0.7), Walker([(0, 0.6)], 1, 0.3, 0.12)
    true = np.array([walker.box(0) for walker in walkers]) * (SIZE * 2)
    wanted = [person_at((x0 + x1) / 2, (y0 + y1) / 2, y1 - y0) for x0, y0, x1, y1 in true]
    shown = [windows.whole(SIZE, (416, 416)), *windows.cover(wanted, SIZE)]
    found = boxes_of(detect(ShadeDetector(), from_bgr(Scene(*walkers, size=SIZE).picture(0)), shown))
    np.testing.assert_allclose(found[np.argsort(found[:, 0])], true, atol=5)


def test_a_person_whom_a_window_cuts_is_marked_as_cut():
    yuv = from_bgr(Scene(Walker([(0, 0.5)]), size=SIZE).picture(0))
    [found] = detect(ShadeDetector(), yuv, [windows.Window((260, 100, 380, 270), (64, 96), (64, 96))])
    assert found.cut


@given(even_sides, even_sides)
def test_the_sweep_covers_any_picture(width, height):
    covered = np.zeros((height // 2, width // 2), bool)
    for (left, top, right, bottom), *_ in tiles((width, height)):
        covered[top // 2 : bottom // 2, left // 2 : right // 2] = True
    assert covered.all()


@pytest.mark.parametrize("size", [(1280, 720), (640, 480), (704, 576)])
@given(st.floats(0, 1), st.floats(0, 1))
def test_some_tile_shows_the_whole_of_a_small_person(size, across, down):
    width, height = size[1] / 24, size[1] / 9
    left, top = across * (size[0] - width), down * (size[1] - height)
    box = np.array([left, top, left + width, top + height])
    assert any(((box - tile.region) * (1, 1, -1, -1) >= 0).all() for tile in tiles(size))
