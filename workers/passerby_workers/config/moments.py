"""Points in time as people type them."""

import re
import time
from datetime import UTC, datetime

from passerby.errors import InputError
from passerby.settings.base import parse_duration


def parse_moment(text: str, option: str) -> datetime:
    """ISO 8601, local unless it names a zone, or a duration that counts back from now."""
    try:
        try:
            return datetime.fromisoformat(text.strip().upper()).astimezone(UTC)
        except ValueError:
            if not any(map(str.isalpha, text)):
                raise  # a bare number could be a year, an hour or a count of seconds
            return datetime.fromtimestamp(time.time() - parse_duration(re.sub("(?i)ago$", "", text)), UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{option} {text!r} is not a time. Write 2026-05-31, '2026-05-31 14:30' or '2h ago'."
        ) from None


def parse_period(since: str | None, until: str | None, prefix: str = "") -> tuple[datetime | None, datetime | None]:
    """`prefix` goes before the two names in a refusal."""
    start = parse_moment(since, f"{prefix}since") if since else None
    end = parse_moment(until, f"{prefix}until") if until else None
    if start and end and start >= end:
        raise InputError(f"{prefix}since {since!r} is not before {prefix}until {until!r}")
    return start, end
