"""What leaves the gallery, by age and for lack of room. Nobody who is in view is ever dropped."""

from passerby.reid.gallery import Gallery
from passerby.reid.parts import Part

PARTS_PER_PLACE = 4
"""The gallery holds at most this many named parts for each identity that it has room for."""


def expire(gallery: Gallery, now: float, remember_s: float, retention_s: float, room: int) -> list[tuple[int, Part]]:
    """Returns each identity that ended, with its last part. One that has ended can be searched until `retention_s`."""

    def crowded() -> bool:
        named_parts = len(gallery.parts) - len(gallery.undecided)
        return len(gallery.live) + len(gallery.ended) > room or named_parts > PARTS_PER_PLACE * room

    oldest = now - retention_s
    gallery.strip_until(oldest)
    for _ in range(len(gallery.undecided)):
        part = next(iter(gallery.undecided.values()))
        if part.last > oldest and len(gallery.undecided) <= room:
            break
        if part.open:
            gallery.undecided.move_to_end(part.key)
        else:
            gallery.drop_part(part)
    endings = []
    for _ in range(len(gallery.live) + 1):
        while gallery.ended and ((person := next(iter(gallery.ended.values()))).latest.last <= oldest or crowded()):
            gallery.drop(person)
        if not gallery.live:
            break
        person = next(iter(gallery.live.values()))
        if person.latest.last > max(now - remember_s, oldest) and not crowded():
            break
        if person.in_view:
            gallery.live.move_to_end(person.identity)
        else:
            endings.append((person.identity, person.latest))
            gallery.retire(person)
    return endings
