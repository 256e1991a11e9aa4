"""What an operator does to stored visits. Each runs within a transaction, and changes the gallery with the store."""

import time
from collections.abc import Sequence

from passerby.errors import InputError
from passerby.messages import Event
from passerby.reid.operators import StoredVisit
from passerby.stages.match import MatchStage
from passerby_workers.events import Body
from passerby_workers.store import Store, Visit, erasure
from passerby_workers.store.ledger import Erasure


class Corrections:
    def __init__(self, store: Store, stage: MatchStage, utc_offset_s: float) -> None:
        self._store, self._stage, self._utc_offset_s = store, stage, utc_offset_s

    def merge(self, identity: int, into: int) -> None:
        if identity != into and (together := self._store.seen_together(identity, into)):
            raise InputError(f"{identity} and {into} were both on {together.camera} at {together.start}: two people")
        self._store.write(self._stage.merge(identity, into), self._utc_offset_s)

    def split(self, visit: Visit) -> None:
        """Give it an identity of its own, and count the link that had joined it as wrong."""
        link = self._link(visit)
        if all(other == visit for other in self._store.visits(identity=visit.identity)):
            raise InputError(f"visit {visit.id} shares its identity with no other")
        own, *later = (self._for_gallery(part) for part in self._store.parts(visit.track) if part.start >= visit.start)
        self._store.write(self._stage.split(own, later), self._utc_offset_s)
        if link:
            self._store.judge(link, correct=False)

    def confirm(self, visit: Visit) -> None:
        if not (link := self._link(visit)):
            raise InputError(f"visit {visit.id} was not linked to an earlier one, so there is nothing to confirm")
        self._store.judge(link, correct=True)

    def erase(self, identity: int | None, visits: Sequence[Visit]) -> dict[str, int]:
        """`visits` are the identity's, or undecided ones. Returns how many of each thing went."""
        numbers = [identity, *self._store.aliases(identity)] if identity else []
        self._store.note_erasure(Erasure(numbers, [(visit.track, visit.start, visit.end) for visit in visits]))
        return self._erase(identity, visits)

    def repeat(self, erased: Erasure) -> None:
        """On a copy, which may be from before the person's visits were cut, named or merged."""
        for identity in erased.identities:
            if visits := list(self._store.visits(identity=identity)):
                self._erase(self._store.resolve(identity), visits)
            else:
                # An earlier erasure may have taken their visits, and left their number in other people's events.
                erasure.erase(self._store, self._store.resolve(identity))
        for track, start, end in erased.visits:
            parts = self._store.parts(track)
            overlapping = [part for part in parts if part.start < (end or "9") and start < (part.end or "9")]
            if visits := overlapping or [part for part in parts if part.start == start]:
                self._erase(None, visits)

    def _erase(self, identity: int | None, visits: Sequence[Visit]) -> dict[str, int]:
        starts = [(visit.track, self._store.began(visit)) for visit in visits]
        self._store.write(self._stage.erase(identity, starts), self._utc_offset_s)
        removed = erasure.erase(self._store, identity, [visit.id for visit in visits])
        if identity:
            now = time.time() - self._utc_offset_s
            self._store.write([Event("identity.erased", now, identity, {})], self._utc_offset_s)
        return removed

    def _link(self, visit: Visit) -> Body | None:
        """The `identity.moved` event that gave the visit its identity, if one did."""
        if visit.identity is None:
            raise InputError(f"visit {visit.id} is undecided: it has no identity")
        link = next(each["link"] for each in self._store.journey(visit.identity) if each["id"] == visit.id)
        return link if link and link["type"] == "passerby.identity.moved" else None

    def _for_gallery(self, visit: Visit) -> StoredVisit:
        start, box = self._store.began(visit), self._store.first_box(visit)
        return StoredVisit(visit.camera, visit.track, start, box, visit.identity)
