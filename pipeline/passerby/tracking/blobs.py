"""The detector that needs no model: whatever differs from the empty scene of a fixed camera.

A blob is not a person. Two people can make one and a pillar can cut one in two, so blobs are read against the tracks.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from passerby.boxes import areas, intersections
from passerby.messages import Box
from passerby.pictures import Pixels
from passerby.tracking.background import MARGIN, Background
from passerby.tracking.detection import FAINT, Detection
from passerby.tracking.schedule import Look
from passerby.tracking.track import Track

LEAST_NEW_CELLS = 24
CLAIM = 0.35
"""The share of the smaller of a blob and a track that they must have in common to belong together."""
WHOLE, PART = 0.8, FAINT
"""Scores. A part keeps a track alive but teaches it nothing."""
PART_NOISE = 4.0
SLACK = 0.2
"""A blob that is larger than its track by more than this share of a height holds someone else as well."""
SHRUNK = 0.7
"""One that is less than this share as wide or as tall is partly hidden."""
SLIVER, STOUT = 0.23, 0.55
"""A whole person's width lies between these shares of their height."""
SETTLED_HITS = 3
"""A track's size is trusted after this many blobs."""
YIELD = 0.02
GHOST = 0.8

_Found = tuple[Box, float]


class MotionDetector:
    def __init__(self, background: Background) -> None:
        self._background = background

    def look(self, yuv: Pixels, time: float, tracks: Sequence[Track]) -> Look | None:
        background = self._background
        if not tracks and not background.is_stirring:
            return None
        blobs = [blob for blob in background.blobs(background.foreground) if not _clear_ghost(blob, background)]
        named = [track for track in tracks if track.name]
        boxes, own = np.array(blobs).reshape(-1, 4), np.array([track.box for track in named]).reshape(-1, 4)
        claims = intersections(boxes, own) > CLAIM * np.minimum(areas(boxes)[:, None], areas(own))
        found: list[_Found] = []
        parts: dict[Track, list[Box]] = {}
        merged: set[Track] = set()
        for blob, claim in zip(blobs, claims, strict=True):
            claimants = [named[at] for at in np.flatnonzero(claim)]
            if not claimants:
                found += _newcomer(blob, background)
                continue
            nearest = max(claimants, key=lambda track: (not track.misses, track.motion.size))
            if len(claimants) > 1 and not _fits(blob, nearest):
                merged.update(claimants)
                found += [(_holding(track.box, blob), PART) for track in claimants if not track.misses]
            else:
                parts.setdefault(nearest, []).append(blob)
        for track, own_blobs in parts.items():
            if track not in merged:
                found += _read(track, own_blobs, background)
        return Look([Detection(box, score, PART_NOISE if score == PART else 1) for box, score in found], list(tracks))


def _clear_ghost(blob: Box, background: Background) -> bool:
    """Where something has left, the outline is in the scene and not in the picture. Such a place is learnt at once."""
    cells = background.cells_of(blob, MARGIN)
    mask, now, scene = background.foreground[cells], background.picture[0][cells], background.scene[0][cells]
    if background.moves_in(blob):
        return False
    outline = mask[:, 1:] != mask[:, :-1]
    now_edge, scene_edge = (np.abs(np.diff(luma.astype(np.float32)))[outline].sum() for luma in (now, scene))
    if now_edge >= GHOST * scene_edge:
        return False
    background.scene[:, *cells] = background.picture[:, *cells]
    return True


def _newcomer(blob: Box, background: Background) -> list[_Found]:
    """Only what moves starts a track, and not while it is a sliver or still coming in from the side."""
    left, top, right, bottom = blob
    cells = background.cells_of(blob)
    entering = (left <= 0 or right >= background.size[0] - 1) and right - left < STOUT * (bottom - top)
    if entering or right - left < SLIVER * (bottom - top) or not background.moving[cells].any():
        return []
    return [(blob, WHOLE)] * (cv2.countNonZero(background.foreground[cells]) >= LEAST_NEW_CELLS)


def _fits(blob: Box, track: Track) -> bool:
    left, top, right, bottom = track.box
    slack = SLACK * (bottom - top)
    return blob[2] - blob[0] <= right - left + slack and blob[3] - blob[1] <= bottom - top + slack


def _read(track: Track, blobs: list[Box], background: Background) -> list[_Found]:
    """What the blobs that one track has to itself say about it."""
    left, top, right, bottom = track.box
    corners = np.array(blobs)
    blob: Box = (*corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist())
    apart = areas(corners).sum() < areas(np.array(blob)) / 2 or not _fits(blob, track)
    if len(blobs) > 1 and apart:
        # Two who were taken for one have parted.
        return [(each, WHOLE) for each in blobs if areas(np.array(each)) > CLAIM * areas(corners).max()]
    if track.hits > SETTLED_HITS and not _fits(blob, track):
        # Someone without a track has joined it, and gets one when they part.
        return [(_holding(_grown(track.box, YIELD, YIELD / 2), blob), PART)]
    narrow, short = blob[2] - blob[0] < SHRUNK * (right - left), blob[3] - blob[1] < SHRUNK * (bottom - top)
    slim = right - left < STOUT * (bottom - top) or blob[2] - blob[0] < SLIVER * (blob[3] - blob[1])
    if (narrow or short) and slim and track.hits > SETTLED_HITS:
        return [(_holding(_grown(track.box, -YIELD * narrow, -YIELD * short), blob), PART)]
    return [(blob, WHOLE)]


def _grown(box: Box, across: float, down: float) -> Box:
    """A size that is being held gives way a little each time, in case it was wrong."""
    dx, dy = across * (box[2] - box[0]), down * (box[3] - box[1])
    return box[0] - dx, box[1] - dy, box[2] + dx, box[3] + dy


def _holding(box: Box, blob: Box) -> Box:
    """`box` moved as little as it takes for the smaller of the two to lie within the other."""
    dx, dy = (sorted((0, blob[axis] - box[axis], blob[axis + 2] - box[axis + 2]))[1] for axis in (0, 1))
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy
