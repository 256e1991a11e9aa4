"""Floors under the accuracy on real people. docs/benchmarks/identities.md has the figures themselves."""

import numpy as np
import pytest

from benchmarks.identities import SCENES, measure
from benchmarks.simulation import described, read_ward, run
from passerby.settings.identity import FeatureSettings
from passerby_workers.stages.features import features_stage


@pytest.mark.parametrize("scene", SCENES)
def test_people_keep_their_identities_across_cameras(scene, shared, models):
    figures = measure(shared / "data/scenes" / scene)
    assert figures["IDF1"] >= 80
    assert figures["as first announced"] >= 68
    assert figures["identities"] <= 1.5 * figures["people"]
    assert figures["median delay, s"] <= 2
    assert figures["embeddings"] <= figures["detections"] / 2


def test_the_simulated_site_links_hand_offs_from_a_cold_start(shared, models):
    signatures = described(features_stage(FeatureSettings()), read_ward(shared / "data/people/ward"), {})
    counts = run(signatures, np.arange(70).tolist(), seed=0)
    assert counts["linked"] >= 0.85 * counts["handoffs"] > 20
    assert counts["wrong"] <= 1
