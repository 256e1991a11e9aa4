"""Changes to who is who. Each is made in the gallery and told as events, so the two cannot drift apart."""

from passerby.messages import Event
from passerby.reid import announcements
from passerby.reid.announcements import Grounds
from passerby.reid.evidence import predecessor
from passerby.reid.gallery import Gallery, Person
from passerby.reid.parts import Part

SLID = Grounds("slid")


class Editor:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self.events: list[Event] = []

    def give(self, part: Part, identity: int | None, grounds: Grounds) -> None:
        """None gives it a new identity."""
        person = self._gallery.person(identity)
        identity = identity or self._gallery.count("identity")
        # Late data can come before all that is known of a person, and is then no move from anywhere.
        source = person and (predecessor(part, person.parts) or person.parts[0])
        if part.identity is None and part.next is None and source is None:
            self.events.append(announcements.new(part, identity, grounds))
        elif not (part.told or part.next) and source and source.start <= part.last:
            self.events.append(announcements.moved(part, identity, source, grounds))
        else:
            self._tell_split(part, identity, part.identity, grounds)
        part.told = True
        self._gallery.give([part], identity)

    def release(self, part: Part, grounds: Grounds) -> None:
        self._tell_split(part, None, part.identity, grounds)
        self._gallery.release(part)

    def merge(self, person: Person, into: Person, grounds: Grounds) -> None:
        self.events.append(announcements.merged(person.latest, person.identity, into.identity, grounds))
        self._gallery.give(person.parts, into.identity)

    def cut(self, part: Part, time: float) -> Part:
        """Returns the rest of the part, which is undecided."""
        rest = self._gallery.cut(part, time)
        self._tell_split(rest, None, part.identity, SLID)
        return rest

    def _tell_split(self, part: Part, identity: int | None, previous: int | None, grounds: Grounds) -> None:
        last = self.events[-1] if self.events else None
        unnamed = "identity.split", None, part.start, part.track
        if last and (last.type, last.identity, last.time, last.data.get("track")) == unnamed:
            # Cut and named in one breath: listeners need only hear the outcome.
            previous = int(self.events.pop().data["previous"] or 0) or None
            grounds = Grounds(last.data["reasons"]["cause"], grounds.chosen, grounds.runner_up)
        self.events += announcements.split(part, identity, previous, grounds, self._gallery.rest_of(part) or ())
