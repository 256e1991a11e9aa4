"""Building the features stage that the settings ask for."""

import numpy as np

from passerby.settings.identity import FeatureSettings
from passerby.settings.tracking import Device
from passerby.stages.features import FeaturesStage
from passerby_workers.adapters.models import model_path


def features_stage(settings: FeatureSettings, device: Device = "cpu") -> FeaturesStage:
    """The stage comes back warm: its network and kernels have run once."""
    embedder = None
    if settings.signature == "default":
        # OpenVINO is slow to import, and `brownian` has no use for it.
        from passerby_workers.adapters.embedder import load_embedder

        embedder = load_embedder(model_path(settings.model), device)
    stage = FeaturesStage(embedder, settings.thumbnails)
    stage.describe(np.random.default_rng(0).integers(0, 256, (96, 40, 3), np.uint8))
    return stage
