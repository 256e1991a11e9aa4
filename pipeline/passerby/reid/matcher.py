"""Incremental clustering of parts into identities, with corrections for as long as a part is recent.

Thresholds are log odds, as the evidence is. A weight is a sum of shots' qualities.
"""

import math

from passerby.messages import Signature
from passerby.reid.announcements import Grounds
from passerby.reid.conflicts import Conflict
from passerby.reid.edits import Editor
from passerby.reid.evidence import Evidence, gap_between, predecessor, weigh
from passerby.reid.gallery import Gallery
from passerby.reid.likeness import log_sum
from passerby.reid.lookalikes import lookalike_of
from passerby.reid.parts import Look, Part, space_of
from passerby.reid.ranking import Ranking, rank
from passerby.reid.reviews import Reviews
from passerby.reid.slides import time_of_slide
from passerby.reid.space import Space
from passerby.reid.topology import Topology

JOIN, NEW, LEAVE = 0.9, 2.1, -0.5
"""The margins at which parts join an identity, open one and leave their own, once there is no more to wait for."""
HASTE, PATIENCE_S = 7.0, 1.5
"""People act on a first announcement, so a part that has just begun needs this much more to join, and half as much
more to open an identity. That halves in this time."""
SETTLED = 5.0
"""Above this margin, a part is not looked at again until it ends."""
LEAST_WEIGHT = 1.5
"""Less than this cannot open an identity, so one shot never does."""
EVICT = 1.5
"""A part takes an identity from those who hold it in its view if it fits the rest of it better by this much."""
AWAY_S = 30.0
"""An absence of this long ends a journey."""
WEARS, UNIFORM_WINDOW_S = 0.35, 600.0
"""Whoever is within this resemblance of two look-alikes shares their look, and links of this age are weighed again."""


class Matcher:
    def __init__(self, gallery: Gallery, topology: Topology, editor: Editor) -> None:
        self._gallery, self._topology, self._editor = gallery, topology, editor
        self._now = max((part.last for part in gallery.parts.values()), default=0.0)
        self._reviews = Reviews()
        for part in gallery.parts.values():
            self._reviews.ask(part, self._now)

    def observe(self, part: Part, signature: Signature) -> None:
        space = self._gallery.space(space_of(signature), len(signature.vector))
        self._gallery.add_look(part, space, Look(signature.vector, max(float(signature.quality), 0.02)), signature.time)
        siblings = self._gallery.siblings(part)
        if not part.pinned and (time := time_of_slide(part, siblings, space, self._rank)) is not None:
            self._review(self._editor.cut(part, time))
            self._review(part)
        elif self._find_uniform(part, space) or part in self._reviews or not part.glimpses[space.name]:
            self._review(part)

    def close(self, part: Part) -> Part:
        """Returns the last part of its track."""
        self._gallery.close(part)
        self._review(part)
        return (self._gallery.rest_of(part) or [part])[-1]

    def advance(self, now: float) -> None:
        self._now = now
        for part in filter(None, map(self._gallery.parts.get, self._reviews.take(now))):
            self._review(part)

    def _rank(self, parts: list[Part]) -> Ranking:
        return rank(parts, self._gallery, self._topology)

    def _review(self, part: Part) -> None:
        """Place the part as the evidence now stands, and then the journey that it belongs to."""
        self._reviews.cancel(part)
        if part.identity in self._gallery.ended or not part.looks:
            return
        ranking = self._rank([part])
        if not (part.taught or part.open):
            self._teach(part, ranking)
        haste = HASTE * PATIENCE_S / (PATIENCE_S + max(self._now, part.last) - part.start)
        sure = self._place([part], ranking, haste)
        if (person := self._gallery.person(part.identity)) and (not part.open or sure < SETTLED):
            journey = _latest_journey(person.parts)
            if len(journey) > 1 and part in journey:
                sure = min(sure, self._place(journey, self._rank(journey), haste))
        if sure < SETTLED:
            self._reviews.ask(part, self._now + max(self._now - part.shot_at, 1))

    def _place(self, parts: list[Part], ranking: Ranking, haste: float) -> float:
        """Name them, move them or merge their identity. Returns the log odds that they were where they belong."""
        best, own, is_named = ranking.best, ranking.own, parts[0].identity is not None
        is_whole, changeable = is_named and not own, all(map(self._gallery.is_changeable, parts))
        sure = ranking.margin(own) if own else -ranking.known if is_whole else -math.inf
        if best and best is not own and (changeable or is_whole) and ranking.margin(best) > JOIN + haste:
            self._join(parts, is_whole, best, ranking)
        elif changeable and not is_whole:
            if sum(part.weight for part in parts) >= LEAST_WEIGHT and -ranking.known > NEW + haste / 2:
                self._give(parts, None, Grounds("unlike", None, best))
            elif own and sure < LEAVE and len(parts) == 1:
                cause = own.veto or ("uniform" if ranking.discount(own) else "unlike")
                # A uniform casts doubt on every link alike, and the identity stays with its first visit.
                if cause != "uniform" or predecessor(parts[0], own.parts):
                    self._editor.release(parts[0], Grounds(cause, None, own))
        return sure

    def _join(self, parts: list[Part], is_whole: bool, chosen: Evidence, ranking: Ranking) -> None:
        cause = "continuity" if chosen.continuity > chosen.appearance else "appearance"
        grounds = Grounds(cause, chosen, ranking.runner_up(chosen))
        if chosen.veto:
            self._evict(parts, chosen, ranking)
        elif chosen.conflict.trims:
            # A cut changes the parts, so that they have to be weighed again.
            self._reviews.ask(self._editor.cut(*chosen.conflict.trims[0]), self._now + 1)
            self._reviews.ask(parts[-1], self._now)
        elif is_whole:
            older, younger = sorted((parts[0].identity or 0, chosen.identity))
            self._editor.merge(self._gallery.live[younger], self._gallery.live[older], grounds)
        else:
            self._give(parts, chosen.identity, grounds)

    def _give(self, parts: list[Part], identity: int | None, grounds: Grounds) -> None:
        for part in parts:
            self._editor.give(part, identity, grounds)
            identity = part.identity

    def _evict(self, parts: list[Part], chosen: Evidence, ranking: Ranking) -> None:
        holders = chosen.conflict.holders
        rest = [each for each in chosen.parts if each not in holders]
        if len(parts) > 1 or not (rest and holders and all(map(self._gallery.is_changeable, holders))):
            return
        queries = ranking.query, *(self._rank([each]).query for each in holders)
        ours, *theirs = (weigh(each, chosen.identity, rest, self._topology, Conflict()).total for each in queries)
        if ours > EVICT + sum(max(fit, 0) for fit in theirs):
            for holder in holders:
                self._editor.release(holder, Grounds("together"))
                self._reviews.ask(holder, self._now + 1)
            self._reviews.ask(parts[0], self._now)

    def _find_uniform(self, part: Part, space: Space) -> bool:
        """If someone beside it has its look, note that on everyone who has, and weigh their recent links again."""
        twin, level = lookalike_of(part, self._gallery.in_view[part.camera].values(), space) or (part, 0.0)
        if level <= part.twin:
            return False
        known = self._rank([part]).candidates
        wearers = (one for one in known if one.likeness and one.likeness.resemblance > level - WEARS)
        for each in part, twin, *(each for one in wearers for each in one.parts):
            each.twin = max(each.twin, level)
            self._gallery.changed(each)
            self._reviews.ask(each, self._now, UNIFORM_WINDOW_S)
        return True

    def _teach(self, part: Part, ranking: Ranking) -> None:
        """The site is learned from appearance alone, never from decisions that it helped to make."""
        part.taught, trip = True, None
        self._gallery.changed(part)
        if part.twin or any(map(ranking.discount, ranking.candidates)):
            return
        best = max((one for one in ranking.candidates if not one.veto), key=lambda one: one.appearance, default=None)
        if best and best.likeness and (source := predecessor(part, best.parts)):
            # With nothing known of the site, a stranger is as likely as all of the gallery together.
            stranger = math.log(len(self._gallery.live) + 1)
            belief = math.exp(best.appearance - log_sum(stranger, *(one.appearance for one in ranking.candidates)))
            if belief > 1 / 2:
                trip = source.camera, gap_between(source, part), belief
                self._gallery.note_steadiness(best.likeness)
        self._topology.learn(part.camera, part.last, trip)


def _latest_journey(parts: list[Part]) -> list[Part]:
    """The parts since the person was last out of sight for long."""
    first, until = 0, -math.inf
    for at, part in enumerate(parts):
        first, until = at if part.start > until + AWAY_S else first, max(until, part.last)
    return parts[first:]
