"""Who hides whom. Whoever stands lower in the picture is nearer."""

import math
from collections.abc import Sequence

import numpy as np

from passerby.boxes import overlaps
from passerby.messages import Box
from passerby.tracking.appearance import NO_COVERS
from passerby.tracking.track import Origin, Track

TOUCHING = 0.05


def find_covers(tracks: Sequence[Track]) -> None:
    """Note what lies in front of each track. Only tracks that the detector last found can hide another."""
    boxes = sorted((track.box for track in tracks if track.name and not track.misses), key=lambda box: box[0])
    for track in tracks:
        own = left, top, right, bottom = track.box
        area, hidden, in_front, track.overlap = (right - left) * (bottom - top), 0.0, [], 0.0
        for box in boxes:
            if box[0] >= right:
                break
            if box[2] > left and box[1] < bottom and box[3] > top and box is not own:
                shared = (min(box[2], right) - max(box[0], left)) * (min(box[3], bottom) - max(box[1], top))
                union = area + (box[2] - box[0]) * (box[3] - box[1]) - shared
                track.overlap = max(track.overlap, shared / union)
                if box[3] > bottom or track.misses:
                    hidden += shared
                    in_front.append(box)
        track.hidden = min(hidden / area, 1)
        track.covers = np.array(in_front) if in_front else NO_COVERS


def origin_of(box: Box, time: float, tracks: Sequence[Track]) -> Origin:
    """Where someone who is first seen in this box came from. Nobody appears from nowhere."""
    named = [track for track in tracks if track.name]
    shared = overlaps(np.array([box]), np.array([track.box for track in named]).reshape(-1, 4))[0].tolist()
    met = [track for track, overlap in zip(named, shared, strict=True) if overlap > TOUCHING]
    # A track that is missing just here was probably theirs.
    lost = [track.feet.seen for track in met if track.misses and track.feet.seen]
    if lost:
        return Origin(time, min(lost, key=lambda seen: math.dist(seen, box)))
    return Origin(time, box, emerged=bool(met))
