"""The events that tell of identities, and the reasons in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from passerby.messages import Box, Event
from passerby.reid.evidence import Evidence, gap_between
from passerby.reid.parts import Part


@dataclass(frozen=True, slots=True)
class Grounds:
    """`cause` is one word. `chosen` is the evidence for the identity that was joined, if one was."""

    cause: str
    chosen: Evidence | None = None
    runner_up: Evidence | None = None

    def data(self) -> dict[str, Any]:
        reasons: dict[str, Any] = {"cause": self.cause}
        if self.chosen:
            reasons |= {name: round(getattr(self.chosen, name), 2) for name in ("appearance", "travel", "continuity")}
        # The runner-up goes unnamed: erasing that person could not reach into this one's events.
        rival = self.runner_up and {"distance": self.runner_up.distance, "veto": self.runner_up.veto}
        return {"distance": self.chosen and self.chosen.distance, "runner_up": rival, "reasons": reasons}


def where(camera: str, track: str, box: Box) -> dict[str, Any]:
    return {"camera": camera, "track": track, "box": [round(min(max(float(side), 0.0), 1.0), 4) for side in box]}


def new(part: Part, identity: int, grounds: Grounds) -> Event:
    return Event("identity.new", part.start, identity, where(part.camera, part.track, part.first_box) | grounds.data())


def moved(part: Part, identity: int, source: Part, grounds: Grounds) -> Event:
    data = where(part.camera, part.track, part.first_box) | grounds.data()
    data["from"] = {"camera": source.camera, "track": source.track}
    data["transit_s"] = round(max(gap_between(source, part), 0.0), 3) if source.start <= part.start else 0.0
    return Event("identity.moved", part.start, identity, data)


def _split(part: Part, identity: int | None, previous: int | None, grounds: Grounds) -> Event:
    data = where(part.camera, part.track, part.first_box) | grounds.data()
    return Event("identity.split", part.start, identity, data | {"previous": previous and str(previous)})


def split(
    part: Part, identity: int | None, previous: int | None, grounds: Grounds, later: Iterable[Part]
) -> list[Event]:
    """A split holds from its time onwards, so the track's `later` parts are stated again."""
    events = [_split(part, identity, previous, grounds)]
    for each in later:
        events.append(_split(each, each.identity, events[-1].identity, Grounds("restated")))
    return events


def merged(latest: Part, absorbed: int, identity: int, grounds: Grounds) -> Event:
    data = where(latest.camera, latest.track, latest.box) | grounds.data()
    return Event("identity.merged", latest.last, identity, data | {"merged": str(absorbed)})


def ended(identity: int, latest: Part) -> Event:
    return Event("identity.ended", latest.last, identity, where(latest.camera, latest.track, latest.box))
