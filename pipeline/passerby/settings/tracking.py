"""Settings of the track stage."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt

from passerby.settings.base import Section

Device = Literal["cpu", "gpu", "npu", "cuda"]
Layout = Literal["yolox", "yolov8", "ssd"]
ModelUpdate = Literal["mean", "stddev", "none"]
PresetName = Literal["economy", "balanced", "accurate"]
DetectorName = Literal["person-detection-0200", "yolox-nano", "motion"]


class DetectorSettings(Section):
    model: Literal["auto", DetectorName] | Path = Field("auto", union_mode="left_to_right")
    """A built-in detector, or your own ONNX or OpenVINO IR file."""
    classes: tuple[NonNegativeInt | str, ...] = Field(("person",), min_length=1)
    """What to track: COCO names, or your own network's class numbers."""

    def model_on(self, device: Device) -> DetectorName | Path:
        """The better network knows only people, and is too small for the whole pictures that an accelerator takes."""
        if self.model != "auto":
            return self.model
        people_only = {str(name).strip().lower() for name in self.classes} <= {"person", "0"}
        return "person-detection-0200" if people_only and device == "cpu" else "yolox-nano"


class TrackingSettings(Section):
    preset: PresetName = "balanced"
    """How much processor time to spend on accuracy."""
    descriptor: Literal["brownian", "covariance", "none"] = "brownian"
    """What the search between detections compares. `none` leaves the Kalman filter alone."""
    update: ModelUpdate = "mean"
    """How a target's model follows its changing appearance."""
    max_tracks: int = Field(200, ge=1, le=1000)
    """The most people that one camera follows at once."""
