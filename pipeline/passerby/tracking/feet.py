"""Where a person stands when their legs are hidden, as behind a counter or someone else. All is in pixels."""

import math

from passerby.messages import Box
from passerby.tracking.heights import SLENDER, Heights

SHORT = 0.9
"""A box that has less than this share of its person's height has lost their legs."""
RATE = 0.1


class Feet:
    def __init__(self) -> None:
        self.below = 0.0
        """How far they lie below the box."""
        self.seen: Box | None = None
        """The last box, down to the feet."""
        self._stature = 0.0
        """The person's height over that of others in the same place."""

    def place(self, box: Box, heights: Heights, covered: bool) -> None:
        """Hidden feet stay where they were, as far as the head allows. So sitting down does not move them."""
        left, top, right, bottom = box
        height = self.seen[3] - self.seen[1] if covered and self.seen else 0
        if usual := heights.at((left + right) / 2, bottom):
            stature = (bottom - top) / usual
            # The width tells a child from the upper half of an adult.
            self._stature = self._stature or max(stature, min(SLENDER * (right - left) / usual, 1))
            if stature < SHORT * self._stature:
                height = max(height, self._stature * usual)
            else:
                self._stature += RATE * (stature - self._stature)
        y = max(min(top + height, self.seen[3] if self.seen else math.inf), bottom)
        self.below, self.seen = y - bottom, (left, top, right, y)
