"""The ways to follow a target. Each is a choice of descriptor, search and model update for the one loop."""

from dataclasses import dataclass
from typing import Literal

from passerby.errors import InputError

MethodName = Literal["brownian", "brownian-paper", "ctmu", "stddev", "ivt"]
Look = Literal["signed", "pixels", "brownian", "brownian-fast", "covariance", "correlation"]
Update = Literal["mean", "subspace", "riemannian", "stddev", "none"]

MOST_REACH = 4.0
_MATRIX_UPDATES = ("riemannian", "stddev", "none")
_UPDATES = {"signed": ("mean", "none"), "pixels": ("subspace", "none")}


@dataclass(frozen=True, slots=True)
class Method:
    """`signed` terms slide over position and scale, and `pixels` are sampled by particles. The rest are matrices, which
    are scanned densely as the fields from `layers` on say.
    """

    descriptor: Look
    update: Update
    kalman: bool = False
    """Search around where a Kalman filter expects the target, not where it last was."""
    occlusion: bool = False
    """Freeze the blocks of the model that no longer match, and coast when too few do."""
    layers: int = 5
    window: int | None = None
    """Resample the box to about this many pixels a side. None keeps the picture's own pixels."""
    reach: float = 1.0
    """How far to scan to each side, in box sizes."""
    step: int = 2
    blocks: int = 1
    """Describe the box as this many blocks a side."""

    def __post_init__(self) -> None:
        updates = _UPDATES.get(self.descriptor, _MATRIX_UPDATES)
        if self.update not in updates:
            raise InputError(
                f"the {self.descriptor} descriptor's update is one of {', '.join(updates)}: not {self.update}"
            )
        if self.occlusion and self.descriptor == "pixels":
            raise InputError("the pixels descriptor has no occlusion handling")
        if not 0 < self.reach <= MOST_REACH:
            raise InputError(f"reach must be above 0 and at most {MOST_REACH:g} box sizes, not {self.reach}")
        if min(self.step, self.blocks) < 1:
            raise InputError("step and blocks must be at least 1")
        if self.window is not None and not 8 <= self.window <= 256:
            raise InputError(f"window must be from 8 to 256 pixels, not {self.window}")

    @property
    def scans_matrices(self) -> bool:
        return self.descriptor not in _UPDATES


METHODS: dict[str, Method] = {
    "brownian": Method("signed", "mean", kalman=True, occlusion=True),
    "brownian-paper": Method("brownian-fast", "riemannian"),
    "ctmu": Method("covariance", "riemannian"),
    # Four pixels of a 32-pixel window to each side make the paper's 9x9 neighbourhood.
    "stddev": Method(
        "covariance", "stddev", kalman=True, occlusion=True, layers=7, window=32, reach=4 / 32, step=1, blocks=2
    ),
    "ivt": Method("pixels", "subspace"),
}
