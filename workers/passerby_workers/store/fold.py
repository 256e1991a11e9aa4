"""The tables that follow from the events: visits, aliases, camera states, occupants and tallies."""

import sqlite3

from passerby.messages import Event

CURRENT_PART = "track = :track AND start = (SELECT max(start) FROM visits WHERE track = :track)"

_CLOSE = f"UPDATE visits SET end = max(start, :time) WHERE {CURRENT_PART}"
_NOTE_LENGTH = """UPDATE site SET longest_visit_s = length
    FROM (SELECT max(duration_s) AS length FROM visits WHERE track = :track) WHERE length > longest_visit_s"""
_NAME = f"UPDATE visits SET identity = :identity, link = :sequence WHERE {CURRENT_PART}"
_TALLY = """INSERT INTO tallies VALUES (substr(:time, 1, 16), :camera, :type, :place, :direction, 1, :seconds)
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
    # The new part takes over the end of the old one. A cut at or before the start replaces the part whole.
    "identity.split": (
        f"""REPLACE INTO visits (start, track, camera, end, identity, link)
            SELECT max(start, min(:time, coalesce(end, :time))), track, camera, end, :identity, :sequence
            FROM visits WHERE {CURRENT_PART}""",
        """UPDATE visits SET end = cut FROM (SELECT max(start) AS cut FROM visits WHERE track = :track)
            WHERE track = :track AND start < cut AND (end IS NULL OR end > cut)""",
        _NOTE_LENGTH,
    ),
    "zone.entered": ("REPLACE INTO occupants VALUES (:track, :place, :camera)", _TALLY),
    "zone.left": ("DELETE FROM occupants WHERE track = :track AND zone = :place", _TALLY),
    "line.crossed": (_TALLY,),
    "camera.online": (_SET_CAMERA,),
    "camera.offline": (_SET_CAMERA,),
}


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
    for statement in STATEMENTS.get(event.type, ()):
        db.execute(statement, values)
