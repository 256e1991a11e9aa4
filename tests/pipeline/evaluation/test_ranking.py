from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.errors import InputError
from passerby.evaluation.ranking import Split, draw_splits, rank_people
from passerby.evaluation.vectors import vector_distances, without_camera_means

labels = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), max_size=40)


def test_scores_of_known_ranks():
    distances = np.array([[0.1, 0.5, 0.9], [0.2, 0.3, 0.1]])
    ranking = rank_people(iter([Split([(0,), (1,), (2,)], [(3,), (4,)], [0, 1])]), lambda _: distances)
    assert ranking.cmc.tolist() == [50, 50, 100]
    assert (ranking.rank1, ranking.nauc, ranking.map) == pytest.approx((50, 200 / 3, 100 * (1 + 1 / 3) / 2))


@pytest.mark.parametrize("value", [0.0, 0.37, np.nan])
def test_constant_and_nan_signatures_come_last(value):
    people, vectors = np.arange(26) // 2, np.full((26, 77), value, np.float32)
    ranking = rank_people(draw_splits(people, np.zeros(26, int)), partial(vector_distances, vectors))
    assert ranking.cmc.tolist() == [0] * 12 + [100]


@given(labels, st.integers(1, 4), st.booleans())
def test_everyone_is_in_the_gallery_and_probes_come_from_elsewhere(crops, shots, one_camera):
    people, cameras = np.array([(0, 0), (0, 1), *crops]).T
    cameras = cameras * (not one_camera)
    splits = list(draw_splits(people, cameras, shots, count=3))
    assert splits == list(draw_splits(people, cameras, shots, count=3))
    for split in splits:
        assert [set(people[list(group)]) for group in split.gallery] == [{person} for person in np.unique(people)]
        for probe, answer in zip(split.probes, split.answers, strict=True):
            enrolled = split.gallery[answer]
            assert 1 <= len(probe) <= shots
            assert not set(probe) & set(enrolled)
            assert set(people[list(probe)]) == {people[enrolled[0]]}
            assert one_camera or not set(cameras[list(probe)]) & set(cameras[list(enrolled)])


def test_a_set_with_nothing_to_find_is_refused():
    with pytest.raises(InputError, match="two cameras"):
        list(draw_splits(np.array([0, 0, 1, 1]), np.array([0, 0, 1, 1])))


def test_removing_camera_means_removes_a_camera_s_tint():
    looks = np.random.default_rng(0).normal(size=(5, 8))
    centred = without_camera_means(np.vstack([looks, looks + 9]), np.arange(10) // 5)
    np.testing.assert_allclose(centred[:5], centred[5:])
