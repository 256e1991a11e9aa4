"""An edge's messages on its disk, from the trackers' acknowledgement until the hub's commit.

Numbers run without gaps. A message that must go early leaves its row, which then travels as a Tick.
"""

import re
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from passerby.messages import Message, Presence, Signature, Tick
from passerby_workers.cluster.protocol import joined, parted
from passerby_workers.store.file import naming_damage
from passerby_workers.transport import wire
from passerby_workers.transport.ends import Delivery

FILE_NAME = "spool.db"
SIGNATURES_SHARE = 0.75
"""Past this share of its size the spool takes no signatures, which leaves the rest for tracks, zones and lines."""
PARCEL_MESSAGES = 500
PARCEL_BYTES = 200_000
CHUNK = 10_000

SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
CREATE TABLE IF NOT EXISTS spool (id TEXT NOT NULL, last INTEGER NOT NULL, erased_until TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS cursors (source TEXT PRIMARY KEY, number INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS erased (track TEXT PRIMARY KEY, heard REAL NOT NULL);
-- offset is NULL until the clock has been measured, and such a message has never been sent.
CREATE TABLE IF NOT EXISTS messages (
    number INTEGER PRIMARY KEY, time REAL NOT NULL, offset REAL, signature INTEGER NOT NULL, body BLOB);
CREATE INDEX IF NOT EXISTS signatures ON messages (time) WHERE signature;
CREATE INDEX IF NOT EXISTS unmeasured ON messages (number) WHERE offset IS NULL;
"""


class Backlog(NamedTuple):
    """`oldest` is the lowest number held, or the next one when nothing is. `since` is that message's time."""

    oldest: int
    messages: int
    size_bytes: int
    since: float | None


class Spool:
    """Safe from any thread. Its `id` is new with each new file, so a replaced disk starts a new count at the hub."""

    def __init__(self, data_dir: Path, limit_bytes: int) -> None:
        self.signatures_refused = 0
        self._path, self._limit_bytes = data_dir / FILE_NAME, limit_bytes
        self._lock = threading.RLock()
        self._offset_s: float | None = None
        self._path.touch(mode=0o600)
        self._db = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        try:
            with naming_damage(self._path):
                self._db.executescript(SCHEMA)
                first = "INSERT INTO spool SELECT ?, 0, '' WHERE NOT EXISTS (SELECT 1 FROM spool)"
                self._db.execute(first, (secrets.token_hex(6),))
                self.id: str = self._value("SELECT id FROM spool")
                self._erased = {track for (track,) in self._db.execute("SELECT track FROM erased")}
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @property
    def cursors(self) -> dict[str, int]:
        """How far each tracker's messages are stored."""
        with self._lock:
            return dict(self._db.execute("SELECT source, number FROM cursors"))

    @property
    def erased_until(self) -> str:
        return str(self._value("SELECT erased_until FROM spool"))

    def backlog(self) -> Backlog:
        with self._lock:
            last = self._value("SELECT last FROM spool")
            first = self._db.execute("SELECT number, time FROM messages ORDER BY number LIMIT 1").fetchone()
            oldest, since = first or (last + 1, None)
            return Backlog(oldest, last + 1 - oldest, self._size_bytes(), since)

    def add(self, deliveries: Sequence[Delivery]) -> bool:
        """False when it is full. Nothing is stored then, and the trackers hold what they have."""
        with self._transaction() as db:
            if (share := self._size_bytes() / self._limit_bytes) >= 1:
                return False
            messages = [kept for _, _, message in deliveries if (kept := self._without_erased(message))]
            wanted = [each for each in messages if share < SIGNATURES_SHARE or not isinstance(each, Signature)]
            rows = [
                (number, message.time, self._offset_s, isinstance(message, Signature), _body(message))  # type: ignore[union-attr]
                for number, message in enumerate(wanted, self._value("SELECT last FROM spool") + 1)
            ]
            db.executemany("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", rows)
            db.execute("UPDATE spool SET last = last + ?", (len(rows),))
            db.executemany("REPLACE INTO cursors VALUES (?, ?)", {each[0]: each[1] for each in deliveries}.items())
        self.signatures_refused += len(messages) - len(wanted)
        return True

    def read(self, first: int) -> list[Message]:
        """One parcel's worth from number `first`, on the hub's clock."""
        messages: list[Message] = []
        size_bytes = 0
        with self._lock:
            query = "SELECT number, time + offset, body FROM messages WHERE number >= ? ORDER BY number LIMIT ?"
            rows = self._db.execute(query, (first, PARCEL_MESSAGES))
            for number, time, body in rows:
                if time is None or number != first + len(messages) or size_bytes > PARCEL_BYTES:
                    break
                messages.append(Tick(time) if body is None else replace(_message(body), time=time))
                size_bytes += len(body or b"")
            rows.close()
        return messages

    def settle(self, cursor: int, offset_s: float) -> None:
        """The hub has committed up to `cursor`, and its clock is `offset_s` ahead."""
        with self._transaction() as db:
            db.execute("DELETE FROM messages WHERE number <= ? AND offset IS NOT NULL", (cursor,))
            unsent = self._value(
                "SELECT coalesce((SELECT min(number) FROM messages WHERE offset IS NULL), last + 1) FROM spool"
            )
            if (behind := cursor + 1 - unsent) > 0:
                # The file came from a backup. Under numbers that the hub has seen, new messages would pass for repeats.
                db.execute("UPDATE messages SET number = -number")
                db.execute("UPDATE messages SET number = ? - number", (behind,))
                db.execute("UPDATE spool SET last = last + ?", (behind,))
            db.execute("UPDATE messages SET offset = ? WHERE offset IS NULL", (offset_s,))
            self._offset_s = offset_s

    def erase(self, tracks: Mapping[str, str], now: float) -> None:
        """Wipe these tracks, given with their times of erasure, and take no more of them."""
        if not (new := tracks.keys() - self._erased):
            return
        with self._lock:
            self._erased |= new
            backlog = self.backlog()
        mention = re.compile(b"|".join(re.escape(track.encode()) for track in new))
        for start in range(backlog.oldest, backlog.oldest + backlog.messages, CHUNK):
            with self._transaction() as db:
                query = "SELECT number, body FROM messages WHERE number >= ? AND number < ? AND body IS NOT NULL"
                for number, body in db.execute(query, (start, start + CHUNK)).fetchall():
                    if mention.search(body):
                        kept = self._without_erased(_message(body))
                        db.execute("UPDATE messages SET body = ? WHERE number = ?", (kept and _body(kept), number))
        with self._transaction() as db:
            db.executemany("REPLACE INTO erased VALUES (?, ?)", [(track, now) for track in new])
            db.execute("UPDATE spool SET erased_until = max(erased_until, ?)", (max(tracks.values()),))
        self.wipe()

    def expire(self, signatures_before: float, everything_before: float) -> int:
        """Returns how many went. Call it again while that is CHUNK or more."""
        with self._transaction() as db:
            db.execute("DELETE FROM erased WHERE heard < ?", (everything_before,))
            blanked = db.execute(
                """UPDATE messages SET body = NULL, signature = 0
                   WHERE number IN (SELECT number FROM messages WHERE signature AND time < ? LIMIT ?)""",
                (signatures_before, CHUNK),
            )
            end = self.backlog().oldest + CHUNK
            young = "SELECT coalesce(min(number), ?2) FROM messages WHERE time >= ?1 AND number < ?2"
            deleted = db.execute(f"DELETE FROM messages WHERE number < ({young})", (everything_before, end))
            return blanked.rowcount + deleted.rowcount

    def wipe(self) -> None:
        """Deleted rows are zeroed in the file, but stay in the write-ahead log until this."""
        with self._lock, naming_damage(self._path):
            self._db.executescript(f"PRAGMA incremental_vacuum({CHUNK}); PRAGMA wal_checkpoint(TRUNCATE);")

    def _without_erased(self, message: Message) -> Message | None:
        if isinstance(message, Presence) and self._erased:
            return replace(message, targets=tuple(each for each in message.targets if each.track not in self._erased))
        return None if getattr(message, "track", None) in self._erased else message

    def _size_bytes(self) -> int:
        pragmas = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return int(self._value(f"SELECT (page_count - freelist_count) * page_size FROM {pragmas}"))

    def _value(self, query: str) -> Any:
        with self._lock:
            return self._db.execute(query).fetchall()[0][0]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, naming_damage(self._path), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db


def _body(message: Message) -> bytes:
    return joined(wire.encode([message]))


def _message(body: bytes) -> Message:
    return wire.decode(parted(body))[0]
