"""From format 1: rows get a site time, visits get ids, and the gallery and the counts are made to fit the visits."""

import sqlite3
import time
from typing import Any

import msgpack

from passerby_workers.events import unix_time, utc_text
from passerby_workers.store import tallies
from passerby_workers.store.migrations.scripts import run_script

# Format 1 cut a visit's start to the millisecond, with an offset that wavered.
SAME_START_S = 0.0015
WORKING_NOTES = {"contested", "reviewed_weight", "velocity", "crossed_at", "crossing", "clear_s"}
WORKING_NOTES |= {"doubts", "doubted_from", "doubted_at"}
ERASED_IDENTITIES = """SELECT identity FROM events WHERE type = 'identity.erased' UNION
    SELECT aliases.identity FROM aliases JOIN events ON survivor = events.identity AND type = 'identity.erased'"""


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, "0002.sql")
    db.create_function("unix_time", 1, lambda text: text and unix_time(text), deterministic=True)
    last_time, committed = db.execute(
        "SELECT (SELECT last_time FROM site), max(time) FROM cursors WHERE kind = 'link'"
    ).fetchone()
    # Site time was UTC, unless a clock that was once ahead had left it ahead.
    offset_s = min(min(unix_time(committed), time.time()) - last_time, 0.0) if committed else 0.0
    if last_time:
        db.execute("INSERT INTO clock VALUES (?, ?)", (last_time, offset_s))
    clocks = {"offset_s": offset_s, "latest": last_time or time.time()}
    _date_events(db, **clocks)
    _copy_visits(db, clocks)
    _fit_gallery(db)
    _drop_working_notes(db)
    _copy_thumbnails(db, clocks)
    db.execute(
        "UPDATE tallies SET site_time = min(unix_time(substr(minute, 1, 13) || ':00Z') - :offset_s, :latest) + 3600",
        clocks,
    )
    db.execute("CREATE INDEX tallies_by_time ON tallies (site_time)")
    for table, column in ("erased_tracks", "time"), ("cameras", "since"), ("cursors", "time"):
        db.execute(f"UPDATE {table} SET site_time = min(unix_time({column}) - :offset_s, :latest)", clocks)
    _recount(db)
    db.execute(
        f"""UPDATE events SET data = json_set(data, '$.previous', NULL)
           WHERE type = 'identity.split' AND json_extract(data, '$.previous') IN (
               SELECT CAST(identity AS TEXT) FROM ({ERASED_IDENTITIES}))"""
    )
    if counter := _records(db, "counter").get("identity"):
        db.execute("UPDATE site SET last_identity = ?", (counter["last"],))


def _records(db: sqlite3.Connection, kind: str) -> dict[str, dict[str, Any]]:
    rows = db.execute("SELECT key, value FROM records WHERE kind = ?", (kind,))
    return {key: msgpack.unpackb(value) for key, value in rows}


def _date_events(db: sqlite3.Connection, offset_s: float, latest: float) -> None:
    """An event from the future is taken to be as old as the next one that is not."""
    # A default spares rewriting the whole log.
    db.execute(f"ALTER TABLE events ADD COLUMN utc_offset_s REAL NOT NULL DEFAULT {offset_s!r}")
    horizon = utc_text(latest + offset_s + 1)
    since_first = "sequence >= (SELECT min(sequence) FROM events WHERE time > ?)"
    for sequence, seen in db.execute(
        f"SELECT sequence, time FROM events WHERE {since_first} ORDER BY sequence DESC", (horizon,)
    ).fetchall():
        if seen > horizon:
            db.execute("UPDATE events SET utc_offset_s = ? WHERE sequence = ?", (unix_time(seen) - latest, sequence))
        else:
            latest = unix_time(seen) - offset_s


def _copy_visits(db: sqlite3.Connection, clocks: dict[str, float]) -> None:
    db.execute(
        """INSERT INTO visits (start, track, camera, end, identity, link, id, began, ended, utc_offset_s)
           SELECT start, track, camera, end, identity, link, row_number() OVER (ORDER BY start, track),
                  unix_time(start) - offset_s, min(unix_time(end) - offset_s, :latest), offset_s
           FROM (SELECT *, max(:offset_s, unix_time(start) - :latest) AS offset_s FROM old_visits)""",
        clocks,
    )
    db.execute("DROP TABLE old_visits")


def _fit_gallery(db: sqlite3.Connection) -> None:
    """Each part's visit gets its exact start, and the part gets the visit's identity, where the two had drifted."""
    parts = sorted(_records(db, "part").items(), key=lambda item: item[1]["start"])
    for key, part in parts:
        track, start = part["track"], part["start"]
        visits = db.execute("SELECT id, start, began, identity FROM visits WHERE track = ? ORDER BY start", (track,))
        if part["folded"] or not (rows := visits.fetchall()):
            continue
        if not part["cut"]:
            # The track's first part shows what the offset was at the time.
            db.execute(
                """UPDATE visits SET utc_offset_s = :offset_s, began = unix_time(start) - :offset_s,
                   ended = min(unix_time(end) - :offset_s, (SELECT last_time FROM site)) WHERE track = :track""",
                {"offset_s": _offset(rows[0][1], start), "track": track},
            )
        visit, _, began, identity = min(rows, key=lambda row: abs(row[2] - start)) if part["cut"] else rows[0]
        if not part["cut"] or abs(began - start) < SAME_START_S:
            db.execute("UPDATE visits SET began = ? WHERE id = ?", (start, visit))
            if identity != part["identity"]:
                value = msgpack.packb(part | {"identity": identity})
                db.execute("UPDATE records SET value = ? WHERE kind = 'part' AND key = ?", (value, key))


def _drop_working_notes(db: sqlite3.Connection) -> None:
    """Format 1 also stored how alike strangers look, and notes on each part that serve only while it is open."""
    db.execute("DELETE FROM records WHERE kind = 'strangers'")
    for key, part in _records(db, "part").items():
        value = msgpack.packb({name: each for name, each in part.items() if name not in WORKING_NOTES})
        db.execute("UPDATE records SET value = ? WHERE kind = 'part' AND key = ?", (value, key))


def _offset(start: str, site_time: float) -> float:
    return 0.0 if utc_text(site_time) == start else unix_time(start) - site_time


def _copy_thumbnails(db: sqlite3.Connection, clocks: dict[str, float]) -> None:
    """Where in the picture they were taken was not kept, so any mask on their camera counts as covering them."""
    db.execute(
        """INSERT INTO thumbnails
           SELECT track, time, min(unix_time(time) - utc_offset_s, :latest), camera, '[0, 0, 1, 1]', quality, jpeg
           FROM old_thumbnails JOIN visits USING (track)
           WHERE start = (SELECT min(start) FROM visits WHERE track = old_thumbnails.track)""",
        clocks,
    )
    db.execute("DROP TABLE old_thumbnails")


def _recount(db: sqlite3.Connection) -> None:
    """Format 1 counted each announcement. Those that no visit rests on any more are taken back."""
    announced = """SELECT sequence, type, time, json_extract(data, '$.camera') AS camera,
                          coalesce(json_extract(data, '$.from.camera'), '') AS came_from,
                          coalesce(json_extract(data, '$.transit_s'), 0) AS transit_s,
                          json_extract(data, '$.from.track') AS origin
                   FROM events WHERE type IN ('identity.new', 'identity.moved')"""
    db.execute(
        f"""UPDATE visits SET arrival = type, came_from = announced.came_from, transit_s = announced.transit_s,
                has_past = origin IS NOT NULL AND NOT EXISTS (SELECT 1 FROM visits WHERE track = origin)
            FROM ({announced}) AS announced WHERE sequence = link"""
    )
    db.execute("UPDATE visits SET has_past = 1 WHERE link < (SELECT min(sequence) FROM events)")
    for _, kind, seen, camera, came_from, transit_s, _ in db.execute(
        f"{announced} AND sequence NOT IN (SELECT link FROM visits WHERE link IS NOT NULL)"
    ).fetchall():
        tallies.take_back(db, seen, tallies.Count(camera, kind, came_from, "", transit_s))
    for (identity,) in db.execute("SELECT DISTINCT identity FROM visits WHERE identity IS NOT NULL").fetchall():
        tallies.recount(db, identity)
