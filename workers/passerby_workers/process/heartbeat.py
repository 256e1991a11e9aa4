"""What a worker and its supervisor say to each other, on a private socket."""

from dataclasses import dataclass, field
from typing import Any

from passerby_workers.process.meters import SERIES, Readings
from passerby_workers.transport.sockets import Malformed, Part, pack, unpack_fields

PERIOD_S = 1.0
REFUSED = 2
"""The exit status of a worker that cannot use its config. Its last log entry says why."""


@dataclass(frozen=True)
class Heartbeat:
    """`revision` is that of the orders in force, and 0 asks for the first."""

    name: str
    pid: int
    revision: int
    ready: bool = False
    problem: str | None = None
    readings: Readings = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    def packed(self) -> bytes:
        return pack(list(vars(self).values()))

    @classmethod
    def read(cls, part: Part) -> "Heartbeat":
        beat = cls(*unpack_fields(part, str, int, int, bool, (str, type(None)), dict, dict))
        if not all(name in SERIES and isinstance(values, dict) for name, values in beat.readings.items()):
            raise Malformed("unknown readings")
        return beat


@dataclass(frozen=True, repr=False)
class Orders:
    """`config` holds the secrets."""

    revision: int
    config: str
    config_path: str
    role: str
    cameras: list[str]
    part: str
    host: str
    anchor: float

    def packed(self) -> bytes:
        return pack(list(vars(self).values()))

    @classmethod
    def read(cls, part: Part) -> "Orders":
        return cls(*unpack_fields(part, int, str, str, str, list, str, str, float))
