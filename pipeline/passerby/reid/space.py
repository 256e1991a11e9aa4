"""Signatures that can be compared with each other, and what the site has learned about them."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from passerby.reid.parts import GREY, Look, Part, Vector

SKETCH = 256
PEOPLE_PER_CAMERA = 64
CENTRING_PRIOR = 6.0
STRANGERS_PRIOR, STRANGERS_MEMORY = 12.0, 1000.0
# How far a mean signature strays from the person's own, as variances beside the person's: by camera, track and shot.
CAMERA_NOISE, TRACK_NOISE, SHOT_NOISE = 0.2, 0.15, 0.5
SAME_SCALE = 0.14


def camera_code(camera: str) -> int:
    return zlib.crc32(camera.encode())


@dataclass(frozen=True, slots=True)
class Portrait:
    """Some parts as one unit vector. `reliability` is the share of it that is the person, and not noise."""

    vector: Vector
    reliability: float


@dataclass(slots=True)
class Strangers:
    """How alike different people look: running moments of Fisher's z of their cosine."""

    mean: float
    square: float
    count: float = STRANGERS_PRIOR

    @classmethod
    def expected(cls, space: str) -> "Strangers":
        mean, spread = (0.08, 0.13) if space.startswith("network") else (0.2, 0.3)
        if space.endswith(GREY):
            mean, spread = mean + 0.2, spread * 1.3
        return cls(mean, mean**2 + spread**2)

    @property
    def scale(self) -> float:
        """Of the logistic distribution with these moments, whose tail is as heavy as the measured one."""
        return 0.6 * math.sqrt(max(self.square - self.mean**2, 0.08**2))

    def observe(self, cosine: float) -> None:
        z = fisher(cosine)
        self.count = min(self.count + 1, STRANGERS_MEMORY)
        self.mean += (z - self.mean) / self.count
        self.square += (z * z - self.square) / self.count


def fisher(cosine: float) -> float:
    return math.atanh(min(max(cosine, -0.99), 0.99))


def _softplus(x: float) -> float:
    return max(x, 0) + math.log1p(math.exp(-abs(x)))


@dataclass(slots=True)
class _Crowd:
    """The latest people on one camera. Each counts once, however long they stay."""

    total: NDArray[np.float64]
    centre: Vector
    people: dict[int, Vector] = field(default_factory=dict)

    def put(self, identity: int, mean: Vector | None) -> None:
        if (old := self.people.pop(identity, None)) is not None:
            self.total -= old
        if mean is not None:
            self.people[identity] = mean
            self.total += mean
        if len(self.people) > PEOPLE_PER_CAMERA:
            self.total -= self.people.pop(next(iter(self.people)))
        self.centre = (self.total / (len(self.people) + CENTRING_PRIOR)).astype(np.float32)


class Space:
    """An index of the live identities, and each camera's mean signature.

    Both follow from the gallery and are never stored, so whoever leaves the gallery leaves no trace here.
    """

    def __init__(self, name: str, length: int, strangers: Strangers) -> None:
        self.name, self.length, self.strangers = name, length, strangers
        self._crowds: dict[str, _Crowd] = {}
        self._rows: dict[int, int] = {}
        self._cameras_of: dict[int, tuple[str, ...]] = {}
        self._signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), length)
        self._sketches = np.zeros((0, SKETCH), np.float32)
        self._identities = np.zeros(0, np.int64)
        self._lasts = np.zeros(0)
        self._cameras = np.zeros(0, np.uint32)

    def __len__(self) -> int:
        return len(self._rows)

    def centred(self, camera: str, look: Look) -> Vector:
        crowd = self._crowds.get(camera)
        return look.mean - crowd.centre if crowd else look.mean

    def portrait(self, parts: Sequence[Part]) -> Portrait | None:
        looks = [(part.camera, look) for part in parts if (look := part.looks.get(self.name))]
        return self.portrait_of(looks) if looks else None

    def portrait_of(self, looks: Sequence[tuple[str, Look]]) -> Portrait:
        trusts = [1 / (TRACK_NOISE + SHOT_NOISE / look.weight) for _, look in looks]
        vector = np.array(trusts, np.float32) @ np.array([self.centred(*look) for look in looks])
        by_camera: dict[str, float] = {}
        for (camera, _), trust in zip(looks, trusts, strict=True):
            by_camera[camera] = by_camera.get(camera, 0) + trust
        total = sum(trusts)
        noise = 1 / total + CAMERA_NOISE * sum((trust / total) ** 2 for trust in by_camera.values())
        return Portrait(vector / max(math.sqrt(vector @ vector), 1e-12), 1 / (1 + noise))

    def likeness(self, a: Portrait, b: Portrait) -> tuple[float, float]:
        """Their cosine, and the log of how much more often one person looks so alike than two people do."""
        cosine = float(a.vector @ b.vector)
        z, expected = fisher(cosine), fisher(math.sqrt(a.reliability * b.reliability))
        rarity = _softplus((z - self.strangers.mean) / self.strangers.scale)
        return cosine, rarity - _softplus((expected - z) / SAME_SCALE) + math.log(self.strangers.scale / SAME_SCALE)

    def cosines(self, portrait: Portrait) -> Vector:
        """Roughly, with every row of the index."""
        return self._sketches[: len(self)] @ self._sketch(portrait.vector)

    def rows(self) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float64]]:
        """Each row's identity, and where and when it was last seen."""
        return self._identities[: len(self)], self._cameras[: len(self)], self._lasts[: len(self)]

    def put(self, identity: int, parts: Sequence[Part]) -> None:
        """Set what is known of an identity. With no parts, forget it."""
        by_camera: dict[str, Look] = {}
        for part in parts:
            if look := part.looks.get(self.name):
                by_camera[part.camera] = by_camera[part.camera] + look if part.camera in by_camera else look
        for camera in self._cameras_of.pop(identity, ()):
            if camera not in by_camera and (crowd := self._crowds.get(camera)):
                crowd.put(identity, None)
                if not crowd.people:
                    del self._crowds[camera]
        for camera, look in by_camera.items():
            if camera not in self._crowds:
                self._crowds[camera] = _Crowd(np.zeros(self.length), np.zeros(self.length, np.float32))
            self._crowds[camera].put(identity, look.mean)
        if portrait := self.portrait(parts):
            self._cameras_of[identity] = tuple(by_camera)
            row = self._row_for(identity)
            self._sketches[row] = self._sketch(portrait.vector)
            self.seen(identity, max(parts, key=lambda part: part.last), anew=True)
        elif identity in self._rows:
            self._remove_row(identity)

    def seen(self, identity: int, part: Part, anew: bool = False) -> None:
        row = self._rows.get(identity)
        if row is not None and (anew or part.last > self._lasts[row]):
            self._lasts[row], self._cameras[row] = part.last, camera_code(part.camera)

    def _sketch(self, vector: Vector) -> Vector:
        """A count sketch, which keeps inner products on average. An embedding that fills one fold stays whole."""
        padded = np.zeros(-(-self.length // SKETCH) * SKETCH, np.float32)
        padded[: self.length] = vector * self._signs
        return padded.reshape(-1, SKETCH).sum(axis=0)

    def _row_for(self, identity: int) -> int:
        row = self._rows.setdefault(identity, len(self._rows))
        if row == len(self._identities):
            room = max(64, row * 3 // 2)
            self._sketches = np.resize(self._sketches, (room, SKETCH))
            self._identities, self._lasts = np.resize(self._identities, room), np.resize(self._lasts, room)
            self._cameras = np.resize(self._cameras, room)
        self._identities[row] = identity
        return row

    def _remove_row(self, identity: int) -> None:
        row = self._rows.pop(identity)
        if row != (last := len(self)):
            self._rows[int(self._identities[last])] = row
            for column in (self._sketches, self._identities, self._lasts, self._cameras):
                column[row] = column[last]
        self._sketches[last] = 0
