"""The events that a webhook has refused for good, until someone has them sent again.

Only their numbers are kept, and they are read from the log again, so erasure and retention reach them too.
"""

import json
import sqlite3
from contextlib import closing
from typing import Any, NamedTuple

from passerby.errors import InputError
from passerby_workers.events import PREFIX, Body
from passerby_workers.store import Reader

FILE_NAME = "set-aside.db"
# The log has no row for a gap, which names nobody, so that alone is kept whole.
SCHEMA = """
CREATE TABLE IF NOT EXISTS refusals (
    output TEXT NOT NULL, sequence INTEGER NOT NULL, id TEXT NOT NULL, status INTEGER NOT NULL, gap TEXT,
    due INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (output, sequence, id)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS due ON refusals (output, due, sequence);
"""


class Refusal(NamedTuple):
    sequence: int
    id: str
    status: int
    gap: str | None


class SetAside:
    """One output's share of a file that the site and `passerby resend` both write. Trouble is an InputError."""

    def __init__(self, log: Reader, output: str) -> None:
        self._log, self._output = log, output
        self._path = log.path.with_name(FILE_NAME)

    def add(self, event: Body, status: int) -> None:
        row = int(event["sequence"]), event["id"], status, json.dumps(event) if _is_gap(event) else None
        self._run("REPLACE INTO refusals VALUES (?, ?, ?, ?, ?, 0)", *row, create=True)

    def remove(self, event: Body) -> None:
        self._delete(int(event["sequence"]), event["id"])

    def expire(self) -> int:
        """Forget those that retention has taken from the log. Returns how many are left."""
        for oldest in filter(_is_gap, self._log.events(0, limit=1)):
            self._run(
                "DELETE FROM refusals WHERE output = ? AND sequence <= ? AND gap IS NULL", int(oldest["sequence"])
            )
        return sum(count for (count,) in self._run("SELECT count(*) FROM refusals WHERE output = ?"))

    def refusals(self) -> list[Refusal]:
        rows = self._run("SELECT sequence, id, status, gap FROM refusals WHERE output = ? ORDER BY sequence")
        return [Refusal._make(row) for row in rows]

    def event(self, refusal: Refusal) -> Body | None:
        """As the log has it now, if it still does."""
        found = [json.loads(refusal.gap)] if refusal.gap else self._log.events(refusal.sequence - 1, limit=1)
        return next((event for event in found if event["id"] == refusal.id), None)

    def make_due(self) -> None:
        self._run("UPDATE refusals SET due = 1 WHERE output = ?")

    def next_due(self) -> Body | None:
        query = "SELECT sequence, id, status, gap FROM refusals WHERE output = ? AND due = 1 ORDER BY sequence LIMIT 1"
        while rows := self._run(query):
            if event := self.event(refusal := Refusal._make(rows[0])):
                return event
            self._delete(refusal.sequence, refusal.id)
        return None

    def _delete(self, sequence: int, event_id: str) -> None:
        self._run("DELETE FROM refusals WHERE output = ? AND sequence = ? AND id = ?", sequence, event_id)

    def _run(self, statement: str, *values: Any, create: bool = False) -> list[Any]:
        """The statement's first parameter is the output. Most sites never have a refusal, and so no file."""
        if not (create or self._path.exists()):
            return []
        try:
            with closing(sqlite3.connect(self._path, isolation_level=None)) as db:
                db.executescript(SCHEMA)
                return db.execute(statement, (self._output, *values)).fetchall()
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot use {self._path}: {error}") from None


def _is_gap(event: Body) -> bool:
    return bool(event["type"] == f"{PREFIX}gap")
