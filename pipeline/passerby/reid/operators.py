"""What an operator can decide over the matcher's head. Each refuses before it changes anything."""

from collections.abc import Collection

from passerby.errors import InputError
from passerby.messages import Event
from passerby.reid.announcements import Grounds
from passerby.reid.edits import Editor
from passerby.reid.gallery import Gallery, Person
from passerby.reid.parts import Part

BY_OPERATOR = Grounds("operator")


def merge(gallery: Gallery, editor: Editor, identity: int, into: int, now: float) -> None:
    if identity == into:
        raise InputError(f"identity {identity} cannot be merged into itself")
    for number in (identity, into):
        if not gallery.has_counted("identity", number):
            raise InputError(f"there is no identity {number}")
    person, survivor = (gallery.person(number) or Person(number) for number in (identity, into))
    if met := next((a for a in person.parts for b in survivor.parts if a.meets(b)), None):
        raise InputError(f"identities {identity} and {into} were on {met.camera} together, so they are two people")
    for part in (*person.parts, *survivor.parts):
        part.pinned = True
        gallery.changed(part)
    if person.parts:
        editor.merge(person, survivor, BY_OPERATOR)
    else:
        editor.events.append(Event("identity.merged", now, into, {"merged": str(identity)} | BY_OPERATOR.data()))


def split(gallery: Gallery, editor: Editor, track: str) -> None:
    part = next((part for part in gallery.parts.values() if part.track == track and gallery.rest_of(part) == []), None)
    if part is None:
        raise InputError(f"track {track} is unknown, or too old to be split off")
    person = gallery.person(part.identity)
    if person is None or len(person.parts) == 1:
        raise InputError(f"track {track} shares its identity with no other")
    others = [other for other in person.parts if other is not part]
    part.pinned, part.apart_from = True, sorted({*part.apart_from, *(other.key for other in others)})
    for other in others:
        other.apart_from = [*other.apart_from, part.key]
        gallery.changed(other)
    editor.give(part, None, BY_OPERATOR)


def parts_to_erase(gallery: Gallery, identity: int, tracks: Collection[str]) -> list[Part]:
    person = gallery.person(identity)
    return [*(person.parts if person else ()), *(part for part in gallery.undecided.values() if part.track in tracks)]


def erase(gallery: Gallery, identity: int, tracks: Collection[str]) -> None:
    """Their tracks must have been ended."""
    for part in parts_to_erase(gallery, identity, tracks):
        gallery.drop_part(part)
    if person := gallery.person(identity):
        gallery.drop(person)
    # A track that slid between two people may have left some of this one in the other's part.
    for part in [part for part in gallery.parts.values() if part.track in tracks]:
        gallery.strip(part)
