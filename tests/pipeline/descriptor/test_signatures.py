import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import logm
from sklearn.base import clone

import passerby
from passerby.descriptor.distances import upper_triangle
from passerby.descriptor.kernels import stripes
from passerby.descriptor.mrcg import mrcg_distances, mrcg_grid, mrcg_mean
from passerby.descriptor.transformer import BrownianFeatures
from passerby.errors import InputError
from support.targets import person_crop, texture


@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (900, 400)])
@pytest.mark.parametrize("level", [0, 255, None])
def test_any_crop_gives_a_unit_vector(shape, level):
    crop = texture(0, *shape[::-1]) if level is None else np.full((*shape, 3), level, np.uint8)
    signature = passerby.brownian_signature(crop)
    assert signature.dtype == np.float32
    assert np.linalg.norm(signature) == pytest.approx(1, abs=1e-5)


def test_a_person_is_nearest_to_themselves_turned_round_and_in_other_light():
    gallery = np.stack([passerby.brownian_signature(person_crop(person, 0)) for person in range(12)])
    warmer = [(person_crop(person, 1)[:, ::-1] * (0.6, 0.7, 0.8)).astype(np.uint8) for person in range(12)]
    assert [np.argmax(gallery @ passerby.brownian_signature(crop)) for crop in warmer] == list(range(12))


def test_the_quick_matrix_logarithm_is_close_to_the_true_one():
    terms = np.random.default_rng(0).normal(size=(stripes.STRIPES, 20, 15)) * np.linspace(0.5, 0.02, 15)
    terms[..., 0] = 0.3
    moments = terms.mT @ terms / 20
    expected = upper_triangle(np.stack([logm(m + 0.015 * np.eye(15)) - logm(m + 20 * np.eye(15)) for m in moments]))
    found = stripes.matrix_logs(moments.astype(np.float32))
    np.testing.assert_allclose(found, expected + 5.9 * upper_triangle(np.eye(15)), atol=0.01)


@pytest.mark.parametrize("describe", [passerby.brownian_signature, mrcg_grid])
@pytest.mark.parametrize("crop", [np.zeros((0, 4, 3), np.uint8), np.zeros((9, 4), np.uint8), np.zeros((9, 4, 3)), None])
def test_what_is_no_crop_is_refused(describe, crop):
    with pytest.raises(InputError, match="8-bit BGR"):
        describe(crop)


@pytest.mark.parametrize("descriptor", ["covariance", "brownian"])
def test_mrcg_finds_each_person_by_each_metric(descriptor):
    grids = [[mrcg_grid(person_crop(person, shot), descriptor) for shot in range(3)] for person in range(4)]
    assert grids[0][0].shape == (161, 11, 11)
    gallery, probes = [mrcg_mean(own[:2]) for own in grids], [own[2] for own in grids]
    for metric in ("l1", "tangent-l1", "geodesic"):
        assert mrcg_distances(probes, gallery, metric).argmin(axis=1).tolist() == [0, 1, 2, 3]
    cells = passerby.geodesic_distance(probes[0], gallery[1])
    assert mrcg_distances(probes, gallery)[0, 1] == pytest.approx(1 / (1 / cells).mean(), rel=1e-5)


def test_the_transformer_keeps_euclidean_distances_and_clones():
    images = [texture(0, 20, 20), texture(1, 30, 24)]
    rows = clone(BrownianFeatures(layers=7)).fit_transform(images)
    matrices = [passerby.describe(passerby.feature_layers(image, 7)) for image in images]
    assert np.linalg.norm(rows[0] - rows[1]) == pytest.approx(passerby.euclidean_distance(*matrices))
    assert BrownianFeatures(layers=None, cell=10).transform(images[:1]).shape == (1, 4 * 6)
    with pytest.raises(InputError, match="sizes"):
        BrownianFeatures(cell=10).transform(images)


def test_the_example_classifier_beats_the_one_on_pearson():
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "classify_textures.py"))
    scores = example["accuracies"](per_class=30)
    assert scores["brownian"] > 0.9 > scores["correlation"]
