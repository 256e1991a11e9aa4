"""Everything that passes between stages.

`time` is site time: seconds that never run backwards, shared by all cameras. A box is left, top, right and bottom as
fractions of the picture. A track's id is unique across cameras and restarts.
"""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]
EndReason = Literal["left", "lost", "camera_lost", "interrupted"]
FILE_ENDED = "the file ended"


@dataclass(frozen=True, slots=True)
class Tick:
    """Time has passed, whether or not anything was seen."""

    time: float


@dataclass(frozen=True, slots=True)
class Frame:
    """`yuv` is laid out as `passerby.pictures` describes. `number` counts decoded frames from 1.

    A `damaged` frame follows a decoding error since the last keyframe. It is tracked, but gives no shot.
    """

    camera: str
    time: float
    number: int
    yuv: NDArray[np.uint8]
    damaged: bool = False


@dataclass(frozen=True, slots=True)
class CameraOnline:
    camera: str
    time: float


@dataclass(frozen=True, slots=True)
class CameraOffline:
    camera: str
    time: float
    reason: str


@dataclass(frozen=True, slots=True)
class CameraReach:
    """The hub lost or regained touch with the camera's edge, which tracks on meanwhile and delivers later."""

    camera: str
    time: float
    reachable: bool


@dataclass(frozen=True, slots=True)
class Sighting:
    """`box` may reach past the picture's edge. An `occluded` target is coasting, not seen."""

    track: str
    box: Box
    score: float
    occluded: bool


@dataclass(frozen=True, slots=True)
class Sightings:
    """The boxes to show for one frame. They go to viewers and result files, never to the matcher."""

    camera: str
    time: float
    number: int
    targets: tuple[Sighting, ...]


@dataclass(frozen=True, slots=True)
class Presence:
    """Every open track of a camera, a few times a second at most while it has any, and once on a tracker's first frame.

    An earlier track of that camera that is not listed belonged to a tracker that died.
    """

    camera: str
    time: float
    targets: tuple[Sighting, ...]


@dataclass(frozen=True, slots=True)
class TrackStarted:
    camera: str
    time: float
    track: str
    box: Box


@dataclass(frozen=True, slots=True)
class TrackEnded:
    """`time` and `box` are those of the last sighting."""

    camera: str
    time: float
    track: str
    box: Box
    reason: EndReason


@dataclass(frozen=True, slots=True)
class Shot:
    """A BGR crop that is worth a signature. `quality` runs from 0 to 1."""

    camera: str
    time: float
    track: str
    box: Box
    quality: float
    crop: NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Signature:
    """One shot as a point in Euclidean space. `thumbnail` is a JPEG, and is absent unless thumbnails are on."""

    camera: str
    time: float
    track: str
    box: Box
    quality: float
    recipe: str
    grey: bool
    vector: NDArray[np.float32]
    thumbnail: bytes | None = None


@dataclass(frozen=True, slots=True)
class Passage:
    """A track entered or left the zone, or crossed the line, called `place`."""

    camera: str
    time: float
    track: str
    box: Box
    kind: Literal["zone.entered", "zone.left", "line.crossed"]
    place: str
    direction: str | None = None


@dataclass(frozen=True, slots=True)
class Event:
    """What the matcher wants logged. `type` lacks the `passerby.` prefix, and `data` holds plain JSON values."""

    type: str
    time: float
    identity: int | None
    data: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Record:
    """A piece of the matcher's state, stored with the events that it caused. A `value` of None deletes it."""

    kind: str
    key: str
    value: dict[str, Any] | None


Message = (
    Tick
    | Frame
    | CameraOnline
    | CameraOffline
    | CameraReach
    | Sightings
    | Presence
    | TrackStarted
    | TrackEnded
    | Shot
    | Signature
    | Passage
    | Event
    | Record
)


class Stage(Protocol):
    def handle(self, message: Message) -> list[Message]: ...
