"""Everyone who is remembered. Every change is noted, to be stored as records."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from passerby.messages import Record
from passerby.reid.ages import SignatureAges
from passerby.reid.likeness import Prior
from passerby.reid.parts import INSTANT_S, Glimpse, Look, Part
from passerby.reid.space import Likeness, Space, Steadiness
from passerby.reid.stored import part_record, read_part

PARTS_PER_PERSON = 32
GLIMPSES = 3
"""A cut can take back this many signatures."""


@dataclass(slots=True, eq=False)
class Person:
    """`parts` are in order of their starts."""

    identity: int
    parts: list[Part] = field(default_factory=list)

    @property
    def latest(self) -> Part:
        return max(self.parts, key=lambda part: part.last)

    @property
    def in_view(self) -> bool:
        return any(part.open for part in self.parts)


class Gallery:
    """The ordered dictionaries put first what was seen longest ago."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.live: OrderedDict[int, Person] = OrderedDict()
        self.ended: OrderedDict[int, Person] = OrderedDict()
        self.undecided: OrderedDict[str, Part] = OrderedDict()
        self.parts: dict[str, Part] = {}
        self.current: dict[str, Part] = {}
        """The last part of each open track."""
        self.in_view: dict[str, dict[str, Part]] = {}
        """The same, by camera."""
        self.spaces: dict[str, Space] = {}
        self._ages = SignatureAges(self.parts)
        self._grown: dict[int, None] = {}
        self._steadiness: dict[str, Steadiness] = {}
        self._counters = {"identity": 0, "part": 0}
        self._changed: dict[str, None] = {}
        self._records: dict[tuple[str, str], Record] = {}
        self._restore(records)

    def person(self, identity: int | None) -> Person | None:
        return None if identity is None else self.live.get(identity) or self.ended.get(identity)

    def siblings(self, part: Part) -> list[Part]:
        """The other parts of its identity."""
        person = self.person(part.identity)
        return [other for other in person.parts if other is not part] if person else []

    def count(self, what: str) -> int:
        """The next number, which is never used again."""
        self._counters[what] += 1
        self.write(Record("counter", what, {"last": self._counters[what]}))
        return self._counters[what]

    def has_counted(self, what: str, number: int) -> bool:
        return 1 <= number <= self._counters[what]

    def add(self, part: Part) -> None:
        self.parts[part.key] = self.undecided[part.key] = part
        if part.open:
            self._open(part)
        self.changed(part)

    def rest_of(self, part: Part) -> list[Part] | None:
        """The later parts of its track. None if they are no longer all known, which makes it unchangeable."""
        rest = []
        while not part.folded and part.next and part.next in self.parts:
            part = self.parts[part.next]
            rest.append(part)
        return None if part.folded or part.next else rest

    def is_changeable(self, part: Part) -> bool:
        return not part.pinned and self.rest_of(part) is not None

    def close(self, part: Part) -> None:
        if part.open:
            del self.current[part.track], self.in_view[part.camera][part.track]
            if not self.in_view[part.camera]:
                del self.in_view[part.camera]
        part.open, part.glimpses = False, {}
        self.changed(part)

    def cut(self, part: Part, time: float) -> Part:
        """Returns the rest of the part from `time` on, undecided. It takes the signatures that come from there."""
        rest = replace(part, key=str(self.count("part")), start=time, first_box=part.box, cut=True, identity=None)
        rest.last, rest.taught, rest.told, rest.twin = max(part.last, time), True, True, 0.0
        rest.forget_looks()
        part.pass_looks(rest)
        part.next, part.last = rest.key, max(time - INSTANT_S, part.start)
        self.close(part)
        self.add(rest)
        if person := self.person(part.identity):
            self._index(person)
        return rest

    def release(self, part: Part) -> None:
        """Make it undecided again. Its identity must have another part."""
        if person := self.person(part.identity):
            person.parts.remove(part)
            self._index(person)
        part.identity, self.undecided[part.key] = None, part
        self.changed(part)

    def changed(self, part: Part) -> None:
        self._changed[part.key] = None

    def space(self, name: str, length: int) -> Space:
        if name not in self.spaces:
            self.spaces[name] = Space(
                name, length, self._steadiness.setdefault(name, Steadiness(Prior.of(name).steadiness))
            )
        return self.spaces[name]

    def add_look(self, part: Part, space: Space, look: Look, time: float) -> None:
        glimpses = part.glimpses.get(space.name, [])
        if space.name in part.looks:
            glimpses = [*glimpses, Glimpse(time, look, part.shot_at, part.closest[1])][-GLIMPSES:]
        part.glimpses, part.closest = {space.name: glimpses}, (0.0, None)
        part.add(space.name, look)
        part.looks_from, part.shot_at = min(part.looks_from, time), max(part.shot_at, time)
        self.changed(part)
        if person := self.person(part.identity):
            self._index(person)

    def note_steadiness(self, link: Likeness) -> None:
        (steadiness := link.space.steadiness).observe(link)
        self.write(Record("steadiness", link.space.name, {"mean": steadiness.mean, "count": steadiness.count}))

    def seen(self, part: Part) -> None:
        """Its `last` has moved on."""
        if part.identity and part.identity in self.live:
            self.live.move_to_end(part.identity)
            for space in self.spaces.values():
                space.seen(part.identity, part)
        elif part.identity is None:
            self.undecided.move_to_end(part.key)

    def give(self, parts: Sequence[Part], identity: int) -> None:
        """Move parts that share an owner, or have none, to an identity. An owner left with nothing is dropped."""
        previous = self.person(parts[0].identity)
        person = self.person(identity) or self.live.setdefault(identity, Person(identity))
        for part in parts:
            part.identity = identity
            self.undecided.pop(part.key, None)
            self.changed(part)
        if previous:
            previous.parts = [part for part in previous.parts if part.identity == previous.identity]
            self._index_or_drop(previous)
        newer = not person.parts or max(part.end for part in parts) > person.latest.last
        person.parts = sorted([*person.parts, *parts], key=lambda part: part.start)
        if identity in self.ended and newer:
            self.live[identity] = self.ended.pop(identity)
            self.write(Record("ended", str(identity), None))
        if newer:
            self.live.move_to_end(identity)
        self._grown[identity] = None
        self._index(person)

    def drop(self, person: Person) -> None:
        for part in person.parts:
            self.drop_part(part)
        person.parts = []
        self._index(person)
        self.live.pop(person.identity, None)
        if self.ended.pop(person.identity, None):
            self.write(Record("ended", str(person.identity), None))

    def drop_part(self, part: Part) -> None:
        for holder in (self.parts, self.undecided):
            holder.pop(part.key, None)
        part.forget_looks()
        self.changed(part)

    def strip(self, part: Part) -> None:
        """Forget how it looked, but not where it was."""
        part.forget_looks()
        self.changed(part)
        if person := self.person(part.identity):
            self._index(person)

    def strip_until(self, time: float) -> None:
        """Strip every part that holds a signature from that time or before."""
        self._note_signatures()
        for part in self._ages.take_until(time):
            self.strip(part)

    def remove(self, part: Part) -> None:
        """Take a closed part from its owner too. An owner left with nothing is dropped."""
        self.drop_part(part)
        if person := self.person(part.identity):
            person.parts.remove(part)
            self._index_or_drop(person)

    def retire(self, person: Person) -> None:
        """End an identity: it is no longer matched."""
        self.ended[person.identity] = self.live.pop(person.identity)
        self.write(Record("ended", str(person.identity), {"ended": True}))
        self._index(person)

    def records(self) -> Iterator[Record]:
        """What has changed since the last call. Parts are folded only here, when no decision has any in hand."""
        grown, self._grown = self._grown, {}
        for person in filter(None, map(self.person, grown)):
            self._fold(person)
        self._note_signatures()
        changed, records, self._changed, self._records = self._changed, self._records, {}, {}
        yield from records.values()
        for key in changed:
            yield part_record(self.parts[key]) if key in self.parts else Record("part", key, None)

    def _open(self, part: Part) -> None:
        self.current[part.track] = self.in_view.setdefault(part.camera, {})[part.track] = part

    def write(self, record: Record) -> None:
        self._records[record.kind, record.key] = record

    def _index(self, person: Person) -> None:
        for space in self.spaces.values():
            space.put(person.identity, person.parts if person.identity in self.live else ())

    def _index_or_drop(self, person: Person) -> None:
        if person.parts:
            self._index(person)
        else:
            self.drop(person)

    def _note_signatures(self) -> None:
        self._ages.note(self.parts[key] for key in self._changed if key in self.parts)

    def _fold(self, person: Person) -> None:
        """Past the limit, old parts on one camera become one that spans both, so it still shuts out all they did."""
        if len(person.parts) <= PARTS_PER_PERSON:
            return
        oldest: dict[str, Part] = {}
        for part in list(person.parts):
            if len(person.parts) <= PARTS_PER_PERSON:
                break
            if part.open or (kept := oldest.setdefault(part.camera, part)) is part:
                continue
            for space, look in part.looks.items():
                kept.add(space, look)
            kept.track, kept.last, kept.box, kept.folded = part.track, part.last, part.box, True
            kept.looks_from, kept.pinned = min(kept.looks_from, part.looks_from), kept.pinned or part.pinned
            kept.shot_at = max(kept.shot_at, part.shot_at)
            kept.apart_from = sorted({*kept.apart_from, *part.apart_from})
            person.parts.remove(part)
            self.drop_part(part)
            self.changed(kept)
        self._index(person)

    def _restore(self, records: Sequence[Record]) -> None:
        ended, people = set(), dict[int, Person]()
        for record in records:
            if record.value is None:
                continue
            if record.kind == "part":
                self.parts[record.key] = read_part(record.key, record.value)
            elif record.kind == "counter":
                self._counters[record.key] = record.value["last"]
            elif record.kind == "steadiness":
                self._steadiness[record.key] = Steadiness(record.value["mean"], record.value["count"])
            elif record.kind == "ended":
                ended.add(int(record.key))
        for part in sorted(self.parts.values(), key=lambda part: (part.start, int(part.key))):
            if part.open:
                self._open(part)
            if part.identity is None:
                self.undecided[part.key] = part
            else:
                people.setdefault(part.identity, Person(part.identity)).parts.append(part)
            for name, look in part.looks.items():
                self.space(name, len(look.mean))
        self._ages.note(self.parts.values())
        for person in sorted(people.values(), key=lambda person: (person.latest.last, person.identity)):
            (self.ended if person.identity in ended else self.live)[person.identity] = person
            self._index(person)
