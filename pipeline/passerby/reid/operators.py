"""What an operator can decide over the matcher's head. Each refuses before it changes anything.

An operator acts on stored visits, which the gallery may have folded or forgotten.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from passerby.errors import InputError
from passerby.messages import Box, Event
from passerby.reid import announcements
from passerby.reid.announcements import Grounds
from passerby.reid.edits import Editor
from passerby.reid.gallery import Gallery, Person
from passerby.reid.parts import Part

BY_OPERATOR = Grounds("operator")


class StoredVisit(NamedTuple):
    """`start` is site time, exactly as the event that began the visit had it, and `box` is where that was."""

    camera: str
    track: str
    start: float
    box: Box
    identity: int | None

    def as_part(self) -> Part:
        return Part("", self.camera, self.track, self.start, self.box, self.start, self.box, identity=self.identity)


def merge(gallery: Gallery, editor: Editor, identity: int, into: int, now: float) -> None:
    if identity == into:
        raise InputError(f"identity {identity} cannot be merged into itself")
    for number in (identity, into):
        if not gallery.has_counted("identity", number):
            raise InputError(f"there is no identity {number}")
    person, survivor = (gallery.person(number) or Person(number) for number in (identity, into))
    if met := next((a for a in person.parts for b in survivor.parts if _overlap(a, b)), None):
        raise InputError(f"identities {identity} and {into} were on {met.camera} together, so they are two people")
    for part in (*person.parts, *survivor.parts):
        part.pinned = True
        gallery.changed(part)
    if person.parts:
        editor.merge(person, survivor, BY_OPERATOR)
    else:
        editor.events.append(Event("identity.merged", now, into, {"merged": str(identity)} | BY_OPERATOR.data()))


def _overlap(a: Part, b: Part) -> bool:
    """A folded part also spans the absences between its visits, so it proves nothing."""
    return a.camera == b.camera and a.start < b.end and b.start < a.end and not (a.folded or b.folded)


def split(gallery: Gallery, editor: Editor, visit: StoredVisit, later: Sequence[StoredVisit]) -> None:
    identity = gallery.count("identity")
    restated = map(StoredVisit.as_part, later)
    editor.events += announcements.split(visit.as_part(), identity, visit.identity, BY_OPERATOR, restated)
    if (person := gallery.person(visit.identity)) is None:
        return
    part = next(iter(parts_of(person.parts, [(visit.track, visit.start)])), None)
    others = [other for other in person.parts if other is not part]
    if part is None:
        # It cannot be picked out of a fold, and nothing of it may stay under someone else's number.
        for other in others:
            if other.folded and other.camera == visit.camera and other.start <= visit.start <= other.last:
                gallery.remove(other)
        return
    part.told = part.pinned = True
    part.apart_from = sorted({*part.apart_from, *(other.key for other in others)})
    for other in others:
        other.apart_from = [*other.apart_from, part.key]
        gallery.changed(other)
    gallery.give([part], identity)


def parts_of(parts: Iterable[Part], visits: Collection[tuple[str, float]]) -> list[Part]:
    """Those that are one of these visits, each given by its track and its start."""
    return [part for part in parts if (part.track, part.start) in visits and not part.folded]
