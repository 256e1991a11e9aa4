"""Settings of the track stage."""

from pathlib import Path
from typing import Literal

from passerby.settings.base import Section


class DetectorSettings(Section):
    model: Literal["yolox-nano", "motion"] | Path = "yolox-nano"
    """A built-in detector, or your own ONNX or OpenVINO IR file."""


class TrackingSettings(Section):
    preset: Literal["economy", "balanced", "accurate"] = "balanced"
    """How much processor time to spend on accuracy."""
