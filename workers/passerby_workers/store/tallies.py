"""Anonymous counts. Those of arrivals follow from the visits, and so from every correction."""

import math
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from passerby_workers.events import unix_time

NEW, MOVED = "identity.new", "identity.moved"
_ONE_ROW = "span_s = ? AND minute = ? AND camera = ? AND type = ? AND place = ? AND direction = ?"


class Count(NamedTuple):
    """`place` is the zone, the line, or the camera that someone came from. `seconds` is their dwell or transit."""

    camera: str
    type: str
    place: str = ""
    direction: str = ""
    seconds: float = 0


class _Visit(NamedTuple):
    id: int
    track: str
    camera: str
    start: str
    began: float
    ended: float | None
    utc_offset_s: float
    has_past: bool
    arrival: str | None
    came_from: str
    transit_s: float

    @property
    def counted(self) -> Count | None:
        return Count(self.camera, self.arrival, self.came_from, "", self.transit_s) if self.arrival else None

    @property
    def until(self) -> float:
        return math.inf if self.ended is None else self.ended


_VISITS = f"SELECT {', '.join(_Visit._fields)} FROM visits"


def _keys(time: str, count: Count) -> list[tuple[int | str, ...]]:
    return [(60, time[:16], *count[:4]), (3600, f"{time[:14]}00", *count[:4])]


def add(db: sqlite3.Connection, time: str, utc_offset_s: float, count: Count) -> None:
    hour_ends = unix_time(f"{time[:14]}00Z") + 3600 - utc_offset_s
    db.executemany(
        """INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, 1, ?, ?)
           ON CONFLICT (span_s, minute, camera, type, place, direction)
           DO UPDATE SET count = count + 1, seconds = seconds + excluded.seconds""",
        [(*key, count.seconds, hour_ends) for key in _keys(time, count)],
    )


def take_back(db: sqlite3.Connection, time: str, count: Count) -> None:
    for key in _keys(time, count):
        db.execute(
            f"UPDATE tallies SET count = count - 1, seconds = round(seconds - ?, 3) WHERE {_ONE_ROW}",
            (count.seconds, *key),
        )
        db.execute(f"DELETE FROM tallies WHERE {_ONE_ROW} AND count = 0", key)


def uncount(db: sqlite3.Connection, visit: int) -> None:
    """For a visit that is about to lose its identity."""
    _count_as(db, _Visit._make(db.execute(f"{_VISITS} WHERE id = ?", (visit,)).fetchone()), None)


def delete_visits(db: sqlite3.Connection, visits: Iterable[int]) -> None:
    """They stay counted, so no later visit of the same identity may pass for its first."""
    for visit in visits:
        for key in db.execute("SELECT identity, began FROM visits WHERE id = ?", (visit,)).fetchall():
            db.execute("UPDATE visits SET has_past = 1 WHERE identity = ? AND began >= ? AND NOT has_past", key)
        db.execute("DELETE FROM visits WHERE id = ?", (visit,))


def recount(db: sqlite3.Connection, identity: int | None, since: float = -math.inf) -> None:
    """Count its visits from that site time on: the first as new, and each other as a move from where it last was."""
    values = identity, since
    earlier = db.execute(
        f"""{_VISITS} WHERE id = (SELECT id FROM visits WHERE identity = ? AND began < ?
            ORDER BY ended IS NULL DESC, ended DESC, began DESC LIMIT 1)""",
        values,
    ).fetchone()
    last = earlier and _Visit._make(earlier)
    rows = db.execute(f"{_VISITS} WHERE identity = ? AND began >= ? ORDER BY began, id", values).fetchall()
    for visit in map(_Visit._make, rows):
        _count_as(db, visit, _arrival(visit, last))
        if not last or visit.until >= last.until:
            last = visit


def _arrival(visit: _Visit, last: _Visit | None) -> Count | None:
    if last is None:
        return visit.counted if visit.has_past else Count(visit.camera, NEW)
    # A track that was cut, and proved to be one person after all, never left the view.
    if last.track == visit.track and last.until >= visit.began:
        return None
    return Count(visit.camera, MOVED, last.camera, "", round(max(visit.began - last.until, 0), 3))


def _count_as(db: sqlite3.Connection, visit: _Visit, count: Count | None) -> None:
    if count == visit.counted:
        return
    if visit.counted:
        take_back(db, visit.start, visit.counted)
    if count:
        add(db, visit.start, visit.utc_offset_s, count)
    values = (count.type, count.place, count.seconds) if count else (None, "", 0)
    db.execute("UPDATE visits SET arrival = ?, came_from = ?, transit_s = ? WHERE id = ?", (*values, visit.id))
