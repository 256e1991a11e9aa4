"""How far the hub's clock is ahead of an edge's. Travel times between cameras on two edges depend on it."""

from collections import deque

SAMPLES = 30
STEADY_S = 0.005


class ClockOffset:
    """A round trip bounds the offset to within half its length, so the quickest recent one is believed."""

    def __init__(self) -> None:
        self.seconds: float | None = None
        """What to add to the edge's site time. It holds still against noise."""
        self.error_s = 0.0
        """The most that `seconds` can be wrong by."""
        self._samples: deque[tuple[float, float]] = deque(maxlen=SAMPLES)

    def observe(self, asked: float, hub_time: float, answered: float) -> None:
        error_s, offset_s = (answered - asked) / 2, hub_time - (asked + answered) / 2
        # Samples that contradict the newest are from before a restart of the hub, or a long drift.
        agreeing = [(error, offset) for error, offset in self._samples if abs(offset - offset_s) <= error + error_s]
        self._samples = deque([*agreeing, (error_s, offset_s)], maxlen=SAMPLES)
        error_s, offset_s = min(self._samples)
        if self.seconds is None or abs(offset_s - self.seconds) > STEADY_S:
            self.seconds = offset_s
        self.error_s = error_s + abs(offset_s - self.seconds)
