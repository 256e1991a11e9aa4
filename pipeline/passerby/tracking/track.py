"""One target of one camera: how sure we are of it, whether to show it, and when it ends. Boxes are in pixels."""

from dataclasses import dataclass

from passerby.messages import Box, EndReason
from passerby.tracking.appearance import Appearance
from passerby.tracking.motion import Motion

CONFIRMED = 0.3
"""The evidence at which a track gets its name."""
CERTAIN = 1.5
NEUTRAL, NEUTRAL_SCENERY = 0.3, 0.55
"""The score that adds no evidence. It is higher for what looks just like the empty scene."""
MISS = 0.3
SOLID = 0.9
HITS = 3
SHOW = 0.0
LOST_S = 2.5
UNDETECTED_S = 4.0
COAST_S = 0.4
HIDDEN_S = 1.2
UNCONFIRMED_S = 1.0
INSIDE = 0.4
BEHIND = 0.4


@dataclass(slots=True, eq=False)
class Track:
    motion: Motion
    appearance: Appearance
    box: Box
    """Where it is, or should be, on the current frame."""
    seen_box: Box
    seen_at: float
    """When the detector or the search last found it."""
    detected_at: float
    moved_at: float
    name: str = ""
    """Empty until there is enough evidence that it is real."""
    score: float = 0
    evidence: float = 0
    hits: int = 0
    misses: int = 0
    """Looks in a row that did not find it."""
    doubt: float = 0
    """Grows with time, and faster while it is hard to follow. At 1, the detector should look again."""
    hidden: float = 0
    """The share of it that is behind other tracks."""
    twin: bool = False
    """It lies on a track that the detector prefers."""
    vacant: bool = False
    occluded: bool = False
    shown: bool = True

    def found(self, time: float) -> None:
        self.box = self.seen_box = self.motion.box_at(time)
        self.seen_at = time

    def hit(self, time: float, score: float, stands_out: bool) -> None:
        self.found(time)
        self.detected_at, self.score, self.hits, self.misses, self.doubt = time, score, self.hits + 1, 0, 0
        self.evidence = min(self.evidence + score - (NEUTRAL if stands_out else NEUTRAL_SCENERY), CERTAIN)

    def miss(self) -> None:
        self.misses, self.doubt = self.misses + 1, 0
        self.evidence -= MISS * (1 - self.hidden)

    def review(self, time: float, size: tuple[int, int]) -> EndReason | None:
        """Decide whether it is occluded and whether to show it, and say why it ends, if it does."""
        left, top, right, bottom = self.box
        inside = 1.0
        if left < 0 or top < 0 or right > size[0] or bottom > size[1]:
            inside = max(min(right, size[0]) - max(left, 0), 0) * max(min(bottom, size[1]) - max(top, 0), 0)
            inside /= (right - left) * (bottom - top)
        unseen_s, undetected_s = time - self.seen_at, time - self.detected_at
        self.occluded = unseen_s > 0 and (self.misses > 0 or self.hidden > BEHIND)
        if self.evidence < SHOW or (
            self.misses and (self.twin or self.vacant or self.evidence < SOLID or self.hits < HITS)
        ):
            self.shown = False
        elif not self.misses:
            self.shown = True
        elif self.hidden > BEHIND:
            self.shown = undetected_s < HIDDEN_S
        else:
            self.shown = unseen_s < COAST_S and undetected_s < UNCONFIRMED_S and inside > 0.9
        if (inside < INSIDE and undetected_s > 0) or (inside < 0.8 and self.misses > 1):
            return "left"
        if not self.name:
            return "lost" if self.misses > 1 or self.evidence < -0.2 else None
        if self.evidence < -2 or (self.misses > 1 and (unseen_s > LOST_S or undetected_s > UNDETECTED_S)):
            return "lost"
        return None
