"""What each preset spends."""

from dataclasses import dataclass

from passerby.settings.tracking import PresetName


@dataclass(frozen=True, slots=True)
class Preset:
    step_s: float
    """The least time between frames that are examined. Boxes on the others come from the Kalman filter."""
    recheck_s: float
    """How long a person goes without a detection, before `Track.pace` shortens or stretches it."""
    sweep_s: float
    """The time between the tiles of the sweep."""
    zoom: float
    """How much taller people are shown than the network needs."""
    pixels_per_s: float
    """The most that one camera may send to the network."""


PRESETS: dict[PresetName, Preset] = {
    "economy": Preset(0.19, recheck_s=2, sweep_s=8, zoom=1, pixels_per_s=2e5),
    "balanced": Preset(0.095, recheck_s=1, sweep_s=6, zoom=1, pixels_per_s=5.5e5),
    "accurate": Preset(0.06, recheck_s=0.3, sweep_s=1, zoom=1.17, pixels_per_s=2e6),
}
