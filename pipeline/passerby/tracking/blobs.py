"""The detector that needs no model: whatever differs from the empty scene of a fixed camera."""

from collections.abc import Sequence

import numpy as np

from passerby.pictures import Pixels
from passerby.tracking.background import Background
from passerby.tracking.detection import Detections
from passerby.tracking.schedule import Look
from passerby.tracking.track import Track


class MotionDetector:
    def look(self, yuv: Pixels, time: float, tracks: Sequence[Track], background: Background) -> Look | None:
        boxes = background.blobs(background.foreground, 20)
        ones = np.ones(len(boxes))
        return Look(Detections(boxes, 0.5 * ones, ones, ones < 0), list(tracks))
