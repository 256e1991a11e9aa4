"""What each preset spends."""

from dataclasses import dataclass

from passerby.settings.tracking import PresetName


@dataclass(frozen=True, slots=True)
class Preset:
    step_s: float
    """The least time between frames that are examined. Boxes on the others come from the Kalman filter."""
    rest_s: float
    """The longest that a slow and steady person goes without a search."""
    recheck_s: float
    """How long a walking person goes without a detection, before `pursuit.pace_of_doubt` shortens or stretches it."""
    sweep_s: float
    """The longest time between looks at the whole of a busy picture."""
    sweep_side: int
    """The longer side of such a look, in the network's pixels."""
    strip_height: int
    """The height of each crop in the network's pixels, a multiple of 32."""
    pixels_per_s: float
    """The most that one camera may send to the network."""


PRESETS: dict[PresetName, Preset] = {
    "economy": Preset(0.19, rest_s=0.8, recheck_s=2.4, sweep_s=30, sweep_side=416, strip_height=96, pixels_per_s=3e5),
    "balanced": Preset(
        0.095, rest_s=0.5, recheck_s=1.2, sweep_s=30, sweep_side=416, strip_height=96, pixels_per_s=1.5e6
    ),
    "accurate": Preset(0.03, rest_s=0, recheck_s=0.15, sweep_s=2, sweep_side=544, strip_height=128, pixels_per_s=4e6),
}
