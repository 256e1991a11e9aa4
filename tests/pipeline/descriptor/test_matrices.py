import json
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import passerby
from passerby.descriptor.cosine import byte_table, cosine_terms, position_terms
from passerby.descriptor.kernels.exact import MOST_PIXELS_BY_PAIRS
from passerby.descriptor.matrices import DESCRIPTORS
from passerby.errors import InputError

shapes = st.tuples(st.integers(1, 40), st.integers(1, 18))
with_ties = arrays(np.int16, shapes, elements=st.integers(-4, 4))


def literal(samples):
    """Equations 5 to 9 of the paper."""
    gaps = np.abs(samples.T[:, :, None].astype(float) - samples.T[:, None, :])
    centred = gaps - gaps.mean(1, keepdims=True) - gaps.mean(2, keepdims=True) + gaps.mean((1, 2), keepdims=True)
    return standardised(np.einsum("ikl,jkl->ij", centred, centred))


def standardised(squares):
    scales = np.sqrt(np.outer(squares.diagonal(), squares.diagonal()))
    return np.divide(squares, scales, out=np.zeros_like(squares), where=scales > 1e-20)


def dependent(pixels, layers=5, seed=0):
    return np.sin(np.random.default_rng(seed).normal(size=(pixels, layers)).cumsum(axis=1))


@given(with_ties)
def test_exact_is_the_literal_formula(samples):
    np.testing.assert_allclose(passerby.brownian(samples), literal(samples), atol=1e-10)


@pytest.mark.parametrize("pixels", [256, 301, MOST_PIXELS_BY_PAIRS + 1])
def test_both_exact_algorithms_handle_ties_outliers_and_constant_layers(pixels):
    samples = dependent(pixels)
    samples[:, 1], samples[:, 2], samples[7, 3] = samples[:, 1].round(), 0.1, 1e6
    np.testing.assert_allclose(passerby.brownian(samples), literal(samples), atol=1e-9)


def test_exact_agrees_with_dcor():
    samples = dependent(64)
    samples[:, 2] = 3
    # Importing dcor compiles for many seconds unless numba is off.
    script = (
        "import dcor, json, numpy, sys; x = numpy.array(json.load(sys.stdin)).T;"
        "print(json.dumps([[float(dcor.distance_correlation_sqr(a, b, method='naive')) for a in x] for b in x]))"
    )
    script = "import numba; numba.guvectorize = lambda *a, **k: lambda f: f;" + script
    given_, environment = json.dumps(samples.tolist()), os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", script], input=given_, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(passerby.brownian(samples), json.loads(done.stdout), atol=1e-9)


@given(with_ties, st.integers(1, 9))
def test_fast_is_the_truncated_expansion(samples, terms):
    units = (samples - samples.min(0)) / np.maximum(np.ptp(samples, axis=0), 1)
    psi = cosine_terms(units, terms).astype(float)
    psi -= psi.mean(axis=0)
    expected = standardised(np.square(np.einsum("pik,pjl->ijkl", psi, psi)).sum(axis=(2, 3)))
    np.testing.assert_allclose(passerby.brownian(samples, "fast", terms), expected, atol=2e-3)


def test_fast_nears_exact_as_terms_are_added():
    samples = dependent(1000)
    errors = [np.abs(passerby.brownian(samples, "fast", terms) - literal(samples)).max() for terms in (2, 4, 16)]
    assert errors[0] > errors[1] > errors[2]
    assert errors[1] < 0.02
    assert errors[2] < 1e-3


def test_the_tables_are_the_terms():
    np.testing.assert_allclose(byte_table(2, 100, 200)[[0, 150, 255], 0], [2 / np.pi, 0, -2 / np.pi], atol=1e-6)
    np.testing.assert_allclose(position_terms(12, 4).sum(axis=0), 0, atol=1e-6)


def test_a_hundred_thousand_pixels_need_linear_memory():
    small = dependent(250, layers=3)
    large = np.tile(small, (400, 1))  # the same distribution, so the same answer
    passerby.brownian(small)
    tracemalloc.start()
    found = passerby.brownian(large)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(found, literal(small), atol=1e-9)
    np.testing.assert_allclose(passerby.brownian(large, "fast"), passerby.brownian(small, "fast"), atol=1e-5)
    assert peak < 10 * large.nbytes


@pytest.mark.parametrize("method", ["exact", "fast"])
@pytest.mark.parametrize(("scale", "offset"), [(1e307, 0), (1e-200, 0), (-1, 1e9)])
def test_units_do_not_matter(method, scale, offset):
    samples = dependent(100)
    expected = passerby.brownian(samples, method)
    np.testing.assert_allclose(passerby.brownian(samples * scale + offset, method), expected, atol=1e-4)


def test_brownian_sees_what_pearson_misses():
    x = np.linspace(-1, 1, 201)
    samples = np.stack([x, x * x], axis=1)
    assert abs(passerby.correlation(samples)[0, 1]) < 1e-12
    assert passerby.brownian(samples)[0, 1] > 0.2


def test_covariance_and_correlation_are_numpys():
    samples = dependent(50)
    np.testing.assert_allclose(passerby.covariance(samples), np.cov(samples.T))
    np.testing.assert_allclose(passerby.correlation(samples), np.corrcoef(samples.T))


@pytest.mark.parametrize("describe", DESCRIPTORS.values(), ids=DESCRIPTORS)
class TestEveryDescriptor:
    def test_takes_any_type_and_layout(self, describe):
        samples = np.random.default_rng(0).integers(0, 100, (70, 4))
        frozen = samples.astype(float)
        frozen.flags.writeable = False
        forms = [samples.astype(kind) for kind in ("u1", "i1", "u8", "f2", "f4", ">f8", np.longdouble)]
        forms += [samples.tolist(), np.asfortranarray(samples), samples[::-1], samples.repeat(2, 1)[:, ::2], frozen]
        for form in forms:
            np.testing.assert_allclose(describe(form), describe(samples), atol=1e-5)
        np.testing.assert_allclose(describe(samples > 50), describe((samples > 50) * 1.0), atol=1e-5)

    def test_broadcasts_over_leading_axes(self, describe):
        batch = dependent(6 * 5000, layers=3).reshape(2, 3, 5000, 3)
        np.testing.assert_allclose(describe(batch)[1, 2], describe(batch[1, 2]))
        assert describe(batch[:0]).shape == (0, 3, 3, 3)

    def test_gives_zeros_for_a_constant_layer(self, describe):
        samples = dependent(37)
        samples[:, 3] = 0.1
        assert not describe(samples)[3].any()
        assert not describe(samples[:1]).any()

    @pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
    @pytest.mark.parametrize("place", [(0, 0, 0), (1, 20, 2), (1, 39, 4)])
    def test_names_the_value_that_is_not_finite(self, describe, value, place):
        samples = np.ones((2, 40, 5))
        samples[place] = value
        with pytest.raises(InputError, match=rf"(NaN|infinity) at \({place[0]}, {place[1]}, {place[2]}\)"):
            describe(samples)

    @pytest.mark.parametrize(
        ("samples", "cause"),
        [
            (np.ones((0, 3)), "empty"),
            (np.ones(5), "shaped"),
            (np.ones((4, 2), complex), "real"),
            ([[1], [1, 2]], "rect"),
        ],
    )
    def test_refuses_what_is_no_region(self, describe, samples, cause):
        with pytest.raises(InputError, match=cause):
            describe(samples)


@pytest.mark.parametrize(("options", "cause"), [({"method": "quick"}, "quick"), ({"terms": 0}, "terms")])
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        passerby.brownian(np.ones((4, 2)), **options)


def test_importing_the_package_loads_no_numba():
    script = "import passerby, sys; assert 'brownian' in dir(passerby); assert 'numba' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    assert all(callable(getattr(passerby, name)) for name in passerby.__all__)
