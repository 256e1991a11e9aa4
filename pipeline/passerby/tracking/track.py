"""One target of one camera: how sure we are of it, whether to show it, and when it ends. Boxes are in pixels."""

import math
from typing import NamedTuple

from passerby.boxes import Boxes, clipped
from passerby.messages import Box, EndReason
from passerby.pictures import Pixels, Size
from passerby.tracking.appearance import NO_COVERS, Appearance
from passerby.tracking.detection import FAINT, STRONG, Detection
from passerby.tracking.feet import Feet
from passerby.tracking.heights import Heights
from passerby.tracking.memory import Glance, Memory
from passerby.tracking.motion import Motion

# Evidence is the sum of detection scores above a neutral one, less something for each miss.
NEUTRAL, NEUTRAL_SCENERY = 0.35, 0.57
"""The second is for what has never moved, such as a coat that the detector half believes in."""
TRAVEL = 0.5
"""What has come this many sizes from where it began has moved."""
MISS = 0.45
CONFIRMED, CERTAIN = 0.5, 2.0
"""The evidence at which a track gets its name, and the most that it can have either way."""
HARD, HARD_LOOKS = 0.6, 6
"""After a score below the first, or a miss, it counts as hard to detect for this many looks."""

LOST_S, LOST_SPREAD = 4.0, 1.5
"""A missed track waits this long to be found again, or until its place is unknown by this many sizes."""
COAST_S, BEHIND = 0.7, 0.4
"""It is still shown for this long, if more than this share of it is behind other tracks."""
GONE, LEAVING = 0.15, 0.85
"""It has left when less than this share is in the picture: the first at any time, the second once it is missed."""

REACH = 2.5
"""How far the search looks, in standard deviations of the filter."""
FOUND, UNCHANGED = 0.2, 0.6
"""The confidence that a search needs, and that it needs once the detector has missed the track."""
HIDDEN_NOISE = 2.0
"""A detection of a wholly hidden person strays this much more."""

STILL, SPEED, OVERLAP, YOUNG, UNSURE, UNNAMED = 0.5, 1.3, 3.5, 3.0, 3.0, 30.0
"""The terms of `Track.pace`."""


class Origin(NamedTuple):
    """Where a track's way begins, as a box down to the feet. It `emerged` if it came out from behind someone there."""

    time: float
    box: Box
    emerged: bool = False


class Track:
    def __init__(self, motion: Motion, appearance: Appearance) -> None:
        self.motion, self.appearance, self.memory, self.feet = motion, appearance, Memory(), Feet()
        self.name = ""
        """Empty until there is enough evidence that it is real."""
        self.box = self.seen_box = self._first_box = motion.box_at(motion.time)
        """Where it is, or should be, on the current frame; where it was last found; and where it began."""
        self.origin = Origin(motion.time, self.box)
        self.seen_at = self.detected_at = motion.time
        self.score = self.evidence = 0.0
        self.hits = self.misses = self._hard_looks = 0
        """Detections in all, and looks in a row that did not find it."""
        self.doubt = 0.0
        """Grows with time, at its `pace`. At 1, the detector should look again."""
        self.covers: Boxes = NO_COVERS
        self.hidden = self.overlap = 0.0
        """The share of it that lies behind `covers`, the boxes of other tracks, and its largest overlap with any."""
        self.occluded = self._unsure = self._travelled = self._relit = False
        self.shown = True

    @property
    def is_confirmed(self) -> bool:
        return self.evidence >= CONFIRMED

    @property
    def is_hard(self) -> bool:
        return self._hard_looks > 0

    @property
    def pace(self) -> float:
        """How many times a recheck period it should be detected. Near people change quickly, and are cheap to see."""
        busy = (SPEED * self.motion.speed + OVERLAP * self.overlap) * self.motion.nearness**2
        pace = STILL + busy + (YOUNG if self.name else UNNAMED) / self.hits + UNSURE * self._unsure
        return pace / max(self.misses, 1)

    @property
    def standing(self) -> Box:
        """Its box, down to its feet."""
        return *self.box[:3], self.box[3] + self.feet.below

    def is_whole(self, size: Size) -> bool:
        """Whether its last detection was of a whole person, as far as can be told."""
        return self.score > STRONG and not self.hidden and clipped(self.box, size) == self.box

    def follow(self, yuv: Pixels, time: float) -> bool:
        """Search for it where the filter expects it. Say whether a search was made."""
        # Once the detector has missed it, the search would latch on to whoever took its place.
        if self._relit or (self.misses and self.overlap):
            return False
        motion = self.motion
        across, down = motion.spread_at(time)
        reach = REACH * across * motion.size, REACH * down * motion.size
        box, confidence, strangeness, visible = self.appearance.search(yuv, self.box, reach, self.covers)
        self._unsure = confidence <= (UNCHANGED if self.misses else FOUND)
        if not self._unsure:
            motion.follow(time, box, max(strangeness, 1) / (confidence * visible))
            self._found(time)
        return True

    def correct(self, yuv: Pixels, time: float, detection: Detection) -> None:
        """Take in the box of its detection, and what lies there."""
        self.motion.correct(time, detection.box, detection.noise * (1 + HIDDEN_NOISE * self.hidden))
        self._found(time)
        if detection.score <= FAINT:
            return
        if self._relit:
            self.appearance.restart(yuv, self.box)
            self._relit = False
        else:
            self.appearance.learn(yuv, self.box, self.covers)

    def hit(self, time: float, score: float, moving: bool, glance: Glance | None) -> None:
        self.detected_at, self.score, self.hits = time, score, self.hits + 1
        self.misses, self.doubt, self._unsure = 0, 0, False
        self._note_score(score)
        self._travelled |= math.dist(_head(self.box), _head(self._first_box)) > TRAVEL * self.motion.size
        neutral = NEUTRAL if moving or self._travelled else NEUTRAL_SCENERY
        self.evidence = min(self.evidence + score - neutral, CERTAIN)
        if glance:
            self.memory.learn(glance, 1 - self.hidden)

    def miss(self) -> None:
        # Further misses say nothing new of someone who is out of sight, as behind a pillar.
        if not (self.misses and self._unsure):
            self.evidence -= MISS * (1 - self.hidden)
        self._note_score(0)
        self.misses, self.doubt, self._unsure = self.misses + 1, 0, True

    def stand(self, heights: Heights) -> None:
        """Place its feet, on a frame where it was found."""
        is_first = self.feet.seen is None and self.origin.box == self.box
        x, y = (self.box[0] + self.box[2]) / 2, self.box[3]
        self.feet.place(self.box, heights, any(x0 < x < x1 and y0 < y < y1 for x0, y0, x1, y1 in self.covers.tolist()))
        if is_first:
            self.origin = self.origin._replace(box=self.standing)

    def relight(self) -> None:
        """The light has changed, so what it looked like is no guide until it is detected again."""
        self._relit, self.doubt, self.memory.weight = True, 1, 0

    def move(self, dx: float, dy: float, stretch_x: float = 1, stretch_y: float = 1) -> None:
        """The picture has been stretched and then shifted under the track."""
        self.motion.move(dx, dy, stretch_x, stretch_y)
        self.box, self.seen_box, self._first_box = (
            (left * stretch_x + dx, top * stretch_y + dy, right * stretch_x + dx, bottom * stretch_y + dy)
            for left, top, right, bottom in (self.box, self.seen_box, self._first_box)
        )

    def review(self, time: float, size: Size) -> EndReason | None:
        """Decide whether it is occluded and whether to show it, and say why it ends, if it does.

        Only a look can lose a track, so one that an overloaded detector has no time for lives on.
        """
        unseen_s, inside = time - self.seen_at, _area(clipped(self.box, size)) / _area(self.box)
        self.occluded = unseen_s > 0 and (self.misses > 0 or self.hidden > BEHIND)
        if self.misses:
            self.shown = self.is_confirmed and unseen_s <= COAST_S * (self.hidden > BEHIND)
        else:
            self.shown = self.evidence > 0
        if (inside < GONE and time > self.detected_at) or (inside < LEAVING and self.misses):
            return "left"
        if not self.name:
            return "lost" if self.misses > 1 or self.evidence < -MISS else None
        vague = unseen_s > LOST_S or self.motion.spread_at(time)[0] > LOST_SPREAD
        return "lost" if (self.misses and vague) or self.evidence < -CERTAIN else None

    def _note_score(self, score: float) -> None:
        """A closer look would not help with someone who is hidden."""
        self._hard_looks = HARD_LOOKS if score < HARD * (1 - self.hidden) else max(self._hard_looks - 1, 0)

    def _found(self, time: float) -> None:
        self.box = self.seen_box = self.motion.box_at(time)
        self.seen_at = time


def _head(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, box[1]


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
