"""Retention. Each call does a bounded amount of work, so the matcher is never held up for long."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from passerby_workers.config.retention import Retention
from passerby_workers.events import utc_text
from passerby_workers.store.erasure import empty_write_ahead_log
from passerby_workers.store.writer import Store

BATCH = 2_000
# The write-ahead log and new events need room between two calls.
FILL = 0.9


@dataclass(frozen=True)
class Pruned:
    """`events_lost` and `thumbnails_lost` went to the size cap before their time. With `more`, call again soon."""

    events_lost: int
    thumbnails_lost: int
    size_bytes: int
    more: bool


def prune(store: Store, retention: Retention, now_utc_s: float, outputs: Collection[str]) -> Pruned:
    """Events that one of `outputs` has not delivered are kept past their age, but not past the size cap."""
    db = store.db
    delivered = store.cursors("output")
    deletable = min((delivered.get(name, 0) for name in outputs), default=store.head)
    events_cutoff = utc_text(max(now_utc_s - retention.events, 0))
    pictures_cutoff = utc_text(max(now_utc_s - retention.signatures, 0))
    with store.transaction(flush=False):
        # Only ever the oldest events go, so what is left has no gaps.
        oldest = db.execute(
            "SELECT time FROM events WHERE sequence <= ? ORDER BY sequence LIMIT ?", (deletable, BATCH)
        ).fetchall()
        expired = _delete_events(db, sum(1 for _ in takewhile(lambda row: row[0] < events_cutoff, oldest)))
        removed = [expired, _delete_thumbnails(db, pictures_cutoff, BATCH), _delete_history(db, events_cutoff)]
        events_lost = thumbnails_lost = 0
        if not any(removed) and (excess := 1 - FILL * retention.size / _used_bytes(db)) > 0:
            # Pictures are large and matter least.
            thumbnails_lost = _delete_thumbnails(db, "9", BATCH // 20)
            if not thumbnails_lost:
                (first,) = db.execute("SELECT coalesce(min(sequence), 0) FROM events").fetchone()
                events_lost = _delete_events(db, min(BATCH, int(excess * (store.head - first)) + 1))
                if start := db.execute("SELECT time FROM events ORDER BY sequence LIMIT 1").fetchone():
                    _delete_history(db, start[0])
    more = BATCH in removed or bool(events_lost or thumbnails_lost)
    if not more:
        db.executescript(f"PRAGMA incremental_vacuum({BATCH})")
        empty_write_ahead_log(db, patience_s=0.05)
    return Pruned(events_lost, thumbnails_lost, _used_bytes(db), more)


def _used_bytes(db: sqlite3.Connection) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(db.execute(query).fetchone()[0])


def _delete_events(db: sqlite3.Connection, count: int) -> int:
    return db.execute("DELETE FROM events WHERE sequence < (SELECT min(sequence) FROM events) + ?", (count,)).rowcount


def _delete_thumbnails(db: sqlite3.Connection, before: str, most: int) -> int:
    return db.execute(
        "DELETE FROM thumbnails WHERE rowid IN (SELECT rowid FROM thumbnails WHERE time < ? ORDER BY time LIMIT ?)",
        (before, most),
    ).rowcount


def _delete_history(db: sqlite3.Connection, before: str) -> int:
    """Delete what was derived from events of that age. Returns the size of the largest batch."""
    values = {"before": before, "most": BATCH}
    gone = db.execute(
        """DELETE FROM visits WHERE (start, track) IN
           (SELECT start, track FROM visits WHERE start < :before AND end < :before LIMIT :most) RETURNING identity""",
        values,
    ).fetchall()
    db.executemany(
        "DELETE FROM aliases WHERE survivor = ?1 AND NOT EXISTS (SELECT 1 FROM visits WHERE identity = ?1)", set(gone)
    )
    tallies = db.execute(
        """DELETE FROM tallies WHERE (span_s, minute, camera, type, place, direction) IN
           (SELECT span_s, minute, camera, type, place, direction FROM tallies
            WHERE span_s IN (60, 3600) AND minute < substr(:before, 1, 13) LIMIT :most)""",
        values,
    ).rowcount
    db.execute("DELETE FROM erased_tracks WHERE time < :before", values)
    db.execute("DELETE FROM cursors WHERE kind = 'link' AND time < :before", values)
    db.execute("DELETE FROM cameras WHERE NOT online AND since < :before", values)
    return max(len(gone), tallies)
