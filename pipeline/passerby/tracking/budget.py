"""One budget of work for all the cameras of a process."""

import math

from passerby.tracking.windows import INPUT_SIZES, Window

BUSY, RELAXED = 0.85, 0.7
"""Shares of wall time. Above the first, effort is cut; below the second, it is given back."""
CUT, RAISE, LEAST_EFFORT = 0.75, 1.15, 0.02
SERVED_RATE = 0.3
SLOW_BELOW, LONGEST_STEP_S = 0.3, 0.3
"""Below this effort, frames are examined more rarely too, down to one in this time."""
BURST_S = 1.0
LARGEST = math.prod(INPUT_SIZES[-1])
"""A bucket holds this much more, so that a quiet camera can always save up for a tile of the sweep."""


class Budget:
    """Every camera gets the same allowance, so a crowded one feels a cut first and a quiet one last.

    Nothing changes unless `report` is called, which makes a run over recordings repeatable.
    """

    def __init__(self, pixels_per_s: float) -> None:
        self._full = pixels_per_s
        self.effort = 1.0
        """The share of the preset's allowance that is in force."""
        self.served = 1.0
        """The share of wanted looks that were granted under overload, over the last few reports."""
        self.wanted = self.granted = 0

    @property
    def pixels_per_s(self) -> float:
        """What each camera may send to the network."""
        return self.effort * self._full

    def report(self, busy: float) -> None:
        """Say, about once a second, what share of the time the process spent working."""
        if busy > BUSY:
            self.effort = max(CUT * self.effort, LEAST_EFFORT)
        elif busy < RELAXED:
            self.effort = min(RAISE * self.effort, 1.0)
        share = self.granted / self.wanted if self.wanted and self.effort < 1 else 1.0
        self.served += SERVED_RATE * (max(share, LEAST_EFFORT) - self.served)
        self.wanted = self.granted = 0

    def slowed(self, step_s: float) -> float:
        """The time between examined frames that is in force in place of `step_s`."""
        return max(step_s, LONGEST_STEP_S * (1 - self.effort / SLOW_BELOW))


class Allowance:
    """One camera's token bucket. A look may overdraw it, and then the camera waits until the debt is paid."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._pixels = 0.0
        self._time = -math.inf

    def grants(self, time: float) -> bool:
        """Ask for a look."""
        rate = self._budget.pixels_per_s
        self._pixels, self._time = min(self._pixels + (time - self._time) * rate, BURST_S * rate + LARGEST), time
        self._budget.wanted += 1
        self._budget.granted += self._pixels > 0
        return self._pixels > 0

    def afford(self, windows: list[Window], overdraw: bool) -> list[Window]:
        """Pay for as many of the first windows as the bucket allows."""
        for at, window in enumerate(windows):
            pixels = window.size[0] * window.size[1]
            if self._pixels <= (0 if overdraw else pixels):
                return windows[:at]
            self._pixels -= pixels
        return windows
