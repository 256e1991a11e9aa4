"""Questions to the store, from any process, whether or not the site is running."""

import math
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgpack
from pydantic_core import from_json

from passerby.errors import InputError
from passerby.messages import Box, Record
from passerby_workers.events import Body, envelope, utc_text
from passerby_workers.store import timeline
from passerby_workers.store.file import Unshared, naming_damage, open_for_reading
from passerby_workers.store.folder import FILE_NAME
from passerby_workers.store.thumbnails import Masks, is_masked

LARGEST_INTEGER = 2**63 - 1
VISITS_PER_QUERY = 5_000


class UnknownIdentity(InputError):
    """No stored visit has it."""


class Visit(NamedTuple):
    """`identity` is None while undecided; `end` and `duration_s` are None while the track is open."""

    identity: int | None
    camera: str
    start: str
    end: str | None
    duration_s: float | None
    track: str
    id: int


class Tally(NamedTuple):
    """`place` is the zone, the line, or the camera that people came from. `seconds` sums dwell or transit."""

    start: str
    camera: str
    type: str
    place: str
    direction: str
    total: int
    seconds: float


VISIT_COLUMNS = ", ".join(Visit._fields)
# A step is its whole hours, with the minutes before and after them.
_STEP = """SELECT camera, type, place, direction, sum(count), sum(seconds) FROM (
        SELECT * FROM tallies WHERE span_s = 60 AND minute >= ?1 AND minute < ?2 UNION ALL
        SELECT * FROM tallies WHERE span_s = 3600 AND minute >= ?2 AND minute < ?3 UNION ALL
        SELECT * FROM tallies WHERE span_s = 60 AND minute >= ?3 AND minute < ?4)
    GROUP BY camera, type, place, direction"""


class Reader:
    """For one thread at a time. A store that does not exist yet reads as empty, and is picked up when it appears.

    No thumbnail is given out that `masks` touch, even before the writer has deleted it.
    """

    def __init__(self, data_dir: Path, masks: Masks | None = None) -> None:
        self.path, self.masks = data_dir / FILE_NAME, masks or {}
        self._db: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _rows(self, query: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
        # Rows are fetched whole, so that a stalled consumer never pins the write-ahead log.
        self._db = self._db or open_for_reading(self.path)
        with naming_damage(self.path):
            rows = self._db.execute(query, values).fetchall() if self._db else []
        if isinstance(self._db, Unshared):
            self.close()
        return rows

    def _value(self, query: str, values: Sequence[Any] = (), default: Any = None) -> Any:
        rows = self._rows(query, values)
        return rows[0][0] if rows else default

    @property
    def site(self) -> str | None:
        """The name that every event id of this store starts with."""
        return self._value("SELECT id FROM site")

    @property
    def head(self) -> int:
        """The newest event's sequence."""
        return self._value("SELECT head FROM site", default=0)

    @property
    def last_time(self) -> float:
        """The newest site time that was committed."""
        return self._value("SELECT last_time FROM site", default=0.0)

    @property
    def utc_offset_s(self) -> float:
        """What had to be added to site time to get UTC, when the site last ran."""
        return self._value("SELECT utc_offset_s FROM clock", default=0.0)

    def site_time_now(self, unknown_stop_s: float) -> float:
        """Of a site that is stopped."""
        reading = next(iter(self._rows(timeline.READING)), None)
        return timeline.site_time_at(time.time(), reading, self.last_time, unknown_stop_s)

    def cursors(self, kind: str) -> dict[str, int]:
        """Positions by name, of each `link` or each `output`."""
        return dict(self._rows("SELECT name, position FROM cursors WHERE kind = ?", (kind,)))

    def records(self) -> list[Record]:
        """The matcher's state."""
        rows = self._rows("SELECT kind, key, value FROM records ORDER BY rowid")
        return [Record(kind, key, msgpack.unpackb(value, strict_map_key=False)) for kind, key, value in rows]

    def reached(self, after: int) -> int:
        """A consumer's cursor. One beyond the log is refused, as it would silently skip the events up to it."""
        if after > (head := self.head):
            raise InputError(f"the log ends at {head}, before {after}: the cursor is from another store")
        return after

    def events(self, after: int = 0, limit: int = 1000) -> list[Body]:
        """The next events in order. One `passerby.gap` stands for any that retention removed, or a restore skipped."""
        head = self.head
        if after >= head:
            return []
        site = self._value("SELECT id FROM site")
        rows = self._rows(
            "SELECT sequence, type, time, identity, data FROM events WHERE sequence > ? ORDER BY sequence LIMIT ?",
            (after, limit),
        )
        bodies = [
            envelope(site, sequence, kind, seen, identity, data and from_json(data))
            for sequence, kind, seen, identity, data in rows
        ]
        last_gone = rows[0][0] - 1 if rows else head
        if rows and rows[0][1] == "gap":
            bodies[0]["data"]["missed"] = rows[0][0] - after
        elif last_gone > after:
            seen = rows[0][2] if rows else utc_text(time.time())
            gap = envelope(site, last_gone, "gap", seen, None, {"missed": last_gone - after})
            bodies.insert(0, gap | {"id": f"{gap['id']}-gap"})
        return bodies[:limit]

    def resolve(self, identity: int) -> int:
        """The identity that this one was merged into, or itself."""
        if not 0 < identity <= LARGEST_INTEGER:
            return 0
        return self._value("SELECT survivor FROM aliases WHERE identity = ?", (identity,), identity)

    def known(self, identity: int) -> int:
        """`resolve` for an identity that has a stored visit."""
        survivor = self.resolve(identity)
        if not self._rows("SELECT 1 FROM visits WHERE identity = ? LIMIT 1", (survivor,)):
            raise UnknownIdentity(f"no stored visit has identity {identity}")
        return survivor

    def aliases(self, identity: int) -> list[int]:
        """The identities that were merged into this one."""
        return [alias for (alias,) in self._rows("SELECT identity FROM aliases WHERE survivor = ?", (identity,))]

    def is_erased(self, track: str) -> bool:
        return bool(self._rows("SELECT 1 FROM erased_tracks WHERE track = ?", (track,)))

    def erased_since(self, time: str) -> list[tuple[str, str]]:
        """The tracks erased at or after that UTC time, each with when."""
        return self._rows("SELECT track, time FROM erased_tracks WHERE time >= ? ORDER BY time", (time,))

    def last_delivery(self, prefix: str) -> str | None:
        """When a link whose name starts so last had anything committed."""
        return self._value("SELECT max(time) FROM cursors WHERE kind = 'link' AND instr(name, ?) = 1", (prefix,))

    def visits(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        camera: str | None = None,
        identity: int | None = None,
    ) -> Iterator[Visit]:
        """Visits that overlap the period, oldest first, with every correction applied."""
        values: dict[str, Any] = {"after": "", "track": "", "camera": camera}
        conditions = ["(start, track) > (:after, :track)"]
        if since is not None:
            longest_s = self._value("SELECT longest_visit_s FROM site", default=0)
            earliest = utc_text(max(since.timestamp() - longest_s - 1, 0))
            oldest_open = self._value("SELECT min(start) FROM visits WHERE end IS NULL") or earliest
            values |= {"after": min(earliest, oldest_open), "since": utc_text(since.timestamp())}
            conditions.append("(end IS NULL OR end >= :since)")
        if until is not None:
            values["until"] = utc_text(until.timestamp())
            conditions.append("start < :until")
        if camera is not None:
            conditions.append("camera = :camera")
        if identity is not None:
            values["identity"] = self.resolve(identity)
            conditions.append("identity = :identity")
        query = f"SELECT {VISIT_COLUMNS} FROM visits WHERE {' AND '.join(conditions)} ORDER BY start, track"
        while rows := self._rows(f"{query} LIMIT {VISITS_PER_QUERY}", values):
            yield from map(Visit._make, rows)
            last = Visit._make(rows[-1])
            values |= {"after": last.start, "track": last.track}

    def parts(self, track: str) -> list[Visit]:
        """A track's visits in order: more than one if it was cut."""
        rows = self._rows(f"SELECT {VISIT_COLUMNS} FROM visits WHERE track = ? ORDER BY start", (track,))
        return [Visit._make(row) for row in rows]

    def visit(self, visit_id: int) -> Visit | None:
        rows = self._rows(f"SELECT {VISIT_COLUMNS} FROM visits WHERE id = ?", (visit_id,))
        return Visit._make(rows[0]) if rows else None

    def known_visit(self, visit_id: int) -> Visit:
        if not (visit := 0 < visit_id <= LARGEST_INTEGER and self.visit(visit_id)):
            raise UnknownIdentity(f"no stored visit has the id {visit_id}")
        return visit

    def began(self, visit: Visit) -> float:
        """Its start in site time, by which the gallery knows it."""
        return self._value("SELECT began FROM visits WHERE id = ?", (visit.id,))

    def first_box(self, visit: Visit) -> Box:
        """Where it began. The box is empty if the log no longer says."""
        box = self._value(
            """SELECT json_extract(data, '$.box') FROM events WHERE track = ? AND time = ?
               AND type IN ('track.started', 'identity.split') ORDER BY sequence LIMIT 1""",
            (visit.track, visit.start),
        )
        return from_json(box or "[0, 0, 0, 0]")

    def journey(self, identity: int) -> list[dict[str, Any]]:
        """An identity's visits, each with the event that linked it and any verdict on that link."""
        site = self.site or ""
        rows = self._rows(
            f"""SELECT {", ".join(f"visits.{name}" for name in Visit._fields)}, correct,
                       sequence, type, time, events.identity, data
                FROM visits LEFT JOIN events ON sequence = visits.link LEFT JOIN verdicts USING (link)
                WHERE visits.identity = ? ORDER BY began""",
            (self.resolve(identity),),
        )
        return [
            dict(zip(Visit._fields, visit, strict=True))
            | {
                "correct": None if correct is None else bool(correct),
                "link": envelope(site, sequence, kind, seen, subject, from_json(data)) if data else None,
            }
            for *visit, correct, sequence, kind, seen, subject, data in rows
        ]

    def identities(self, before: int | None = None, limit: int = 50) -> list[dict[str, Any]]:
        """A summary of each identity, highest number first. `track` and `start` are of its latest visit."""
        rows = self._rows(
            """SELECT identity, min(start), max(coalesce(end, start)), count(*), max(end IS NULL),
                      (SELECT json_group_array(camera) FROM (SELECT camera FROM visits
                       WHERE identity = grouped.identity GROUP BY camera ORDER BY min(start))),
                      (SELECT json_array(track, start) FROM visits WHERE identity = grouped.identity
                       ORDER BY began DESC LIMIT 1)
               FROM visits AS grouped WHERE identity < ? GROUP BY identity ORDER BY identity DESC LIMIT ?""",
            (min(before or LARGEST_INTEGER, LARGEST_INTEGER), limit),
        )
        return [
            {
                "identity": identity,
                "first_seen": first,
                "last_seen": last,
                "visits": visits,
                "present": bool(present),
                "cameras": from_json(cameras),
                **dict(zip(("track", "start"), from_json(latest), strict=True)),
            }
            for identity, first, last, visits, present, cameras, latest in rows
        ]

    def open_tracks(self) -> dict[str, int | None]:
        """The identity of each track that has not ended."""
        return dict(self._rows("SELECT track, identity FROM visits WHERE end IS NULL"))

    def in_view(self) -> dict[str, int]:
        """Open tracks on each camera that has any."""
        return dict(self._rows("SELECT camera, count(*) FROM visits WHERE end IS NULL GROUP BY camera"))

    def seen_together(self, one: int, other: int) -> Visit | None:
        """A visit of `one` during which `other` was on the same camera."""
        rows = self._rows(
            f"""SELECT {VISIT_COLUMNS} FROM visits AS own WHERE identity = ? AND EXISTS (
                    SELECT 1 FROM visits WHERE identity = ? AND camera = own.camera
                    AND (own.ended IS NULL OR began < own.ended) AND (ended IS NULL OR own.began < ended)) LIMIT 1""",
            (one, other),
        )
        return Visit._make(rows[0]) if rows else None

    def thumbnail(self, track: str, start: str | None = None) -> bytes | None:
        """The best JPEG of the track's part that begins at `start`, or else of its latest part that has one."""
        taken = self.thumbnail_time(track, start)
        return self._value("SELECT jpeg FROM thumbnails WHERE track = ? AND time = ?", (track, taken))

    def thumbnail_time(self, track: str, start: str | None = None) -> str | None:
        """When that was taken."""
        rows = self._rows(
            """SELECT time, thumbnails.camera, box FROM thumbnails JOIN visits USING (track)
               WHERE track = ? AND start = coalesce(?, start)
               AND start = (SELECT max(start) FROM visits WHERE track = thumbnails.track AND start <= time)
               ORDER BY start DESC, quality DESC""",
            (track, start),
        )
        return next((taken for taken, camera, box in rows if not is_masked(self.masks, camera, box)), None)

    def cameras(self) -> dict[str, dict[str, Any]]:
        """Each camera's last logged state."""
        rows = self._rows("SELECT camera, online, since FROM cameras")
        return {camera: {"online": bool(online), "since": since} for camera, online, since in rows}

    def occupancy(self) -> dict[tuple[str, str], int]:
        """People now in each zone that has any, by camera and zone."""
        rows = self._rows("SELECT camera, zone, count(*) FROM occupants GROUP BY camera, zone")
        return {(camera, zone): count for camera, zone, count in rows}

    def tallies(self, since: datetime, until: datetime, step_s: int) -> Iterator[Tally]:
        """Counts of starts, new identities, moves, zone entries and exits, and crossings.

        Steps are whole minutes, and count from the minute that `since` is in.
        """
        first, last = 60 * math.floor(since.timestamp() / 60), 60 * math.ceil(until.timestamp() / 60)
        for start in range(first, last, step_s):
            end = min(start + step_s, last)
            hours_start = min(start + -start % 3600, end)
            edges = [utc_text(edge)[:16] for edge in (start, hours_start, max(end - end % 3600, hours_start), end)]
            yield from (Tally(f"{edges[0]}:00Z", *row) for row in self._rows(_STEP, edges))

    def verdicts(self) -> list[dict[str, Any]]:
        """Per pair of cameras, how many links operators judged, and how many of those were wrong."""
        rows = self._rows("SELECT source, target, count(*), sum(NOT correct) FROM verdicts GROUP BY source, target")
        return [dict(zip(("from", "to", "judged", "wrong"), row, strict=True)) for row in rows]
