import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyriemann.geometry import distance, mean, tangentspace

import passerby
from passerby.descriptor.updates import running_mean, std_dev_update
from passerby.errors import InputError

DISTANCES = [
    passerby.euclidean_distance,
    passerby.l1_distance,
    passerby.tangent_l1_distance,
    passerby.geodesic_distance,
]
MEANS = {
    passerby.euclidean_mean: mean.mean_euclid,
    passerby.log_euclidean_mean: mean.mean_logeuclid,
    passerby.riemannian_mean: mean.mean_riemann,
}
seeds, sides = st.integers(0, 10**6), st.sampled_from([1, 2, 5, 11, 30])


def matrices(seed, count, side, rank=None):
    factors = np.random.default_rng(seed).normal(size=(count, side, rank or 2 * side + 2))
    return factors @ factors.mT


@given(seeds, sides)
def test_distances_agree_with_pyriemann(seed, side):
    a, b, base = matrices(seed, 3, side)
    assert passerby.geodesic_distance(a, b) == pytest.approx(distance.distance_riemann(a, b))
    assert passerby.euclidean_distance(a, b) == pytest.approx(distance.distance_euclid(a, b))
    assert passerby.l1_distance(a, b) == pytest.approx(np.abs(a - b).sum())
    for at, given_ in ((base, base), (np.eye(side), None)):
        vectors = tangentspace.tangent_space(np.stack([a, b]), at)
        np.testing.assert_allclose(passerby.tangent_vector([a, b], given_), vectors, atol=1e-8)
        assert passerby.tangent_l1_distance(a, b, given_) == pytest.approx(np.abs(vectors[0] - vectors[1]).sum())


@pytest.mark.parametrize(("ours", "theirs"), MEANS.items())
def test_weighted_means_agree_with_pyriemann(ours, theirs):
    stacks, weights = matrices(0, 12, 5).reshape(2, 6, 5, 5), np.arange(1.0, 7)
    for found, stack in zip(ours(stacks, weights), stacks, strict=True):
        np.testing.assert_allclose(found, theirs(stack, sample_weight=weights), atol=1e-6)
    np.testing.assert_allclose(ours(stacks[0]), theirs(stacks[0]), atol=1e-6)


@given(seeds, st.sampled_from(DISTANCES), st.sampled_from([None, 2]))
def test_metric_laws_hold_even_for_singular_matrices(seed, measure, rank):
    stack = matrices(seed, 3, 5, rank)
    table = measure(stack[:, None], stack)
    np.testing.assert_allclose(table, table.T, atol=1e-3)
    np.testing.assert_allclose(table.diagonal(), 0, atol=1e-3)
    assert 0 < table[0, 2] <= table[0, 1] + table[1, 2] + 1e-9


@given(seeds)
def test_the_geodesic_ignores_the_units_of_layers(seed):
    a, b = matrices(seed, 2, 5)
    units = np.outer(*[10.0 ** np.array([-2, -1, 0, 1, 2])] * 2)
    assert passerby.geodesic_distance(a * units, b * units) == pytest.approx(passerby.geodesic_distance(a, b))


def test_singular_matrices_have_their_eigenvalues_raised_to_the_floor():
    assert passerby.geodesic_distance(np.diag([1.0, 0]), np.eye(2)) == pytest.approx(np.log(1e10))
    assert passerby.geodesic_distance(np.zeros((2, 2)), np.zeros((2, 2))) == pytest.approx(0, abs=1e-12)
    for average in MEANS:
        assert np.isfinite(average(matrices(0, 4, 5, rank=2))).all()


def test_the_riemannian_mean_of_far_matrices_is_their_midpoint():
    a, b = matrices(3, 2, 5, rank=3) + 1e-5 * np.eye(5)
    halves = passerby.geodesic_distance(passerby.riemannian_mean([a, b]), [a, b])
    np.testing.assert_allclose(halves, passerby.geodesic_distance(a, b) / 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: passerby.geodesic_distance(np.eye(2), np.eye(3)), "cannot be compared"),
        (lambda: passerby.l1_distance(np.ones((2, 3, 3)), np.ones((4, 3, 3))), "cannot be compared"),
        (lambda: passerby.geodesic_distance(np.eye(2), -np.eye(2)), "negative eigenvalue"),
        (lambda: passerby.geodesic_distance([[1, 0], [0.5, 1]], np.eye(2)), "symmetric"),
        (lambda: passerby.euclidean_distance(np.eye(2) * np.nan, np.eye(2)), "NaN"),
        (lambda: passerby.riemannian_mean(np.ones((0, 2, 2))), "at least one"),
        (lambda: passerby.riemannian_mean([np.eye(2)] * 2, [1, -1]), "negative"),
        (lambda: passerby.euclidean_mean([np.eye(2)] * 2, [1, 2, 3]), "do not fit"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@given(seeds, st.sampled_from([0.5, 2.0]))
def test_the_std_dev_update_moves_towards_the_detections(seed, factor):
    reference = np.random.default_rng(seed).normal(size=(200, 3))
    wanted = factor * reference.std(axis=0)
    updated = std_dev_update(reference, np.stack([0.9 * wanted, 1.1 * wanted]))
    assert (np.abs(updated.std(axis=0) - wanted) < 0.5 * np.abs(reference.std(axis=0) - wanted)).all()


def test_a_rate_of_zero_freezes_a_block():
    np.testing.assert_allclose(running_mean(np.zeros((2, 3)), np.ones((2, 3)), [[0], [0.25]])[:, 0], [0, 0.25])
