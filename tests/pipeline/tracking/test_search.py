import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.pictures import from_bgr
from passerby.tracking import search
from passerby.tracking.appearance import Appearance
from support.targets import texture

BOX = (100.0, 40.0, 148.0, 136.0)
PICTURE = texture(3, 320, 180, grain=12)


@given(st.integers(0, 99), st.integers(1, 9), st.integers(1, 9), st.integers(0, 3), st.integers(0, 3))
def test_the_cost_map_is_the_literal_weighted_distance(seed, rows, columns, down, across):
    random = np.random.default_rng(seed)
    window = random.random((rows + down, columns + across, search.DEPTH), np.float32)
    model, weights = (
        random.random((rows, columns, search.DEPTH), np.float32),
        random.random((rows, columns), np.float32),
    )
    expected = [
        [
            np.average(((window[y : y + rows, x : x + columns] - model) ** 2).sum(2), weights=weights)
            for x in range(across + 1)
        ]
        for y in range(down + 1)
    ]
    np.testing.assert_allclose(search.cost_map(window, model, weights), expected, rtol=1e-4)


@given(st.tuples(*[st.floats(-1e4, 1e4)] * 2, *[st.floats(0.01, 1e4)] * 2))
def test_any_box_samples_only_the_picture(place):
    yuv = from_bgr(np.full((30, 40, 3), (200, 90, 40), np.uint8))
    x, y, width, height = place
    layers = search.sample_layers(yuv, (x, y, x + width, y + height), 5, 3)
    assert (layers == (yuv[0, 0], yuv[30, 0], yuv[-1, -1], 0)).all()


def test_terms_are_looked_up_layer_by_layer():
    layers = np.random.default_rng(0).integers(0, 256, (3, 5, search.LAYERS), np.uint8)
    expected = search.TABLES[np.arange(search.LAYERS), layers].reshape(3, 5, -1)
    np.testing.assert_array_equal(search.terms_of(layers, search.TABLES), expected)


@given(st.integers(-12, 12), st.integers(-6, 6))
def test_a_shift_is_found_to_a_fraction_of_a_cell(dx, dy):
    found = Appearance(from_bgr(PICTURE), BOX).search(from_bgr(np.roll(PICTURE, (dy, dx), (0, 1))), BOX, (20.0, 12.0))
    np.testing.assert_allclose(found.box, np.add(BOX, (dx, dy, dx, dy)), atol=1.7)
    assert found.confidence > 0.5


def test_a_featureless_picture_gives_no_confidence():
    flat = from_bgr(np.full_like(PICTURE, 90))
    assert Appearance(from_bgr(PICTURE), BOX).search(flat, BOX, (9.0, 9.0)).confidence < 0.01


def test_what_lies_behind_another_track_is_left_out():
    look, covered = Appearance(from_bgr(PICTURE), BOX), PICTURE.copy()
    covered[95:] = texture(4, 320, 85)
    found = look.search(from_bgr(covered), BOX, (9.0, 9.0), np.array([[0.0, 95, 320, 180]]))
    np.testing.assert_allclose(found.box, BOX, atol=1)
    assert 0.5 < found.visible < 0.7
    assert look.search(from_bgr(covered), BOX, (9.0, 9.0), np.array([[0.0, 0, 320, 180]])).confidence == 0


def test_what_lies_behind_another_track_is_not_learnt():
    covered = PICTURE.copy()
    covered[95:] = 255, 0, 0
    careful, careless = Appearance(from_bgr(PICTURE), BOX), Appearance(from_bgr(PICTURE), BOX)
    careful.learn(from_bgr(covered), BOX, np.array([[-99.0, 88, 420, 180]]))
    careless.learn(from_bgr(covered), BOX)
    kept, spoilt = (look.search(from_bgr(PICTURE), BOX, (9.0, 9.0)).confidence for look in (careful, careless))
    assert kept == pytest.approx(1, abs=0.01)
    assert spoilt < 0.9
