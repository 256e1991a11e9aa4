"""What each preset spends."""

from dataclasses import dataclass

from passerby.settings.tracking import PresetName


@dataclass(frozen=True, slots=True)
class Preset:
    step_s: float
    """The least time between frames that are examined. Boxes on the others come from the Kalman filter."""
    recheck_s: float
    """How long a walking person who is easy to follow goes without a detection."""
    sweep_s: float
    """The time between looks at the whole of a busy picture."""
    sweep_side: int
    """The longer side of such a look, in the network's pixels."""
    strip_height: int
    """The height of each crop in the network's pixels, a multiple of 32."""
    pixels_per_s: float
    """The most that one camera may send to the network."""


PRESETS: dict[PresetName, Preset] = {
    "economy": Preset(step_s=0.19, recheck_s=1.1, sweep_s=10, sweep_side=416, strip_height=96, pixels_per_s=3e5),
    "balanced": Preset(step_s=0.095, recheck_s=0.55, sweep_s=5, sweep_side=416, strip_height=96, pixels_per_s=1e6),
    "accurate": Preset(step_s=0.03, recheck_s=0.1, sweep_s=0.7, sweep_side=640, strip_height=128, pixels_per_s=4e6),
}
