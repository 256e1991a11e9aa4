"""What edges and their hub say to each other, and on which subjects.

A parcel is a batch of the reliable link, numbered by the edge's spool. JetStream carries parcels in order, and keeps
them while the hub is away. The edge keeps each message too, until the hub's cursor has passed it, so the loss of the
stream itself costs only a resend.
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from passerby.settings.places import Places
from passerby_workers.config.cluster import Cluster
from passerby_workers.config.model import Config
from passerby_workers.config.retention import Retention
from passerby_workers.transport.reliable import Batch
from passerby_workers.transport.sockets import Malformed, Part, pack, unpack

Topic = Literal["tracks", "hello", "picture", "boxes", "inbox"]

HUB = "_hub"
PLACES = set(Places.model_fields)
HELLO_S = 1.0
OUT_OF_REACH_S = 10.0
NAME_HELD_S = 4.0
"""An edge's name passes to another launch only after this much silence."""
STREAM_SHARE = 0.25
"""Of a signature's retention, the part that it may spend in the stream. The rest is the spool's."""


def subject(cluster: Cluster, topic: Topic, host: str) -> str:
    return f"{cluster.name}.{topic}.{host}"


def host_of(subject: str) -> str:
    """The brokers can hold each login to its own subjects, so this is the name to trust."""
    return subject.rpartition(".")[2]


def stream_age_s(retention: Retention) -> float:
    return STREAM_SHARE * min(retention.signatures, retention.events)


def joined(parts: Sequence[Part]) -> bytes:
    """A NATS message has one part."""
    return pack(list(parts))


def parted(data: bytes) -> list[bytes]:
    parts = unpack(data)
    if not isinstance(parts, list) or not parts or not all(type(part) is bytes for part in parts):
        raise Malformed("not a list of parts")
    return parts


def read_parcel(edge: str, data: bytes) -> Batch:
    batch = Batch.read(parted(data))
    if batch.source.partition("/")[0] != edge:
        raise Malformed("a parcel in another edge's name")
    return batch


def digest(config: Config, cameras: Iterable[str]) -> str:
    """What an edge and the hub should agree on. Logins and addresses are left out: the hub has no need of them."""
    places = {name: config.cameras[name].model_dump_json(include=PLACES) for name in sorted(cameras)}
    return hashlib.sha256(pack([places, config.features.model_dump_json()])).hexdigest()[:16]


class _Note(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def packed(self) -> bytes:
        return pack(self.model_dump())

    @classmethod
    def read(cls, data: bytes) -> Self:
        try:
            return cls.model_validate(unpack(data))
        except ValidationError:
            raise Malformed(f"not a {cls.__name__.lower()}") from None


class CameraStatus(_Note):
    """As in the supervisor's status."""

    online: bool = False
    reason: str | None = None
    size: tuple[int, int] | None = None
    fps: float = 0.0
    tracked_fps: float = 0.0
    frame_age_s: float | None = None
    dropped_ratio: float = 0.0
    tracks: int = 0
    tracker: str = ""


class Hello(_Note):
    """From each edge, every second. `launch` tells apart two hosts of one name, even with copies of one spool."""

    source: str
    launch: float
    erased_until: str
    digest: str
    offset_s: float | None
    waiting: int
    cameras: dict[str, CameraStatus]


class Welcome(_Note):
    """The hub's answer. `cursor` and `failed` are an Ack's, and `erased` gives each track's time of erasure."""

    time: float
    cursor: int = 0
    failed: int | None = None
    erased: dict[str, str] = {}
    name_taken: bool = False


class PictureRequest(_Note):
    camera: str
    width: int | None = None


class Picture(_Note):
    jpeg: bytes = b""
    time: float = 0.0
    refused: str | None = None
