"""Signatures that can be compared with each other, and what the site has learned about them."""

import math
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passerby.reid.likeness import CAMERA_NOISE, SHOT_NOISE, TRACK_NOISE, Portrait, Prior, compare, log_ratio
from passerby.reid.parts import Look, Part, Vector
from passerby.reid.sketch import sketch

SKETCH = 256
PEOPLE_PER_CAMERA = 64
FEW_PEOPLE = 24
SITE_PEOPLE = 12
"""The site's mean counts for half when it has this many people."""
FIRST_COUNT, MEMORY = 5.0, 500.0
"""A site starts as if this many links had shown the prior's steadiness, and follows about this many."""
ONE_VIEW = 0.85
"""The least steadiness on one camera, where the light and the angle stay the same."""


class Likeness(NamedTuple):
    """Of two portraits. `odds` is the evidence that they show one person."""

    space: "Space"
    cosine: float
    best_case: float
    odds: float

    @property
    def resemblance(self) -> float:
        """The cosine, made comparable between portraits of few shots and of many."""
        return self.cosine / self.best_case


@dataclass(slots=True)
class Steadiness:
    """How near one person's portraits come to the best case here. Poor light and views from behind lower it."""

    mean: float
    count: float = FIRST_COUNT

    def observe(self, link: Likeness) -> None:
        self.count = min(self.count + 1, MEMORY)
        self.mean += (min(link.resemblance, 1) - self.mean) / self.count


def camera_code(camera: str) -> int:
    return zlib.crc32(camera.encode())


@dataclass(slots=True)
class _Crowd:
    """The latest people on one camera. Each counts once, however long they stay."""

    total: NDArray[np.float64]
    rounded: Vector
    people: dict[int, Vector] = field(default_factory=dict)

    def put(self, identity: int, mean: Vector | None) -> None:
        if (old := self.people.pop(identity, None)) is not None:
            self.total -= old
        if mean is not None:
            self.people[identity] = mean
            self.total += mean
        if len(self.people) > PEOPLE_PER_CAMERA:
            self.total -= self.people.pop(next(iter(self.people)))
        self.rounded = self.total.astype(np.float32)


class Space:
    """An index of the live identities, and each camera's mean signature.

    Those two follow from the gallery and are never stored, so whoever leaves the gallery leaves no trace here.
    """

    def __init__(self, name: str, length: int, steadiness: Steadiness) -> None:
        self.name, self.length, self.prior = name, length, Prior.of(name)
        self.steadiness = steadiness
        self._crowds: dict[str, _Crowd] = {}
        self._site_total, self._entries = np.zeros(length), 0
        self._rows: dict[int, int] = {}
        self._cameras_of: dict[int, tuple[str, ...]] = {}
        self._sketches = np.zeros((0, SKETCH), np.float32)
        self._identities = np.zeros(0, np.int64)
        self._lasts = np.zeros(0)
        self._cameras = np.zeros(0, np.uint32)

    def __len__(self) -> int:
        return len(self._rows)

    def portrait(self, parts: Sequence[Part]) -> Portrait | None:
        looks = [(part.camera, look) for part in parts if (look := part.looks.get(self.name))]
        return self.portrait_of(looks) if looks else None

    def portrait_of(self, looks: Sequence[tuple[str, Look]]) -> Portrait:
        trusts = [1 / (TRACK_NOISE + SHOT_NOISE / look.weight) for _, look in looks]
        total, shares = sum(trusts), dict[str, float]()
        for (camera, _), trust in zip(looks, trusts, strict=True):
            shares[camera] = shares.get(camera, 0) + trust / total
        mean = looks[0][1].mean
        if len(looks) > 1:
            mean = np.array(trusts, np.float32) @ np.array([look.mean for _, look in looks]) / total
        noise = 1 / total + CAMERA_NOISE * sum(share**2 for share in shares.values())
        return self._centred(mean, 1 / (1 + noise), shares, ())

    def _without(self, portrait: Portrait, identities: Collection[int | None]) -> Portrait:
        """The portrait with these people left out of the cameras' means, where they are a large share of them."""
        for camera in portrait.cameras:
            crowd = self._crowds.get(camera)
            if crowd and len(crowd.people) < FEW_PEOPLE and not crowd.people.keys().isdisjoint(identities):
                return self._centred(portrait.mean, portrait.reliability, portrait.cameras, identities)
        return portrait

    def _centred(
        self, mean: Vector, reliability: float, shares: dict[str, float], without: Collection[int | None]
    ) -> Portrait:
        vector, leftover, unknown = mean, 0.0, 0.0
        for camera, share in shares.items():
            count = self.prior.centring
            if crowd := self._crowds.get(camera):
                total, count = crowd.rounded, count + len(crowd.people)
                for identity in crowd.people.keys() & without:
                    total, count = total - crowd.people[identity], count - 1
                vector = vector - total * (share / count)
            leftover += share / (count + 1)
            unknown += share * self.prior.centring / count
        # Until a camera has seen many people, the site's mean stands in for its own.
        if self._entries:
            trust = len(self) / (len(self) + SITE_PEOPLE)
            vector = vector - self._site_total.astype(np.float32) * (unknown * trust / self._entries)
        unit = vector / max(math.sqrt(vector @ vector), 1e-12)
        return Portrait(mean, unit, reliability, shares, leftover)

    def likeness(self, a: Portrait, b: Portrait, identities: Collection[int | None]) -> Likeness:
        """`identities` are theirs."""
        cosine, shared = compare(self._without(a, identities), self._without(b, identities))
        best_case = (1 + CAMERA_NOISE * shared) * math.sqrt(a.reliability * b.reliability)
        steadiness = self.steadiness.mean + shared * max(ONE_VIEW - self.steadiness.mean, 0)
        return Likeness(self, cosine, best_case, log_ratio(cosine, steadiness * best_case, self.prior.tail))

    def cosines(self, portrait: Portrait) -> Vector:
        """Roughly, with every row of the index."""
        return self._sketches[: len(self)] @ sketch(portrait.vector, SKETCH)

    def rows(self) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float64]]:
        """Each row's identity, and where and when it was last seen."""
        return self._identities[: len(self)], self._cameras[: len(self)], self._lasts[: len(self)]

    def row_of(self, identity: int | None) -> int | None:
        return self._rows.get(identity or 0)

    def put(self, identity: int, parts: Sequence[Part]) -> None:
        """Set what is known of an identity. With no parts, forget it."""
        by_camera: dict[str, Look] = {}
        for part in parts:
            if look := part.looks.get(self.name):
                by_camera[part.camera] = by_camera[part.camera] + look if part.camera in by_camera else look
        for camera in self._cameras_of.pop(identity, ()):
            if camera not in by_camera:
                self._put_in_crowd(camera, identity, None)
        for camera, look in by_camera.items():
            self._put_in_crowd(camera, identity, look.mean)
        if portrait := self.portrait(parts):
            self._cameras_of[identity] = tuple(by_camera)
            row = self._row_for(identity)
            self._sketches[row] = sketch(portrait.vector, SKETCH)
            self.seen(identity, max(parts, key=lambda part: part.last), anew=True)
        elif identity in self._rows:
            self._remove_row(identity)

    def seen(self, identity: int, part: Part, anew: bool = False) -> None:
        row = self._rows.get(identity)
        if row is not None and (anew or part.last > self._lasts[row]):
            self._lasts[row], self._cameras[row] = part.last, camera_code(part.camera)

    def _put_in_crowd(self, camera: str, identity: int, mean: Vector | None) -> None:
        crowd = self._crowds.pop(camera, None) or _Crowd(np.zeros(self.length), np.zeros(self.length, np.float32))
        self._site_total -= crowd.total
        self._entries -= len(crowd.people)
        crowd.put(identity, mean)
        self._site_total += crowd.total
        self._entries += len(crowd.people)
        if crowd.people:
            self._crowds[camera] = crowd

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
