"""The CloudEvents envelope, the same on every transport. `events.schema.json` describes it."""

from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json

Body = dict[str, Any]

PREFIX = "passerby."


def utc_text(unix_s: float) -> str:
    """RFC 3339 in milliseconds. The width is fixed, so these sort as text."""
    return datetime.fromtimestamp(unix_s, UTC).isoformat(timespec="milliseconds").removesuffix("+00:00") + "Z"


def unix_time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def json_line(body: Body) -> bytes:
    return to_json(body) + b"\n"


def envelope(site: str, sequence: int, kind: str, time: str, identity: int | None, data: Body | None) -> Body:
    body: Body = {
        "specversion": "1.0",
        "id": f"{site}-{sequence}",
        "source": f"urn:passerby:{site}",
        "type": PREFIX + kind,
        "time": time,
        "sequence": f"{sequence:020}",
    }
    if identity is not None:
        body["subject"] = str(identity)
    if data is not None:
        body["data"] = data
    return body
