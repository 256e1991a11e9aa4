"""The stored form of the gallery's parts.

The quoted keys, here and wherever else a `Record` is made, belong to the store's format and not to any class. A field
can be renamed freely. A change to a key needs a new format, whose migration rewrites the records.
"""

from typing import Any

import numpy as np

from passerby.messages import Record
from passerby.reid.parts import Look, Part


def part_record(part: Part) -> Record:
    value = {
        "camera": part.camera,
        "track": part.track,
        "start": part.start,
        "first_box": part.first_box,
        "last": part.last,
        "box": part.box,
        "open": part.open,
        "cut": part.cut,
        "next": part.next,
        "folded": part.folded,
        "identity": part.identity,
        "pinned": part.pinned,
        "apart_from": list(part.apart_from),
        "uniform": part.twin,
        "told": part.told,
        "taught": part.taught,
        "shot_at": part.shot_at,
        "looks": _packed(part.looks),
        "looks_from": part.looks_from,
    }
    return Record("part", part.key, value)


def read_part(key: str, value: dict[str, Any]) -> Part:
    return Part(
        key=key,
        camera=value["camera"],
        track=value["track"],
        start=value["start"],
        first_box=tuple(value["first_box"]),
        last=value["last"],
        box=tuple(value["box"]),
        open=value["open"],
        cut=value["cut"],
        next=value["next"],
        folded=value["folded"],
        identity=value["identity"],
        pinned=value["pinned"],
        apart_from=list(value["apart_from"]),
        twin=value["uniform"],
        told=value["told"],
        taught=value["taught"],
        shot_at=value["shot_at"],
        looks=_unpacked(value["looks"]),
        looks_from=value["looks_from"],
    )


def _packed(looks: dict[str, Look]) -> dict[str, list[Any]]:
    return {space: [look.mean.tobytes(), look.weight] for space, look in looks.items()}


def _unpacked(looks: dict[str, list[Any]]) -> dict[str, Look]:
    return {space: Look(np.frombuffer(mean, np.float32), weight) for space, (mean, weight) in looks.items()}
