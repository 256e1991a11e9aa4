"""Knowing a copy that was put back from the store itself, and carrying on from it without using an id twice."""

import logging
import sqlite3
import time
from pathlib import Path

from passerby_workers.store.file import is_backup
from passerby_workers.store.ledger import Erasure, Heading, Ledger, Marks
from passerby_workers.store.migrations.format_2 import ERASED_IDENTITIES

log = logging.getLogger(__name__)

# The ledger may be some seconds behind after a power cut.
MARGIN = Marks(sequence=100_000, identity=1_000, erasures=0)
# Without a ledger, ids skip more than any site could have used since the copy was taken.
MOST_EVENTS_PER_S, MOST_IDENTITIES_PER_S = 10_000, 100
LEAST_SKIPPED_S = 600


def ledger_of(db: sqlite3.Connection, data_dir: Path) -> Ledger:
    return Ledger(data_dir, db.execute("SELECT id FROM site").fetchone()[0])


def marks_of(db: sqlite3.Connection) -> Marks:
    return Marks(*db.execute("SELECT head, last_identity, erasures FROM site").fetchone())


def is_copy(db: sqlite3.Connection, ledger: Ledger) -> bool:
    # The ledger is read first, as a running site marks it only after each commit.
    heading, marks = ledger.heading(), marks_of(db)
    return not heading or is_backup(db) or any(ours < noted for ours, noted in zip(marks, heading.marks, strict=True))


def begin_ledger(db: sqlite3.Connection, data_dir: Path) -> None:
    """For a store that is new, or from before there were ledgers, whose log then says who was erased."""
    if is_backup(db) or (ledger := ledger_of(db, data_dir)).heading():
        return
    identities = db.execute(ERASED_IDENTITIES)
    tracks = db.execute(
        "SELECT track, coalesce(max(end), '') FROM erased_tracks LEFT JOIN visits USING (track) GROUP BY track"
    )
    erased = Erasure([identity for (identity,) in identities], [(track, since, None) for track, since in tracks])
    (since,) = db.execute("SELECT coalesce((SELECT min(sequence) FROM events) - 1, head) FROM site").fetchone()
    ledger.begin(Heading(marks_of(db), since), [erased] if any(erased) else [])


def report(erasures_kept: bool) -> None:
    if erasures_kept:
        log.warning("the store was restored from a copy: ids carry on past a gap, and erasures hold")
    else:
        log.warning("the store was restored from a copy, without its ledger: repeat every erasure made since then")


def marks_beyond(db: sqlite3.Connection, heading: Heading | None) -> Marks:
    """Past everything that the site may have given out since the copy was taken."""
    ours = marks_of(db)
    if heading:
        return Marks(*(max(pair) + margin for *pair, margin in zip(ours, heading.marks, MARGIN, strict=True)))
    (taken,) = db.execute(
        "SELECT coalesce((SELECT site_time + utc_offset_s FROM clock), last_time) FROM site"
    ).fetchone()
    since_s = abs(time.time() - taken) + LEAST_SKIPPED_S
    skipped = round(MOST_EVENTS_PER_S * since_s), round(MOST_IDENTITIES_PER_S * since_s)
    return Marks(ours.sequence + skipped[0], ours.identity + skipped[1], ours.erasures)
