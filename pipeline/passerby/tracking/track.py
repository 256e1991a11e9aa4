"""One target of one camera: how sure we are of it, whether to show it, and when it ends. Boxes are in pixels."""

from passerby.boxes import Boxes
from passerby.messages import Box, EndReason
from passerby.tracking.appearance import NO_COVERS, Appearance
from passerby.tracking.memory import Memory
from passerby.tracking.motion import Motion

# Evidence is the sum of detection scores above a neutral one, less a little for each miss.
NEUTRAL = 0.27
NEUTRAL_SCENERY = 0.55
"""For a box that looks just like the empty scene, such as a signpost that the detector half believes in."""
MISS, FRESH_LOOK_S = 0.3, 0.4
"""Looks that come sooner after one another see much the same, and count for less."""
CONFIRMED, SOLID, CERTAIN = 0.3, 0.8, 1.5
"""The evidence at which a track gets its name, at which it is shown even after a miss, and the most it can have."""
DISPROVED = -2.0

LOST_S = 4.0
"""How long a track that cannot be found waits to be found again."""
HIDDEN_S, VANISHED_S, UNCHECKED_S = 1.4, 0.4, 2.5
"""How long it is still shown: behind another track, for no known reason, and while the detector has not looked."""
BEHIND = 0.4
INSIDE = 0.35
"""With less than this share in the picture, it has left."""


class Track:
    def __init__(self, motion: Motion, appearance: Appearance) -> None:
        self.motion, self.appearance, self.memory = motion, appearance, Memory()
        self.name = ""
        """Empty until there is enough evidence that it is real."""
        self.box = self.seen_box = motion.box_at(motion.time)
        """Where it is, or should be, on the current frame, and where it was last found."""
        self.seen_at = self.detected_at = self.moved_at = self._looked_at = motion.time
        self.score = self.evidence = 0.0
        self.hits = self.misses = 0
        """Detections in all, and looks in a row that did not find it."""
        self.doubt = 0.0
        """Grows with time, and faster while it is hard to follow. At 1, the detector should look again."""
        self.covers: Boxes = NO_COVERS
        self.hidden = 0.0
        """The share of it that lies behind `covers`, the boxes of other tracks."""
        self.twin = self.unsure = self.occluded = False
        """It lies on another track; its last search failed; it is coasting."""
        self.alone = True
        """Its box meets no other."""
        self.steady = False
        """Its last search found it where it was expected."""
        self.shown, self._gone = True, False

    def found(self, time: float) -> None:
        self.box = self.seen_box = self.motion.box_at(time)
        self.seen_at = time

    def hit(self, time: float, score: float, stands_out: bool) -> None:
        self.found(time)
        self.detected_at, self.score, self.hits = time, score, self.hits + 1
        self.misses, self.doubt, self.unsure, self._looked_at = 0, 0, False, time
        # Someone who has stood still for long is part of the empty scene too, but earned their evidence before.
        neutral = NEUTRAL if stands_out or self.evidence > CERTAIN - MISS - 0.01 else NEUTRAL_SCENERY
        self.evidence = min(self.evidence + score - neutral, CERTAIN)

    def miss(self, time: float, vacant: bool) -> None:
        """`vacant`: its place looks like the empty scene, as it also does where someone has long stood still."""
        self._gone = vacant and self.motion.speed > 0.1
        self.evidence -= MISS * (1 - self.hidden) * min((time - self._looked_at) / FRESH_LOOK_S, 1)
        self.misses, self.doubt, self._looked_at = self.misses + 1, 0, time

    def move(self, dx: float, dy: float, stretch_x: float = 1, stretch_y: float = 1) -> None:
        """The picture has been stretched and then shifted under the track."""
        self.motion.move(dx, dy, stretch_x, stretch_y)
        self.box, self.seen_box = (
            (left * stretch_x + dx, top * stretch_y + dy, right * stretch_x + dx, bottom * stretch_y + dy)
            for left, top, right, bottom in (self.box, self.seen_box)
        )

    def review(self, time: float, size: tuple[int, int]) -> EndReason | None:
        """Decide whether it is occluded and whether to show it, and say why it ends, if it does.

        Only a look can lose a track, so one that an overloaded detector has no time for lives on.
        """
        inside, unseen_s = _share_inside(self.box, size), time - self.seen_at
        self.occluded = unseen_s > 0 and (self.misses > 0 or self.hidden > BEHIND)
        if not self.misses:
            self.shown = self.evidence >= 0 and unseen_s < UNCHECKED_S
        elif self.twin or self._gone or self.evidence < SOLID or self.hits < 3:
            self.shown = False
        else:
            self.shown = unseen_s < HIDDEN_S if self.hidden > BEHIND else unseen_s < VANISHED_S and inside > 0.9
        if (inside < INSIDE and time > self.detected_at) or (inside < 0.8 and self.misses > 1):
            return "left"
        if not self.name:
            return "lost" if self.misses > 1 or self.evidence < -0.2 else None
        return "lost" if self.evidence < DISPROVED or (self.misses > 1 and unseen_s > LOST_S) else None


def _share_inside(box: Box, size: tuple[int, int]) -> float:
    left, top, right, bottom = box
    if left >= 0 and top >= 0 and right <= size[0] and bottom <= size[1]:
        return 1
    inside = max(min(right, size[0]) - max(left, 0), 0) * max(min(bottom, size[1]) - max(top, 0), 0)
    return inside / ((right - left) * (bottom - top))
