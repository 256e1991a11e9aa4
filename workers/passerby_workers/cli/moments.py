"""Points in time as people type them."""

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
            return datetime.fromtimestamp(time.time() - parse_duration(text.lower().removesuffix("ago")), UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{option} {text!r} is not a time. Write 2026-05-31, '2026-05-31 14:30' or '2h ago'."
        ) from None
