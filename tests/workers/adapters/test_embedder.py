import numpy as np
import pytest

from passerby.errors import InputError
from passerby.settings.identity import FeatureSettings
from passerby_workers.stages.features import features_stage
from support.networks import write_network

CROP = np.random.default_rng(0).integers(0, 256, (120, 50, 3), np.uint8)


def test_each_built_in_network_is_a_recipe_of_its_own(models):
    stages = [features_stage(FeatureSettings(model=f"reid-{number}")) for number in ("0277", "0286", "0287", "0288")]
    assert len({stage.recipe for stage in stages}) == 4
    assert {stage.describe(CROP).shape for stage in stages} == {(512,)}


def test_an_own_network_may_give_a_vector_of_any_length_and_other_weights_are_another_recipe(tmp_path):
    recipes = set()
    for value in 1, 2:
        stage = features_stage(FeatureSettings(model=write_network(tmp_path / "own.onnx", np.full((1, 100), value))))
        assert stage.describe(CROP).shape == (100 + 256,)
        recipes.add(stage.recipe)
    assert len(recipes) == 2


def test_a_detector_is_refused_as_an_embedding(tmp_path):
    with pytest.raises(InputError, match=r"own.onnx: an output shaped \[1, 189, 6\] is not one vector"):
        features_stage(FeatureSettings(model=write_network(tmp_path / "own.onnx", np.zeros((1, 189, 6)))))
