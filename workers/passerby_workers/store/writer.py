"""The one writer. Input, gallery change and events commit in one transaction."""

import fcntl
import json
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from sqlite3 import OperationalError

import msgpack

from passerby.errors import InputError
from passerby.messages import Event, Message, Record, Signature
from passerby_workers.events import Body, envelope, utc_text
from passerby_workers.store import copies, fold, thumbnails, timeline
from passerby_workers.store.file import create, naming_damage, open_for_writing
from passerby_workers.store.folder import FILE_NAME, create_private, drop_ballast_if_full
from passerby_workers.store.ledger import Erasure, Heading
from passerby_workers.store.reader import Reader

PATIENCE_S = 2
"""For a reader to let go. The supervisor takes a worker that idles much longer for a frozen one."""


class InUse(InputError):
    """Another process writes to this store."""


@contextmanager
def writer_lock(data_dir: Path) -> Iterator[None]:
    path = data_dir / f"{FILE_NAME}.lock"
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        create_private(path)
        lock = os.open(path, os.O_RDWR)
    except OSError as error:
        raise InputError(f"cannot write to the data folder {data_dir}: {error.strerror}") from None
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InUse(f"another Passerby is writing to {data_dir}") from None
        yield
    finally:
        os.close(lock)


class Store(Reader):
    """`site` names a new store; it is random unless given. A scratch store need not be `durable`.

    `check` reads every page first, and refuses a damaged file. One that `is_copy` must `take_over` at once.
    """

    def __init__(self, data_dir: Path, *, site: str | None = None, durable: bool = True, check: bool = True) -> None:
        super().__init__(data_dir)
        self._durable = durable
        self.ceiling_bytes: int | None = None
        """Set by retention, for as long as the volume is nearly full."""
        with ExitStack() as cleanup:
            cleanup.enter_context(writer_lock(data_dir))
            drop_ballast_if_full(data_dir)
            begin_ledger = partial(copies.begin_ledger, data_dir=data_dir)
            if not self.path.exists():
                create(self.path, site, begin_ledger)
            self._db = self.db = open_for_writing(self.path, check, begin_ledger)
            cleanup.callback(super().close)
            self.ledger = copies.ledger_of(self.db, data_dir)
            self.is_copy = copies.is_copy(self.db, self.ledger)
            self._heading = self.ledger.heading()
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        """The file is then whole by itself, even if a reader keeps the write-ahead log in being."""
        with self._cleanup, suppress(OperationalError):  # on a full disk, what was committed stays in that log
            if self._db is not None:
                self.empty_write_ahead_log()

    @contextmanager
    def transaction(self, *, flush: bool = True) -> Iterator[None]:
        """Without `flush` the commit survives a killed process but not a power cut, and costs no wait for the disk."""
        self.db.execute(f"PRAGMA synchronous = {'OFF' if not self._durable else 'FULL' if flush else 'NORMAL'}")
        with naming_damage(self.path), self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield
        if self._heading and not self.is_copy and (marks := copies.marks_of(self.db)) != self._heading.marks:
            heading = Heading(marks, self._heading.since)
            self.ledger.mark(heading, flush=self._durable and marks.erasures != self._heading.marks.erasures)
            self._heading = heading

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Within a transaction, a step that leaves nothing behind if it fails."""
        self.db.execute("SAVEPOINT attempt")
        try:
            yield
        except BaseException:
            # After some failures, such as a full disk, SQLite has already rolled everything back.
            if self.db.in_transaction:
                self.db.execute("ROLLBACK TO attempt")
            raise
        self.db.execute("RELEASE attempt")

    def empty_write_ahead_log(self, patience_s: float = PATIENCE_S) -> bool:
        """False if a reader, such as a backup, held on for longer than `patience_s`."""
        (usual_ms,) = self.db.execute("PRAGMA busy_timeout").fetchone()
        self.db.execute(f"PRAGMA busy_timeout = {round(patience_s * 1000)}")
        try:
            blocked, _, _ = self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {usual_ms}")
        return not blocked

    @contextmanager
    def take_over(self, now: float) -> Iterator[list[Erasure]]:
        """One transaction that makes a copy the site's store: its ids go past all that were used, behind a gap.

        It yields the erasures that the caller has to repeat within it.
        """
        heading, restored_to = self._heading, self.head
        marks = copies.marks_beyond(self.db, heading)
        kept = heading is not None and heading.since <= restored_to
        data = {"missed": marks.sequence - restored_to, "restored_to": restored_to, "erasures_kept": kept}
        with self.transaction():
            self.db.execute("UPDATE site SET head = ? - 1, last_identity = ?, erasures = ?", marks)
            counter = Record("counter", "identity", {"last": marks.identity})
            self.write([Event("gap", now, None, data), counter], time.time() - now)
            yield self.ledger.erasures() if heading else []
        self._heading = Heading(copies.marks_of(self.db), heading.since if heading else marks.sequence)
        self.ledger.begin(self._heading)
        self.db.execute("PRAGMA journal_mode = WAL")
        self.is_copy = False
        copies.report(kept)

    def resume(self, unknown_stop_s: float) -> float:
        """End a stop, and return the site time."""
        now = self.site_time_now(unknown_stop_s)
        with self.transaction():
            timeline.resume(self.db, now, time.time())
        return now

    def note_clock(self, site_time: float, utc_offset_s: float) -> float:
        """Call this every few seconds while the site runs. Returns by how much the host's clock has stepped."""
        with self.transaction(flush=False):
            return timeline.advance(self.db, site_time, utc_offset_s)

    def note_erasure(self, erasure: Erasure) -> None:
        """Within a transaction, see to it that no restore undoes this one."""
        self.ledger.add(erasure)
        self.db.execute("UPDATE site SET erasures = erasures + 1")

    def write(self, changes: Iterable[Message], utc_offset_s: float) -> list[Body]:
        """Within a transaction, add the matcher's output. Returns the new events as consumers will see them."""
        changes = list(changes)
        records = {(each.kind, each.key): each.value for each in changes if isinstance(each, Record)}
        for (kind, key), value in records.items():
            if value is None:
                self.db.execute("DELETE FROM records WHERE kind = ? AND key = ?", (kind, key))
            else:
                self.db.execute(
                    "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET value = excluded.value",
                    (kind, key, msgpack.packb(value)),
                )
        if not (events := [each for each in changes if isinstance(each, Event)]):
            return []
        site, head = self.db.execute("SELECT id, head FROM site").fetchone()
        bodies = []
        for sequence, (event, following) in enumerate(pairwise([*events, None]), head + 1):
            assert event
            when = fold.stamp(self.db, event.data.get("track"), event.time, utc_offset_s)
            data = json.dumps(event.data, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
            self.db.execute(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)",
                (sequence, event.type, when.time, event.identity, event.data.get("track"), data, when.utc_offset_s),
            )
            fold.apply(self.db, sequence, when, event, bool(following and fold.is_restatement(following)))
            bodies.append(envelope(site, sequence, event.type, when.time, event.identity, json.loads(data)))
        highest = max(event.identity or 0 for event in events)
        self.db.execute("UPDATE site SET head = ?, last_identity = max(last_identity, ?)", (sequence, highest))
        return bodies

    def note_input(self, messages: Sequence[Message]) -> None:
        """Within a transaction, and after `write`, keep the input's newest time and each track's best thumbnails."""
        latest = max((message.time for message in messages if not isinstance(message, Record)), default=0)
        self.db.execute("UPDATE site SET last_time = ?1 WHERE last_time < ?1", (latest,))
        for shot in messages:
            if isinstance(shot, Signature) and shot.thumbnail:
                thumbnails.keep(self.db, shot, self.masks)

    def advance(self, kind: str, positions: Mapping[str, int]) -> None:
        """Within a transaction, store how far links were committed or outputs delivered."""
        now = utc_text(time.time())
        self.db.executemany(
            "REPLACE INTO cursors SELECT ?, ?, ?, ?, last_time FROM site",
            [(kind, name, at, now) for name, at in positions.items()],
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
