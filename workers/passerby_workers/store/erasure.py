"""Removing one person from the file, and from the bytes that SQLite leaves behind."""

import json
import sqlite3
import time
from collections.abc import Sequence

from passerby_workers.events import utc_text
from passerby_workers.store.writer import Store

_IDENTITIES = "(SELECT value FROM json_each(:identities))"
_TRACKS = "(SELECT value FROM json_each(:tracks))"
_THEIR_VISITS = f"track IN {_TRACKS} AND identity IS :identity"
# On a track that was cut, events from another person's part are that person's.
_THEIR_EVENTS = f"""identity IN {_IDENTITIES} OR track IN {_TRACKS} AND :identity IS coalesce(
    (SELECT identity FROM visits WHERE track = events.track AND start <= events.time ORDER BY start DESC LIMIT 1),
    :identity)"""


def erase(store: Store, identity: int | None, tracks: Sequence[str]) -> dict[str, int]:
    """Within a transaction, redact the person's events and delete the rest. Returns how many of each went.

    Without an identity, the person is whoever is on these undecided tracks.
    """
    db = store.db
    values = {
        "identity": identity,
        "identities": json.dumps([identity, *store.aliases(identity)] if identity else []),
        "tracks": json.dumps(list(tracks)),
        "now": utc_text(time.time()),
    }
    # A track that has since been cut belongs to someone else now, and carries on.
    db.execute(
        f"""REPLACE INTO erased_tracks SELECT track, :now FROM visits AS part
            WHERE {_THEIR_VISITS} AND start = (SELECT max(start) FROM visits WHERE track = part.track)""",
        values,
    )
    db.execute("DELETE FROM occupants WHERE track IN (SELECT track FROM erased_tracks)")
    db.execute(f"DELETE FROM verdicts WHERE link IN (SELECT sequence FROM events WHERE {_THEIR_EVENTS})", values)
    removals = {
        "events": f"""UPDATE events SET type = 'redacted', identity = NULL, track = NULL, data = NULL
                      WHERE {_THEIR_EVENTS}""",
        "visits": f"DELETE FROM visits WHERE {_THEIR_VISITS}",
        "thumbnails": f"DELETE FROM thumbnails WHERE track IN {_TRACKS}",
    }
    return {name: db.execute(statement, values).rowcount for name, statement in removals.items()}


def empty_write_ahead_log(db: sqlite3.Connection, patience_s: float) -> bool:
    """False if a reader, such as a backup, held on for longer than `patience_s`."""
    (usual_ms,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute(f"PRAGMA busy_timeout = {round(patience_s * 1000)}")
    try:
        blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        db.execute(f"PRAGMA busy_timeout = {usual_ms}")
    return not blocked
