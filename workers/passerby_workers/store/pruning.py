"""Retention. Each call does a bounded amount of work, so the matcher is never held up for long."""

import sqlite3
import time
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from passerby_workers.config.retention import Retention
from passerby_workers.events import unix_time
from passerby_workers.store import folder, timeline
from passerby_workers.store.tallies import delete_visits
from passerby_workers.store.writer import Store

BATCH = 2_000
# The write-ahead log and new events need room between two calls.
FILL = 0.9
OUTPUT_GRACE = 2
"""An event waits for an output until it is this many times as old as retention allows."""
EVERYTHING = float("inf")


@dataclass(frozen=True)
class Pruned:
    """`events_lost` and `thumbnails_lost` went before their time, as the store was at `limit_bytes`.

    `undelivered` events went without having reached an output. `held_back` is whether expired events are being kept
    because a long stop is not believed yet. With `more`, call again soon.
    """

    events_lost: int
    thumbnails_lost: int
    undelivered: int
    held_back: bool
    size_bytes: int
    limit_bytes: int
    more: bool


def prune(store: Store, retention: Retention, now: float, outputs: Collection[str]) -> Pruned:
    """`now` is site time."""
    db, data_dir = store.db, store.path.parent
    folder.drop_ballast_if_full(data_dir)
    # A deleted row may dirty a page of its own, and all of those must fit in what the ballast frees.
    batch = min(BATCH, max(folder.reserve_bytes(data_dir) // 32_000, 10))
    room = _room_bytes(store)
    delivered = store.cursors("output")
    deletable = min((delivered.get(name, 0) for name in outputs), default=store.head)
    with store.transaction(flush=False):
        cutoff, overdue = (timeline.cutoff(db, now, times * retention.events) for times in (1, OUTPUT_GRACE))
        overdue = min(overdue, cutoff)
        expired = _oldest_events(db, batch, cutoff, deletable, overdue)
        _delete_events(db, expired)
        removed = [
            len(expired),
            _delete_thumbnails(db, now - retention.signatures, batch),
            _delete_history(db, cutoff, batch),
        ]
        timeline.forget(db, overdue)
        impatient = timeline.cutoff(db, now, retention.events, patient=False)
        held_back = not expired and bool(_oldest_events(db, 1, impatient, deletable, overdue))
        excess = 1 - min(FILL * retention.size, room) / _used_bytes(db)
        events_lost, thumbnails_lost = _make_room(store, excess, batch) if excess > 0 and not any(removed) else (0, 0)
    more = batch in removed or bool(events_lost or thumbnails_lost)
    if not more:
        db.executescript(f"PRAGMA incremental_vacuum({batch})")
        _delete_replaced(store, retention)
    if not more or store.ceiling_bytes:
        store.empty_write_ahead_log(patience_s=0.05)
    undelivered = sum(sequence > deletable for sequence in expired)
    limit = min(int(retention.size), room)
    return Pruned(events_lost, thumbnails_lost, undelivered, held_back, _used_bytes(db), limit, more)


def _room_bytes(store: Store) -> int:
    """On a volume that is nearly full the store stops growing. It does not shrink, as others may be filling it."""
    data_dir = store.path.parent
    if spare := folder.spare_bytes(data_dir):
        store.ceiling_bytes = None
        return _pages_bytes(store.db, "page_count") + spare
    # One that is this small is not what fills the volume, and would have nothing left.
    store.ceiling_bytes = store.ceiling_bytes or max(_used_bytes(store.db), folder.reserve_bytes(data_dir) // 4)
    return store.ceiling_bytes


def _make_room(store: Store, excess: float, batch: int) -> tuple[int, int]:
    """Remove about that share. Returns how many events and thumbnails went. Pictures are large and matter least."""
    db = store.db
    if thumbnails := _delete_thumbnails(db, EVERYTHING, batch // 20 + 1):
        return 0, thumbnails
    (first,) = db.execute("SELECT coalesce(min(sequence), 0) FROM events").fetchone()
    lost = _oldest_events(db, min(batch, int(excess * (store.head - first)) + 1), EVERYTHING, store.head, EVERYTHING)
    _delete_events(db, lost)
    if start := db.execute("SELECT time, utc_offset_s FROM events ORDER BY sequence LIMIT 1").fetchone():
        _delete_history(db, unix_time(start[0]) - start[1], batch)
    return len(lost), 0


def _pages_bytes(db: sqlite3.Connection, count: str) -> int:
    return int(db.execute(f"SELECT {count} * page_size FROM pragma_{count}, pragma_page_size").fetchone()[0])


def _used_bytes(db: sqlite3.Connection) -> int:
    return _pages_bytes(db, "page_count") - _pages_bytes(db, "freelist_count")


def _oldest_events(db: sqlite3.Connection, most: int, cutoff: float, delivered: int, overdue: float) -> list[int]:
    """Only ever the oldest go, so what is left has no gaps. Those past `delivered` have to be `overdue`."""
    rows = db.execute("SELECT sequence, time, utc_offset_s FROM events ORDER BY sequence LIMIT ?", (most,))
    old = takewhile(lambda row: unix_time(row[1]) - row[2] < (cutoff if row[0] <= delivered else overdue), rows)
    return [sequence for sequence, _, _ in old]


def _delete_events(db: sqlite3.Connection, oldest: list[int]) -> None:
    db.execute("DELETE FROM events WHERE sequence <= ?", (max(oldest, default=0),))


def _delete_thumbnails(db: sqlite3.Connection, before: float, most: int) -> int:
    return db.execute(
        """DELETE FROM thumbnails WHERE rowid IN
           (SELECT rowid FROM thumbnails WHERE site_time < ? ORDER BY site_time LIMIT ?)""",
        (before, most),
    ).rowcount


def _delete_history(db: sqlite3.Connection, before: float, most: int) -> int:
    """Delete what was derived from events of that age. Returns the size of the largest batch."""
    values = {"before": before, "most": most}
    gone = db.execute("SELECT id, identity, track FROM visits WHERE ended < :before LIMIT :most", values).fetchall()
    delete_visits(db, [visit for visit, _, _ in gone])
    db.executemany(
        "DELETE FROM aliases WHERE survivor = ?1 AND NOT EXISTS (SELECT 1 FROM visits WHERE identity = ?1)",
        {(identity,) for _, identity, _ in gone},
    )
    db.executemany(
        "DELETE FROM thumbnails WHERE track = ?1 AND NOT EXISTS (SELECT 1 FROM visits WHERE track = ?1)",
        {(track,) for _, _, track in gone},
    )
    tallies = db.execute(
        """DELETE FROM tallies WHERE (span_s, minute, camera, type, place, direction) IN
           (SELECT span_s, minute, camera, type, place, direction FROM tallies
            WHERE site_time < :before LIMIT :most)""",
        values,
    ).rowcount
    db.execute("DELETE FROM erased_tracks WHERE site_time < :before", values)
    db.execute("DELETE FROM cursors WHERE kind = 'link' AND site_time < :before", values)
    db.execute("DELETE FROM cameras WHERE NOT online AND site_time < :before", values)
    return max(len(gone), tallies)


def _delete_replaced(store: Store, retention: Retention) -> None:
    for path in folder.replaced_files(store.path.parent):
        if abs(time.time() - path.stat().st_mtime) > retention.signatures:
            path.unlink()
