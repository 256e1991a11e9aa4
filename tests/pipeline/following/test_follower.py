from dataclasses import replace

import numpy as np
import pytest

import passerby
from passerby.boxes import overlaps
from passerby.errors import InputError
from passerby.following.methods import METHODS
from passerby.following.subspace import Subspace
from support.targets import moving_target


def overlap(images, truth, method="brownian"):
    return overlaps(np.array(list(passerby.follow(images, truth[0], method))), truth).diagonal()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_follows_a_moving_target(method):
    assert overlap(*moving_target(20), method).min() > 0.6


@pytest.mark.parametrize(
    "method",
    [
        replace(METHODS["brownian-paper"], descriptor="brownian", reach=0.15),
        replace(METHODS["brownian-paper"], update="stddev", reach=0.3),
        replace(METHODS["ctmu"], descriptor="correlation", layers=11, update="none", reach=0.3),
        replace(METHODS["stddev"], update="riemannian", layers=17),
        replace(METHODS["stddev"], step=2, occlusion=False),
        replace(METHODS["brownian"], update="none", kalman=False),
    ],
)
def test_descriptors_searches_and_updates_combine(method):
    assert overlap(*moving_target(6, speed=(2, 0)), method).min() > 0.6


@pytest.mark.parametrize("growth", [1.012, 0.994])
def test_the_default_follows_a_change_of_size(growth):
    assert overlap(*moving_target(50, speed=(2, 0.2), growth=growth))[-1] > 0.75


def test_the_default_follows_through_failing_light():
    assert overlap(*moving_target(50, light=0.97))[-1] > 0.75


@pytest.mark.parametrize("method", ["brownian", "stddev"])
def test_occlusion_handling_gets_a_target_past_a_pillar(method):
    assert overlap(*moving_target(75, speed=(2, 0), pillar=(110, 145)), method)[-1] > 0.6


def test_without_occlusion_handling_the_pillar_wins():
    method = replace(METHODS["stddev"], occlusion=False)
    assert overlap(*moving_target(75, speed=(2, 0), pillar=(110, 145)), method)[-1] < 0.3


def test_the_default_finds_a_target_that_comes_back_elsewhere():
    images, truth = moving_target(60, speed=(2, 0))
    order = [*range(20, 30), *[None] * 5, *[8] * 30]
    shown = [np.full_like(images[0], 90) if number is None else images[number] for number in order]
    assert overlap(shown, truth[[number or 0 for number in order]])[-1] > 0.7


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("box", [(0, 0, 4, 4), (-5, 0, 51, 31), (10, 2, 14, 31)])
def test_blank_grey_pictures_of_odd_size_give_finite_boxes(method, box):
    boxes = np.array(list(passerby.follow([np.zeros((31, 51), np.uint8)] * 7, box, method)))
    assert boxes.shape == (7, 4)
    assert (boxes[:, 2:] > boxes[:, :2]).all()


def test_two_runs_agree():
    scene = moving_target(8)
    np.testing.assert_array_equal(overlap(*scene, "ivt"), overlap(*scene, "ivt"))


def test_the_subspace_takes_in_what_it_is_shown():
    random = np.random.default_rng(0)
    patches = random.normal(size=(16, 3)) @ random.normal(size=(3, 50)) + 4
    subspace = Subspace(patches[0])
    for batch in np.split(patches[1:], 3):
        subspace.add(batch)
    assert len(subspace.basis) == 3
    np.testing.assert_allclose(subspace.residuals(patches), 0, atol=1e-8)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"box": (300, 0, 320, 20)}, "off the picture"),
        ({"box": (5, 5, 5, 20)}, "pixels a side"),
        ({"box": (5, 5, np.nan, 20)}, "NaN"),
        ({"method": "kcf"}, "kcf"),
        ({"images": [np.zeros((600, 600), np.uint8)], "box": (0, 0, 600, 600), "method": "ctmu"}, "limit"),
        ({"images": [np.zeros((40, 40))]}, "8-bit"),
        ({"images": [np.zeros((40, 40), np.uint8), np.zeros((60, 40), np.uint8)]}, "changed size"),
    ],
)
def test_bad_input_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        list(passerby.follow(**{"images": [np.zeros((40, 40), np.uint8)], "box": (5, 5, 20, 20)} | change))
