"""The one writer. Input, gallery change and events commit in one transaction."""

import fcntl
import json
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgpack

from passerby.errors import InputError
from passerby.messages import Event, Message, Record, Signature
from passerby_workers.events import Body, envelope, utc_text
from passerby_workers.store import fold
from passerby_workers.store.file import FILE_NAME, naming_damage, open_for_writing
from passerby_workers.store.reader import Reader

THUMBNAILS_PER_TRACK = 4


class InUse(InputError):
    """Another process writes to this store."""


class Store(Reader):
    """`site` names a new store; it is random unless given. A scratch store need not be `durable`.

    `check` reads every page first, and refuses a damaged file.
    """

    def __init__(self, data_dir: Path, *, site: str | None = None, durable: bool = True, check: bool = True) -> None:
        super().__init__(data_dir)
        self._durable = durable
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = os.open(data_dir / f"{FILE_NAME}.lock", os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise InputError(f"cannot write to the data folder {data_dir}: {error.strerror}") from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._db = self.db = open_for_writing(self.path, site, check)
        except BaseException as error:
            os.close(self._lock)
            if isinstance(error, BlockingIOError):
                raise InUse(f"another Passerby is writing to {data_dir}") from None
            raise

    def close(self) -> None:
        if self._db is not None:
            super().close()
            os.close(self._lock)

    @contextmanager
    def transaction(self, *, flush: bool = True) -> Iterator[None]:
        """Without `flush` the commit survives a killed process but not a power cut, and costs no wait for the disk."""
        self.db.execute(f"PRAGMA synchronous = {'OFF' if not self._durable else 'FULL' if flush else 'NORMAL'}")
        with naming_damage(self.path), self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def write(self, changes: Iterable[Message], utc_offset_s: float) -> list[Body]:
        """Within a transaction, add the matcher's output. Returns the new events as consumers will see them."""
        site, head = self.db.execute("SELECT id, head FROM site").fetchone()
        bodies: list[Body] = []
        records = {}
        for change in changes:
            if isinstance(change, Event):
                bodies.append(self._append(site, head + len(bodies) + 1, utc_text(change.time + utc_offset_s), change))
            elif isinstance(change, Record):
                records[change.kind, change.key] = change.value
        for (kind, key), value in records.items():
            if value is None:
                self.db.execute("DELETE FROM records WHERE kind = ? AND key = ?", (kind, key))
            else:
                self.db.execute(
                    "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
                    (kind, key, msgpack.packb(value)),
                )
        if bodies:
            self.db.execute("UPDATE site SET head = ?", (head + len(bodies),))
        return bodies

    def _append(self, site: str, sequence: int, seen: str, event: Event) -> Body:
        track = event.data.get("track")
        if track is not None and self.is_erased(track):
            self.db.execute("INSERT INTO events (sequence, type, time) VALUES (?, 'redacted', ?)", (sequence, seen))
            return envelope(site, sequence, "redacted", seen, None, None)
        data = json.dumps(event.data, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
        self.db.execute(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", (sequence, event.type, seen, event.identity, track, data)
        )
        fold.apply(self.db, sequence, seen, event)
        return envelope(site, sequence, event.type, seen, event.identity, json.loads(data))

    def note_input(self, messages: Sequence[Message], utc_offset_s: float) -> None:
        """Within a transaction, keep the input's newest time and each track's best thumbnails."""
        latest = max((message.time for message in messages if not isinstance(message, Record)), default=0)
        self.db.execute("UPDATE site SET last_time = ?1 WHERE last_time < ?1", (latest,))
        for shot in messages:
            if isinstance(shot, Signature) and shot.thumbnail and not self.is_erased(shot.track):
                seen = utc_text(shot.time + utc_offset_s)
                self.db.execute(
                    "INSERT INTO thumbnails VALUES (?, ?, ?, ?)", (shot.track, seen, shot.quality, shot.thumbnail)
                )
                self.db.execute(
                    """DELETE FROM thumbnails WHERE rowid IN
                       (SELECT rowid FROM thumbnails WHERE track = ? ORDER BY quality DESC LIMIT -1 OFFSET ?)""",
                    (shot.track, THUMBNAILS_PER_TRACK),
                )

    def advance(self, kind: str, positions: Mapping[str, int]) -> None:
        """Within a transaction, store how far links were committed or outputs delivered."""
        now = utc_text(time.time())
        self.db.executemany(
            "REPLACE INTO cursors VALUES (?, ?, ?, ?)", [(kind, name, at, now) for name, at in positions.items()]
        )

    def keep_outputs(self, names: Collection[str]) -> None:
        """Within a transaction, start new outputs at the newest event, and forget those that are gone."""
        known = self.cursors("output")
        self.advance("output", dict.fromkeys(set(names) - known.keys(), self.head))
        gone = [(name,) for name in known if name not in names]
        self.db.executemany("DELETE FROM cursors WHERE kind = 'output' AND name = ?", gone)

    def judge(self, link: Body, correct: bool) -> None:
        """Within a transaction, store an operator's verdict on an `identity.moved` event."""
        self.db.execute(
            "REPLACE INTO verdicts VALUES (?, ?, ?, ?)",
            (int(link["sequence"]), link["data"]["from"]["camera"], link["data"]["camera"], correct),
        )
