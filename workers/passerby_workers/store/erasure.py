"""Removing one person from the file, and nothing of anyone else's.

A track that slid is shared. On it, an event belongs to whoever's visit it falls in, whatever subject it was given.
"""

import json
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from passerby_workers.events import unix_time, utc_text
from passerby_workers.store.reader import Visit
from passerby_workers.store.tallies import delete_visits
from passerby_workers.store.writer import Store

_EACH = "(SELECT value FROM json_each(?))"
# What opens a stretch of time, what closes it, and the closing event's key for its length.
_PAIRS = ("track.started", "track.ended", "duration_s"), ("zone.entered", "zone.left", "dwell_s")
_ABOUT_AN_IDENTITY = "identity.merged", "identity.ended"
_DECISIONS = "identity.new", "identity.moved", "identity.split", *_ABOUT_AN_IDENTITY


@dataclass
class _Logged:
    sequence: int
    type: str
    time: str
    identity: int | None
    data: dict[str, Any]
    moved: bool = False
    """Into someone else's visit."""


def erase(store: Store, identity: int | None, visit_ids: Collection[int] = ()) -> dict[str, int]:
    """Within a transaction, remove an identity and these further visits. Returns how many of each thing went."""
    db, numbers = store.db, [identity, *store.aliases(identity)] if identity else []
    theirs = {*(store.visits(identity=identity) if identity else ()), *filter(None, map(store.visit, visit_ids))}
    named = dict(db.execute(f"SELECT sequence, track FROM events WHERE identity IN {_EACH}", _json(numbers)))
    tracks = {track: store.parts(track) for track in {*(each.track for each in theirs), *named.values()} if track}
    delete_visits(db, [visit.id for visit in theirs])
    redacted, thumbnails = [sequence for sequence, track in named.items() if not track], 0
    for track, parts in tracks.items():
        shared = _Track(store, track, parts, [part for part in parts if part not in theirs], numbers)
        redacted += shared.rewrite_events()
        thumbnails += shared.delete_thumbnails()
        if parts and parts[-1] in theirs:
            _note_erased(db, track)
        if not shared.kept:
            db.execute(
                """UPDATE events SET data = json_set(data, '$.from.track', '')
                   WHERE type = 'identity.moved' AND json_extract(data, '$.from.track') = ?""",
                (track,),
            )
    db.executemany(
        """UPDATE events SET data = json_set(data, '$.previous', NULL)
           WHERE type = 'identity.split' AND json_extract(data, '$.previous') = ?""",
        [(str(number),) for number in numbers],
    )
    db.execute(
        f"UPDATE events SET type = 'redacted', identity = NULL, track = NULL, data = NULL WHERE sequence IN {_EACH}",
        _json(redacted),
    )
    db.execute(f"DELETE FROM verdicts WHERE link IN {_EACH}", _json(redacted))
    db.execute("DELETE FROM aliases WHERE survivor = ?", (identity,))
    their_tracks = len({visit.track for visit in theirs})
    return {"tracks": their_tracks, "events": len(redacted), "visits": len(theirs), "thumbnails": thumbnails}


def _json(values: Sequence[int]) -> tuple[str]:
    return (json.dumps(values),)


def _note_erased(db: sqlite3.Connection, track: str) -> None:
    """Edges ask for these by time, so it may not run backwards."""
    db.execute(
        """REPLACE INTO erased_tracks
           SELECT ?, max(?, coalesce((SELECT max(time) FROM erased_tracks), '')), last_time FROM site""",
        (track, utc_text(time.time())),
    )
    db.execute("DELETE FROM occupants WHERE track = ?", (track,))


@dataclass
class _Track:
    """Of its `parts`, those that are `kept` are other people's. `numbers` are the erased person's."""

    store: Store
    name: str
    parts: list[Visit]
    kept: list[Visit]
    numbers: list[int]

    def delete_thumbnails(self) -> int:
        rows = self.store.db.execute("SELECT rowid, time FROM thumbnails WHERE track = ?", (self.name,))
        theirs = [(row,) for row, seen in rows if not self._owner(seen)]
        self.store.db.executemany("DELETE FROM thumbnails WHERE rowid = ?", theirs)
        return len(theirs)

    def rewrite_events(self) -> list[int]:
        """Returns the sequences of those that are to be redacted."""
        rows = self.store.db.execute(
            "SELECT sequence, type, time, identity, data FROM events WHERE track = ? ORDER BY sequence", (self.name,)
        )
        events = [
            _Logged(sequence, kind, seen, subject, json.loads(data)) for sequence, kind, seen, subject, data in rows
        ]
        for opening, closing, length in _pairs(events):
            self._narrow(opening, closing, length)
        redacted = []
        for event in events:
            if self._keep(event):
                data = json.dumps(event.data, separators=(",", ":"), ensure_ascii=False)
                self.store.db.execute(
                    "UPDATE events SET time = ?, identity = ?, track = ?, data = ? WHERE sequence = ?",
                    (event.time, event.identity, event.data["track"], data, event.sequence),
                )
            else:
                redacted.append(event.sequence)
        return redacted

    def _owner(self, seen: str) -> Visit | None:
        """The visit in which that time falls, if it is kept."""
        part = next(
            (part for part in reversed(self.parts) if part.start <= seen), self.parts[0] if self.parts else None
        )
        return part if part in self.kept else None

    def _keep(self, event: _Logged) -> bool:
        if event.type in _DECISIONS and event.identity in self.numbers:
            return False
        if event.moved:
            return True
        if owner := self._owner(event.time):
            event.identity = owner.identity if event.identity in self.numbers else event.identity
        elif event.type in _ABOUT_AN_IDENTITY and event.identity:
            # It is news of someone else, whose latest visit this was taken to be.
            for owner in list(self.store.visits(identity=event.identity))[-1:]:
                event.data |= {"camera": owner.camera, "track": owner.track}
                self._move(event, owner, owner.start)
        return owner is not None

    def _narrow(self, opening: _Logged | None, closing: _Logged | None, length: str) -> None:
        """A track or a stay in a zone that others had a share in keeps its start and its end, moved in to theirs."""
        since, until = opening.time if opening else "", closing.time if closing else "9"
        first, last = self._owner(since), self._owner(until)
        if not (others := [part for part in self.kept if part is first or since <= part.start <= until]):
            return
        if opening and not first:
            self._move(opening, others[0], others[0].start)
            opening.identity = opening.identity and others[0].identity
        if closing and not last:
            self._move(closing, others[-1], others[-1].end or until)
            closing.identity = others[-1].identity
        if closing and not (first and last):
            began = unix_time(opening.time) if opening else unix_time(until) - closing.data[length]
            closing.data[length] = round(max(unix_time(closing.time) - began, 0), 3)

    def _move(self, event: _Logged, visit: Visit, seen: str) -> None:
        event.time, event.data["box"], event.moved = seen, self.store.first_box(visit), True


def _pairs(events: Sequence[_Logged]) -> Iterator[tuple[_Logged | None, _Logged | None, str]]:
    """An opening event may have expired, and a closing one may be yet to come."""
    for opens, closes, length in _PAIRS:
        unclosed: dict[str | None, _Logged] = {}
        for event in events:
            if event.type == opens:
                unclosed[event.data.get("zone")] = event
            elif event.type == closes:
                yield unclosed.pop(event.data.get("zone"), None), event, length
        yield from ((opening, None, length) for opening in unclosed.values())
