"""How site time carries on across stops, and how much of it the log has aged by.

While the site runs, site time is real time, and a step of the host's clock ages nothing. A stop can be measured only by
the host's clock, which may be wrong. Signatures age by it at once. The log takes a long stop on trust only after a day
of running, so that a clock which is put right meanwhile costs nothing.
"""

import math
import sqlite3
from dataclasses import astuple, dataclass

Reading = tuple[float, float]
"""A site time, and what had to be added to it to get the host's UTC."""
READING = "SELECT site_time, utc_offset_s FROM clock"

PROBATION_S = 86_400.0
STEP_S = 2.0
"""The host's clock has stepped when it is this far from where the monotonic clock puts it."""
SET_BACK_S = 60.0
"""A clock that is further behind than this at a start says nothing about how long the stop was."""
SMALL_SHARE = 0.1
"""Stops that together come to this share of the log's retention are believed at once."""


@dataclass
class _Jump:
    began: float
    ended: float
    seconds: float
    stopped: bool
    wait_s: float = PROBATION_S


def site_time_at(utc: float, reading: Reading | None, last_time: float, unknown_stop_s: float) -> float:
    """The site time of a stopped site. A stop whose length cannot be known counts as `unknown_stop_s`."""
    noted, offset_s = reading or (utc, 0.0)
    stop_s = utc - offset_s - noted
    if stop_s < -SET_BACK_S:
        return max(noted, last_time) + unknown_stop_s
    # A longer stop expires no more, so it takes site time only as far as UTC. Wrong clocks then cannot add up.
    furthest = max(max(noted, last_time) + unknown_stop_s, utc)
    return max(min(noted + stop_s, furthest), noted, last_time)


def resume(db: sqlite3.Connection, now: float, utc: float) -> None:
    """Within a transaction, end a stop."""
    if reading := _reading(db):
        _add(db, _Jump(reading[0], now, utc - sum(reading), stopped=True))
    _note(db, now, utc - now)


def advance(db: sqlite3.Connection, now: float, utc_offset_s: float) -> float:
    """Within a transaction, note that the site has run until now. Returns by how much the host's clock has stepped."""
    noted, offset_s = _reading(db) or (now, utc_offset_s)
    db.execute("UPDATE jumps SET wait_s = wait_s - ? WHERE wait_s > 0", (max(now - noted, 0),))
    step_s = utc_offset_s - offset_s if abs(utc_offset_s - offset_s) > STEP_S else 0.0
    if step_s:
        _add(db, _Jump(now, now, step_s, stopped=False))
    _note(db, now, utc_offset_s)
    return step_s


def cutoff(db: sqlite3.Connection, now: float, kept_s: float, *, patient: bool = True) -> float:
    """The site time that lies `kept_s` back. Unless `patient`, every stop is believed already."""
    allowance_s = SMALL_SHARE * kept_s
    for jump in _jumps(db).values():
        if now - jump.ended >= kept_s:
            break
        stop_s = max(jump.seconds, 0) if jump.stopped else 0.0
        if patient and jump.wait_s > 0:
            stop_s = stop_s if stop_s <= allowance_s else 0.0
            allowance_s -= stop_s
        now, kept_s = jump.began, kept_s - max(now - jump.ended, 0) - stop_s
        if kept_s <= 0:
            return min(now - kept_s, jump.ended)
    return now - kept_s


def forget(db: sqlite3.Connection, before: float) -> None:
    db.execute("DELETE FROM jumps WHERE ended < ? AND wait_s <= 0", (before,))


def _reading(db: sqlite3.Connection) -> Reading | None:
    reading: Reading | None = db.execute(READING).fetchone()
    return reading


def _note(db: sqlite3.Connection, now: float, utc_offset_s: float) -> None:
    db.execute("REPLACE INTO clock (rowid, site_time, utc_offset_s) VALUES (1, ?, ?)", (now, utc_offset_s))


def _jumps(db: sqlite3.Connection) -> dict[int, _Jump]:
    """Newest first."""
    rows = db.execute("SELECT rowid, * FROM jumps ORDER BY rowid DESC")
    return {row: _Jump(*values) for row, *values in rows}


def _add(db: sqlite3.Connection, jump: _Jump) -> None:
    """It first takes back what it can of the jumps that went the other way and are not believed yet."""
    opposed = {row: each for row, each in _jumps(db).items() if each.wait_s > 0 and each.seconds * jump.seconds < 0}
    # The one that it comes nearest to undoing is the likeliest to have been the mistake.
    for earlier in sorted(opposed.values(), key=lambda each: abs(each.seconds + jump.seconds)):
        _cancel(earlier, jump)
    if opposed and jump.seconds < 0:
        # It may be the mistake itself. What it took is then given back where that ages the fewest rows.
        first = opposed[min(opposed)]
        first.seconds, first.wait_s, jump.seconds = jump.seconds, PROBATION_S, 0
        first.stopped = any(each.stopped for each in (jump, *opposed.values()))
    for row, each in (*opposed.items(), (None, jump)):
        db.execute(
            "REPLACE INTO jumps (rowid, began, ended, seconds, stopped, wait_s) VALUES (?, ?, ?, ?, ?, ?)",
            (row, *astuple(each)),
        )


def _cancel(earlier: _Jump, later: _Jump) -> None:
    """If either was a stop, what is left over was time off. That goes to the earlier, which ages the fewest rows."""
    if not (common_s := min(abs(earlier.seconds), abs(later.seconds))):
        return
    earlier.seconds -= math.copysign(common_s, earlier.seconds)
    later.seconds -= math.copysign(common_s, later.seconds)
    if later.stopped and not earlier.stopped:
        earlier.stopped, earlier.seconds = True, min(earlier.seconds, common_s)
    if earlier.stopped and later.seconds > 0:
        stop_s = min(later.seconds, common_s)
        earlier.seconds, later.seconds = stop_s, later.seconds - stop_s
