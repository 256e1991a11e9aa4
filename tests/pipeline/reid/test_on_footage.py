"""Floors under the accuracy on real people. docs/benchmarks/identities.md has the figures themselves."""

from collections import Counter

import numpy as np
import pytest

from benchmarks import market
from benchmarks.identities import measure
from benchmarks.simulation import described, read_ward, run
from passerby.settings.identity import FeatureSettings
from passerby_workers.stages.features import features_stage


@pytest.mark.parametrize("scene", ["terrace", "terrace-relay"])
def test_people_keep_their_identities_across_cameras(scene, shared, models):
    figures = measure(shared / "data/scenes" / scene)
    assert figures["IDF1"] >= 83
    assert figures["as first announced"] >= 76
    assert figures["identities"] <= 1.5 * figures["people"]
    assert figures["median delay, s"] <= 2
    assert figures["embeddings"] <= figures["detections"] / 2


def test_people_are_handed_over_from_a_corridor_to_a_room(shared, models):
    figures = measure(shared / "data/scenes/wisenet-5")
    assert figures["hand-overs right"] >= 10
    assert figures["hand-overs wrong"] <= 1
    assert 13 <= figures["identities"] <= 23


def test_the_market_replay_keeps_375_people_apart(shared):
    figures = market.replay(shared / "data/market")
    assert figures["IDF1"] >= 95.5
    assert figures["wrong links, %"] <= 0.8
    assert figures["IDF1"] >= figures["as first announced"]


def test_the_simulated_site_links_hand_offs_from_a_cold_start(shared, models):
    signatures = described(features_stage(FeatureSettings()), read_ward(shared / "data/people/ward"), {})
    counts = sum((run(signatures, np.arange(70).tolist(), seed) for seed in range(6)), Counter())
    assert counts["linked"] >= 0.9 * counts["handoffs"] > 120
    assert counts["wrong"] <= 0.025 * counts["links"]
