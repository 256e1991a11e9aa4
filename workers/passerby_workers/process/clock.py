"""Site time on a live host."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class SiteClock:
    """Unix seconds at launch, advanced by the host's monotonic clock. All processes share one `anchor`."""

    anchor: float

    @classmethod
    def starting_at_least(cls, floor: float) -> "SiteClock":
        """`floor` is the last time stored, so that a host clock which was set back cannot reorder visits."""
        return cls(max(time.time(), floor) - time.monotonic())

    def now(self) -> float:
        return self.anchor + time.monotonic()

    def utc_offset_s(self) -> float:
        """What to add to a site time to get UTC, as the host knows it now."""
        return time.time() - self.now()
