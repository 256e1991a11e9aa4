"""Track stages for the cameras of one process, which share one detector and one budget."""

import cv2

from passerby.settings.places import Places
from passerby.stages.track import TrackStage
from passerby.tracking.budget import Budget
from passerby.tracking.detection import Detector
from passerby.tracking.presets import PRESETS
from passerby.tracking.tracker import Tracker
from passerby.tracking.warming import warm_kernels
from passerby.tracking.windows import INPUT_SIZES
from passerby_workers.config.model import Config


class TrackStages:
    def __init__(self, config: Config) -> None:
        cv2.setNumThreads(1)
        self._config, self._preset = config, PRESETS[config.tracking.preset]
        self.budget = Budget(self._preset.pixels_per_s)
        self._detector = None if config.detector.model == "motion" else self._load_detector()
        warm_kernels(config.tracking)

    def stage(self, camera: str, run: str, places: Places | None = None) -> TrackStage:
        """Track ids are `run`, a hyphen and a number. `places` defaults to those of the camera in the config."""
        tracker = Tracker(self._detector, self._config.tracking, self.budget, run)
        return TrackStage(camera, tracker, places or self._config.cameras.get(camera) or Places())

    def _load_detector(self) -> Detector:
        # Imported here, so that the motion detector does not pay for loading OpenVINO.
        from passerby_workers.adapters.detectors import load_detector

        return load_detector(self._config.detector, self._config.device, INPUT_SIZES)
