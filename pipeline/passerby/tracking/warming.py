"""Loading or compiling every kernel before the first real frame."""

import numpy as np

from passerby.pictures import Pixels
from passerby.settings.tracking import TrackingSettings
from passerby.tracking.budget import Budget
from passerby.tracking.layouts import Rows
from passerby.tracking.tracker import Tracker


class _Rehearsal:
    """Always finds two people, one before the other."""

    fixed_size, person_px = (64, 64), 60

    def __call__(self, bgr: Pixels) -> Rows:
        return np.array([[10, 10, 26, 50, 0.9], [20, 14, 36, 54, 0.9]], np.float32)


def warm_kernels(settings: TrackingSettings) -> None:
    tracker = Tracker(_Rehearsal(), settings, Budget(1e9), "")
    picture = np.random.default_rng(0).integers(0, 256, (96, 64), np.uint8)
    for step in range(4):
        tracker.update(picture, float(step))
