"""One target of one camera. Boxes are in pixels."""

from dataclasses import dataclass

from passerby.messages import Box
from passerby.tracking.appearance import Appearance
from passerby.tracking.motion import Motion


@dataclass(slots=True, eq=False)
class Track:
    motion: Motion
    appearance: Appearance
    box: Box
    """Where it is, or should be, on the current frame."""
    score: float
    detected_at: float
    looked_at: float
    """When the detector last looked for it, with or without success."""
    seen_at: float
    """When the detector or the search last found it."""
    seen_box: Box
    moved_at: float
    name: str = ""
    """Empty until there is enough evidence that it is real."""
    evidence: float = 0
    hits: int = 1
    misses: int = 0
    """Looks in a row that did not find it."""
    doubt: float = 0
    """Grows with time, and faster while it is hard to follow. At 1, the detector should look again."""
    hidden: float = 0
    """The share of it that is behind other tracks."""
    occluded: bool = False
    shown: bool = True
