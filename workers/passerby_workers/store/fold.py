"""The tables that follow from the events: visits, aliases, camera states, occupants and tallies."""

import sqlite3
from typing import NamedTuple

from passerby.messages import Event
from passerby_workers.events import utc_text
from passerby_workers.store import tallies
from passerby_workers.store.tallies import Count

_NOTE_LENGTH = """UPDATE site SET longest_visit_s = length
    FROM (SELECT max(duration_s) AS length FROM visits WHERE track = ?) WHERE length > longest_visit_s"""


class Stamp(NamedTuple):
    """A site time in UTC, and what was added to get that."""

    time: str
    utc_offset_s: float


class _Part(NamedTuple):
    id: int
    start: str
    began: float
    identity: int | None


def stamp(db: sqlite3.Connection, track: str | None, site_time: float, utc_offset_s: float) -> Stamp:
    """A track keeps to the clock as it stood at its start, so that a step cannot stretch or reorder its visits."""
    known = db.execute(
        "SELECT start, began, utc_offset_s FROM visits WHERE track = ? ORDER BY began = ? DESC, start DESC LIMIT 1",
        (track, site_time),
    ).fetchone()
    start, began, utc_offset_s = known or ("", None, utc_offset_s)
    return Stamp(start if began == site_time else utc_text(site_time + utc_offset_s), utc_offset_s)


def is_restatement(event: Event) -> bool:
    return event.type == "identity.split" and event.data.get("reasons", {}).get("cause") == "restated"


def apply(db: sqlite3.Connection, sequence: int, when: Stamp, event: Event, restatement_follows: bool) -> None:
    data, track, camera = event.data, event.data.get("track"), event.data.get("camera", "")
    match event.type:
        case "track.started":
            db.execute(
                """INSERT OR IGNORE INTO visits (start, utc_offset_s, track, camera, id, began)
                   VALUES (?, ?, ?, ?, ?, ?)""",
                (*when, track, camera, sequence, event.time),
            )
            tallies.add(db, *when, Count(camera, event.type))
        case "track.ended":
            db.execute("DELETE FROM occupants WHERE track = ?", (track,))
            for part in _parts(db, track)[-1:]:
                _close(db, part, when, event)
        case "identity.new" | "identity.moved":
            for part in _parts(db, track)[-1:]:
                _name(db, part, event.identity, sequence)
        case "identity.split":
            _split(db, sequence, when, event, restatement_follows)
        case "identity.merged":
            numbers = event.identity, int(data["merged"])
            db.execute("UPDATE visits SET identity = ? WHERE identity = ?", numbers)
            db.execute("UPDATE aliases SET survivor = ? WHERE survivor = ?", numbers)
            db.execute("REPLACE INTO aliases (survivor, identity) VALUES (?, ?)", numbers)
            tallies.recount(db, event.identity)
        case "zone.entered":
            db.execute("REPLACE INTO occupants VALUES (?, ?, ?)", (track, data["zone"], camera))
            tallies.add(db, *when, Count(camera, event.type, data["zone"]))
        case "zone.left":
            db.execute("DELETE FROM occupants WHERE track = ? AND zone = ?", (track, data["zone"]))
            tallies.add(db, *when, Count(camera, event.type, data["zone"], seconds=data["dwell_s"]))
        case "line.crossed":
            tallies.add(db, *when, Count(camera, event.type, data["line"], data["direction"] or ""))
        case "camera.online" | "camera.offline":
            online = event.type == "camera.online"
            db.execute("REPLACE INTO cameras VALUES (?, ?, ?, ?)", (camera, online, when.time, event.time))


def _parts(db: sqlite3.Connection, track: str | None) -> list[_Part]:
    rows = db.execute("SELECT id, start, began, identity FROM visits WHERE track = ? ORDER BY start", (track,))
    return [_Part._make(row) for row in rows]


def _close(db: sqlite3.Connection, part: _Part, when: Stamp, event: Event) -> None:
    db.execute(
        "UPDATE visits SET end = max(start, ?), ended = max(began, ?) WHERE id = ?", (when.time, event.time, part.id)
    )
    db.execute(_NOTE_LENGTH, (event.data["track"],))
    tallies.recount(db, part.identity, part.began)


def _name(db: sqlite3.Connection, part: _Part, identity: int | None, link: int | None) -> None:
    tallies.uncount(db, part.id)
    db.execute("UPDATE visits SET identity = ?, link = ?, has_past = 0 WHERE id = ?", (identity, link, part.id))
    for changed in {part.identity, identity} - {None}:
        tallies.recount(db, changed, part.began)


def _split(db: sqlite3.Connection, sequence: int, when: Stamp, event: Event, restatement_follows: bool) -> None:
    """The new part replaces the track from the cut onwards. Parts that are stated again keep their ids and links."""
    parts = _parts(db, event.data["track"])
    if not (earlier := [part for part in parts if part.start <= when.time]):
        return
    part = earlier[-1]
    for replaced in () if restatement_follows else parts[len(earlier) :]:
        _name(db, replaced, None, None)
        db.execute(
            "UPDATE visits SET (end, ended) = (SELECT end, ended FROM visits WHERE id = ?) WHERE id = ?",
            (replaced.id, part.id),
        )
        db.execute("DELETE FROM visits WHERE id = ?", (replaced.id,))
    if part.start < when.time:
        db.execute(
            """INSERT INTO visits (start, utc_offset_s, track, camera, id, began, end, ended)
               SELECT :time, :offset_s, track, camera, :sequence, :began, max(end, :time), max(ended, :began)
               FROM visits WHERE id = :cut""",
            {
                "time": when.time,
                "offset_s": when.utc_offset_s,
                "sequence": sequence,
                "began": event.time,
                "cut": part.id,
            },
        )
        _close(db, part, when, event)
        _name(db, _Part(sequence, when.time, event.time, None), event.identity, sequence)
    elif not is_restatement(event) or part.identity != event.identity:
        db.execute("UPDATE visits SET began = ? WHERE id = ?", (event.time, part.id))
        _name(db, part, event.identity, sequence)
    db.execute(_NOTE_LENGTH, (event.data["track"],))
