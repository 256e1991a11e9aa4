"""One budget of detector work for all the cameras of a process."""

BUSY, RELAXED = 0.85, 0.7
"""Shares of wall time. Above the first, effort is cut; below the second, it is given back."""
LEAST_EFFORT = 0.02
BURST_S = 1.0


class Budget:
    """Every camera gets the same allowance, so a crowded one feels a cut first and a quiet one last.

    Nothing changes unless `report` is called, which makes a run over recordings repeatable.
    """

    def __init__(self, pixels_per_s: float) -> None:
        self._full = pixels_per_s
        self.effort = 1.0
        """The share of the preset's allowance that is in force."""
        self.served = 1.0
        """The share of wanted looks that were granted, over the last few reports."""
        self.wanted = self.granted = 0

    @property
    def pixels_per_s(self) -> float:
        return self.effort * self._full

    def report(self, busy: float) -> None:
        """Say, about once a second, what share of the time the process spent working."""
        if busy > BUSY:
            self.effort = max(0.75 * self.effort, LEAST_EFFORT)
        elif busy < RELAXED:
            self.effort = min(1.15 * self.effort, 1.0)
        share = self.granted / self.wanted if self.wanted and self.effort < 1 else 1.0
        self.served += 0.3 * (max(share, LEAST_EFFORT) - self.served)
        self.wanted = self.granted = 0


class Allowance:
    """One camera's token bucket. A look may overdraw it, and then the camera waits until the debt is paid."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._pixels, self._time = BURST_S * budget.pixels_per_s, None  # type: float, float | None

    def ask(self, time: float) -> float:
        """The pixels that may be spent now, or 0."""
        rate = self._budget.pixels_per_s
        elapsed = 0 if self._time is None else time - self._time
        self._pixels, self._time = min(self._pixels + elapsed * rate, BURST_S * rate), time
        self._budget.wanted += 1
        self._budget.granted += self._pixels > 0
        return max(self._pixels, 0)

    def spend(self, pixels: float) -> None:
        self._pixels -= pixels
