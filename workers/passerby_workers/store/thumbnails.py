"""Each track's best pictures. None is kept or served that a mask of its camera touches."""

import json
import sqlite3
from collections.abc import Mapping, Sequence

from passerby import polygons
from passerby.messages import Signature
from passerby_workers.config.model import Config
from passerby_workers.store import fold

Masks = Mapping[str, Sequence[Sequence[polygons.Point]]]

PER_TRACK = 4
# Crops and masks are both rounded outwards to whole pixels.
MARGIN = 0.01


def masks_of(config: Config) -> Masks:
    return {name: camera.masks for name, camera in config.cameras.items()}


def is_masked(masks: Masks, camera: str, box: str) -> bool:
    """`box` is JSON, as it is stored."""
    if not (areas := masks.get(camera)):
        return False
    left, top, right, bottom = json.loads(box)
    left, top, right, bottom = left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN
    return any(polygons.overlap(area, [(left, top), (right, top), (right, bottom), (left, bottom)]) for area in areas)


def keep(db: sqlite3.Connection, shot: Signature, masks: Masks) -> None:
    """A shot may have been taken before its mask was saved, or have been dropped with its track."""
    box = json.dumps([float(side) for side in shot.box])
    last = db.execute("SELECT ended FROM visits WHERE track = ? ORDER BY start DESC LIMIT 1", (shot.track,)).fetchone()
    if not last or (last[0] is not None and shot.time > last[0]) or is_masked(masks, shot.camera, box):
        return
    seen = fold.stamp(db, shot.track, shot.time, 0).time
    db.execute(
        "INSERT INTO thumbnails VALUES (?, ?, ?, ?, ?, ?, ?)",
        (shot.track, seen, shot.time, shot.camera, box, shot.quality, shot.thumbnail),
    )
    db.execute(
        """DELETE FROM thumbnails WHERE rowid IN
           (SELECT rowid FROM thumbnails WHERE track = ? ORDER BY quality DESC LIMIT -1 OFFSET ?)""",
        (shot.track, PER_TRACK),
    )


def delete_masked(db: sqlite3.Connection, masks: Masks) -> None:
    for camera in filter(masks.get, masks):
        rows = db.execute("SELECT rowid, box FROM thumbnails WHERE camera = ?", (camera,))
        covered = [(row,) for row, box in rows if is_masked(masks, camera, box)]
        db.executemany("DELETE FROM thumbnails WHERE rowid = ?", covered)
