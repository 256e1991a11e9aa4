import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.tracking.feet import Feet
from passerby.tracking.heights import Heights

SIZE = (640, 480)


def true_height(x, y):
    return 20 + 0.3 * y + 0.02 * x


def standing(x, y, stature=1.0):
    height = stature * true_height(x, y)
    return x - height / 5.2, y - height, x + height / 5.2, y


def learnt(seed=0, seated=0.0):
    """From 200 people, of whom the share `seated` are much shorter."""
    heights, chance = Heights(SIZE), np.random.default_rng(seed)
    for x, y in chance.uniform((50, 150), (600, 470), (200, 2)).tolist():
        heights.learn(standing(x, y, 0.6 if chance.random() < seated else chance.normal(1, 0.05)))
    return heights


def feet_of(boxes, heights, covered=False):
    feet, found = Feet(), []
    for box in boxes:
        feet.place(box, heights, covered)
        found.append(box[3] + feet.below)
    return found


def cut_at(y, box):
    return *box[:3], min(box[3], y)


def test_no_height_is_known_from_one_place_however_long_someone_stands_there():
    heights = Heights(SIZE)
    for _ in range(100):
        heights.learn(standing(300, 300))
    assert heights.at(300, 300) is None


@given(st.integers(0, 99), st.floats(50, 600), st.floats(150, 470))
def test_heights_are_learnt_though_one_person_in_ten_sits(seed, x, y):
    assert learnt(seed, seated=0.1).at(x, y) == pytest.approx(true_height(x, y), rel=0.07)


def test_feet_stay_on_the_floor_behind_a_counter():
    boxes = [cut_at(290 if 200 < x < 400 else 480, standing(x, 340)) for x in range(100, 500, 10)]
    assert feet_of(boxes, learnt()) == pytest.approx([340] * len(boxes), abs=20)


def test_someone_who_is_first_seen_behind_a_counter_is_placed_behind_it():
    assert feet_of([cut_at(290, standing(300, 340))], learnt())[0] > 315


def test_a_child_stands_where_their_box_ends():
    assert feet_of([standing(x, 340, stature=0.6) for x in range(100, 200, 10)], learnt()) == pytest.approx([340] * 10)


def test_sitting_down_does_not_move_the_feet():
    left, top, right, bottom = standing(300, 340)
    assert feet_of([(left, top + drop, right, bottom) for drop in range(0, 50, 5)], learnt()) == [340] * 10


def test_the_feet_of_someone_who_walks_away_follow_them():
    way = list(range(450, 160, -10))
    assert feet_of([standing(300, y) for y in way], learnt()) == way


def test_feet_behind_another_person_stay_before_any_height_is_known():
    box = standing(300, 340)
    assert feet_of([box, cut_at(300, box)], Heights(SIZE), covered=True) == [340, 340]
