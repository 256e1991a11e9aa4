"""Following tracks between detections: who hides whom, the search, and how soon each needs the detector again."""

import math
from collections.abc import Sequence

import numpy as np

from passerby.pictures import Pixels
from passerby.tracking.appearance import NO_COVERS
from passerby.tracking.background import Background
from passerby.tracking.track import Track

TWIN = 0.7
"""The overlap at which two tracks may be on one person."""
REACH = 2.5
"""In standard deviations of the filter."""
LEAST_CONFIDENCE, MOST_STRANGENESS = 0.22, 2.5
NOISE = 1.0
"""A search's error relative to a detection's, before it is divided by the confidence."""
STRIDE = 0.06
"""A steady track is searched for when it should have moved by this share of its size."""
STEADY = 0.025
"""A search that ends within this share of the prediction confirms it."""
STILL_S = 1.0

# Factors on the pace at which doubt grows.
STILL, LOST, MATURE = 0.25, 0.3, 0.35
CROWDED, UNSURE, FAINT, UNNAMED, YOUNG = 1.3, 1.4, 1.5, 2.0, 2.5


def find_covers(tracks: Sequence[Track]) -> None:
    """Note what lies in front of each track. Whoever stands lower in the picture is nearer."""
    solid = sorted((track for track in tracks if track.name and not track.misses), key=lambda track: track.box[0])
    boxes = [track.box for track in solid]
    for track in tracks:
        own = left, top, right, bottom = track.box
        area, hidden, in_front, track.twin = (right - left) * (bottom - top), 0.0, [], False
        track.alone = True
        for box in boxes:
            if box[0] >= right:
                break
            if box[2] > left and box[1] < bottom and box[3] > top and box is not own:
                shared = (min(box[2], right) - max(box[0], left)) * (min(box[3], bottom) - max(box[1], top))
                track.alone = False
                track.twin |= shared > TWIN * (area + (box[2] - box[0]) * (box[3] - box[1]) - shared)
                if box[3] > bottom or track.misses:
                    hidden += shared
                    in_front.append(box)
        track.hidden = min(hidden / area, 1)
        track.covers = np.array(in_front) if in_front else NO_COVERS


def pursue(track: Track, yuv: Pixels, time: float, rest_s: float) -> bool:
    """Search for a track unless it may rest, which a steady one may for `rest_s`. Say whether it was searched for."""
    motion, rested_s = track.motion, time - track.seen_at
    # Once the detector has missed it, the search would only latch on to whatever took its place.
    if track.misses or (track.steady and rested_s < rest_s and motion.speed * rested_s < STRIDE):
        return False
    across, down = motion.spread_at(time)
    reach = REACH * across * motion.size, REACH * down * motion.size
    box, confidence, strangeness, visible = track.appearance.search(yuv, track.box, reach, track.covers)
    strayed = (
        math.hypot(box[0] + box[2] - track.box[0] - track.box[2], box[1] + box[3] - track.box[1] - track.box[3]) / 2
    )
    track.steady = strayed < STEADY * motion.size and track.hits > 1
    if confidence > LEAST_CONFIDENCE and strangeness < MOST_STRANGENESS:
        # A filter step costs as much as the search, and one that confirms the prediction would change little.
        if not track.steady or time - motion.time > rest_s:
            motion.follow(time, box, NOISE * max(strangeness, 1) / (confidence * visible))
        track.found(time)
        track.unsure = False
    else:
        track.unsure = visible > 0.5
    return True


def pace_of_doubt(track: Track, time: float, background: Background) -> float:
    """1 for a walking person who is easy to follow."""
    if time - track.moved_at > 0.5 * STILL_S:
        moving = background.moving[background.cells_of(track.box)]
        if np.count_nonzero(moving) > 0.03 * moving.size:
            track.moved_at = time
    pace = STILL if time - track.moved_at > STILL_S else 1.0
    if track.misses > 1:
        return pace * LOST
    if track.unsure or track.misses:
        pace *= UNSURE
    if track.hidden > 0.1:
        pace *= CROWDED
    if track.score < 0.6:
        pace *= FAINT
    if track.hits < 3:
        pace *= YOUNG
    elif track.hits > 8 and track.alone and not track.unsure:
        pace *= MATURE
    return pace if track.name else pace * UNNAMED
