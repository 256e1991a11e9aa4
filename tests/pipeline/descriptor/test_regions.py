import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import passerby
from passerby.descriptor.matrices import DESCRIPTORS
from passerby.errors import InputError
from support.targets import texture

IMAGE = texture(0, 40, 30)
LAYERS = passerby.feature_layers(IMAGE, 5)
sizes, steps = st.tuples(st.integers(1, 40), st.integers(1, 30)), st.tuples(st.integers(1, 9), st.integers(1, 9))


def test_layers_of_a_ramp():
    ys, xs = np.mgrid[:6, :8]
    layers = passerby.feature_layers(100 + 3 * xs - 4 * ys, 7)
    np.testing.assert_allclose(layers[2, 5], [5, 2, 107, 3, -4, 5, np.arctan(3 / -4)])
    np.testing.assert_allclose(passerby.feature_layers(100 + 3 * xs - 4 * ys, 5), layers[..., [0, 1, 2, 5, 6]])


@pytest.mark.parametrize(("colour", "grey"), [(11, 5), (17, 7)])
def test_colour_layers_are_the_grey_ones_of_each_channel(colour, grey):
    last = passerby.feature_layers(IMAGE, colour)[..., 2 - grey :]
    np.testing.assert_array_equal(last, passerby.feature_layers(IMAGE[..., 2], grey)[..., 2:])


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_boxes_and_grids_describe_their_pixels(name):
    expected = DESCRIPTORS[name](LAYERS[4:14, 6:18].reshape(-1, 5))
    np.testing.assert_allclose(passerby.describe(LAYERS, (6, 4, 18, 14), name), expected)
    np.testing.assert_allclose(passerby.describe(LAYERS, [(0, 0, 5, 5), (6, 4, 18, 14)], name)[1], expected)
    grid = passerby.describe_grid(LAYERS, (12, 10), (3, 4), name)
    assert grid.shape == (6, 10, 5, 5)
    np.testing.assert_allclose(grid[1, 2], expected)


@given(sizes, steps, st.sampled_from(["covariance", "correlation"]))
def test_integral_images_give_the_grid(size, step, name):
    layers = LAYERS.copy()
    layers[:20, :20, 3] = 0.3
    scan = passerby.dense_scan(layers, size, step, name)
    np.testing.assert_allclose(scan, passerby.describe_grid(layers, size, step, name), atol=1e-4)


def test_the_brownian_scan_nears_the_exact_grid():
    exact = passerby.describe_grid(LAYERS, (16, 12), 3)
    errors = [np.abs(passerby.dense_scan(LAYERS, (16, 12), 3, terms=terms) - exact) for terms in (4, 16)]
    assert errors[0].mean() < 0.02
    assert errors[1].max() < 0.01
    np.testing.assert_array_equal(passerby.dense_scan(LAYERS, (16, 12), 3, "brownian"), exact)


def test_the_brownian_scan_gives_a_patch_one_descriptor_wherever_it_lies():
    scan = passerby.dense_scan(passerby.feature_layers(np.tile(IMAGE[:10, :10], (4, 4, 1)), 5), 10)
    np.testing.assert_allclose(scan[3, 4], scan[23, 14], atol=1e-9)


def test_the_brownian_scan_gives_zeros_where_a_layer_is_flat():
    layers = LAYERS.copy()
    layers[10:, 10:, 2] = 77
    assert not passerby.dense_scan(layers, 8, 2)[5:, 5:, 2].any()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: passerby.describe(LAYERS, (30, 0, 41, 10)), "off the picture"),
        (lambda: passerby.describe(LAYERS, (-1, 0, 5, 10)), "off the picture"),
        (lambda: passerby.describe(LAYERS, (5, 5, 5, 10)), "empty"),
        (lambda: passerby.describe(LAYERS, (0, 0, np.nan, 10)), "NaN"),
        (lambda: passerby.describe(LAYERS, descriptor="sift"), "sift"),
        (lambda: passerby.describe_grid(LAYERS, 31), "does not fit"),
        (lambda: passerby.dense_scan(LAYERS, 8, 0), "step"),
        (lambda: passerby.dense_scan(LAYERS * np.nan, 8), "NaN"),
        (lambda: passerby.feature_layers(IMAGE[..., 0], 11), "BGR"),
        (lambda: passerby.feature_layers(IMAGE, 6), "5, 7, 11 or 17"),
        (lambda: passerby.feature_layers(IMAGE[:0]), "empty"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
