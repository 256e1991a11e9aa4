"""The tables that follow from the events: visits, aliases, camera states, occupants and tallies."""

import sqlite3
from datetime import datetime, timedelta

from passerby.messages import Event

CURRENT_PART = "track = :track AND start = (SELECT max(start) FROM visits WHERE track = :track)"

_CLOSE = f"UPDATE visits SET end = max(start, :time) WHERE {CURRENT_PART}"
_NOTE_LENGTH = """UPDATE site SET longest_visit_s = length
    FROM (SELECT max(duration_s) AS length FROM visits WHERE track = :track) WHERE length > longest_visit_s"""
_NAME = f"UPDATE visits SET identity = :identity, link = :sequence WHERE {CURRENT_PART}"
_TALLY = """INSERT INTO tallies VALUES
    (60, substr(:time, 1, 16), :camera, :type, :place, :direction, 1, :seconds),
    (3600, substr(:time, 1, 14) || '00', :camera, :type, :place, :direction, 1, :seconds)
    ON CONFLICT DO UPDATE SET count = count + 1, seconds = seconds + :seconds"""
_SET_CAMERA = "REPLACE INTO cameras VALUES (:camera, :type = 'camera.online', :time)"

STATEMENTS = {
    "track.started": (
        "INSERT OR IGNORE INTO visits (start, track, camera) VALUES (:time, :track, :camera)",
        _TALLY,
    ),
    "track.ended": (_CLOSE, _NOTE_LENGTH, "DELETE FROM occupants WHERE track = :track"),
    "identity.new": (_NAME, _TALLY),
    "identity.moved": (_NAME, _TALLY),
    "identity.merged": (
        "UPDATE visits SET identity = :identity WHERE identity = :merged",
        "UPDATE aliases SET survivor = :identity WHERE survivor = :merged",
        "REPLACE INTO aliases VALUES (:merged, :identity)",
    ),
    # The new part replaces all of the track from the cut onwards.
    "identity.split": (
        f"""REPLACE INTO visits (start, track, camera, end, identity, link)
            SELECT :cut, track, camera, end, :identity, :sequence FROM visits WHERE {CURRENT_PART}""",
        "DELETE FROM visits WHERE track = :track AND start > :cut",
        "UPDATE visits SET end = :cut WHERE track = :track AND start < :cut AND (end IS NULL OR end > :cut)",
        _NOTE_LENGTH,
    ),
    "zone.entered": ("REPLACE INTO occupants VALUES (:track, :place, :camera)", _TALLY),
    "zone.left": ("DELETE FROM occupants WHERE track = :track AND zone = :place", _TALLY),
    "line.crossed": (_TALLY,),
    "camera.online": (_SET_CAMERA,),
    "camera.offline": (_SET_CAMERA,),
}


def _cut(db: sqlite3.Connection, track: str, time: str) -> str:
    """Where a split falls: within the track, and on a part's start if only rounding tells them apart."""
    parts = db.execute("SELECT start, end FROM visits WHERE track = ? ORDER BY start", (track,)).fetchall()
    for start, _ in parts:
        if abs(datetime.fromisoformat(start) - datetime.fromisoformat(time)) <= timedelta(milliseconds=1):
            return str(start)
    return max(parts[0][0], min(time, parts[-1][1] or time)) if parts else time


def apply(db: sqlite3.Connection, sequence: int, time: str, event: Event) -> None:
    data = event.data
    values = {
        "sequence": sequence,
        "type": event.type,
        "time": time,
        "identity": event.identity,
        "camera": data.get("camera", ""),
        "track": data.get("track"),
        "merged": int(data.get("merged", 0)),
        "place": data.get("zone") or data.get("line") or data.get("from", {}).get("camera", ""),
        "direction": data.get("direction") or "",
        "seconds": data.get("dwell_s") or data.get("transit_s") or 0,
    }
    if event.type == "identity.split":
        values["cut"] = _cut(db, data["track"], time)
    for statement in STATEMENTS.get(event.type, ()):
        db.execute(statement, values)
