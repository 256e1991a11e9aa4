"""Site time on a live host."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class SiteClock:
    """The site time at launch, advanced by the host's monotonic clock. All processes share one `anchor`."""

    anchor: float

    def now(self) -> float:
        return self.anchor + time.monotonic()

    def utc_offset_s(self) -> float:
        """What to add to a site time to get UTC, as the host knows it now."""
        return time.time() - self.now()
