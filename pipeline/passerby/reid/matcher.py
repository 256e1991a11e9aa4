"""Incremental clustering of parts into identities, with corrections for as long as a part is recent."""

import heapq
import math
from collections import deque

from passerby.messages import Event, Signature
from passerby.reid import announcements
from passerby.reid.announcements import Grounds
from passerby.reid.evidence import CONTINUITY_S, Evidence, carries_on, unaided_odds
from passerby.reid.gallery import Gallery, Person
from passerby.reid.parts import Look, Part, space_of
from passerby.reid.ranking import Ranking, log_sum, rank
from passerby.reid.space import Space
from passerby.reid.topology import Topology

ACCEPT = 2.0
MERGE = 3.0
LEAVE = 2.5
UNLIKE = -1.5
CUT = 4.0
ENOUGH_WEIGHT = 0.5
PATIENCE_S = 5.0
REVIEWS_S = (3.0, 12.0, 45.0, 120.0)
"""How long after its end a part is looked at again. After the last, it is settled."""


class Matcher:
    def __init__(self, gallery: Gallery, topology: Topology) -> None:
        self.gallery, self.topology = gallery, topology
        self.events: list[Event] = []
        self._reviews: list[tuple[float, str]] = []
        self._just_ended: dict[str, deque[Part]] = {}
        newest = max((part.last for part in gallery.parts.values()), default=0)
        for part in sorted(gallery.parts.values(), key=lambda part: part.last):
            if not part.open and part.last > newest - REVIEWS_S[-1]:
                self._just_ended.setdefault(part.camera, deque(maxlen=32)).append(part)
                self._schedule(part, newest)

    def observe(self, part: Part, signature: Signature) -> Part:
        """Returns the track's current part, which is a new one if the track has slid onto someone else."""
        space = self.gallery.space(space_of(signature), len(signature.vector))
        look = Look(signature.vector, max(signature.quality, 0.02))
        slid = self._has_slid(part, space, look, signature.time)
        part.shot_at, part.crossing = signature.time, 0.0
        self.gallery.changed(part)
        if slid:
            return self._cut(part, signature)
        if not part.doubts:
            self.gallery.add_look(part, space, look, signature.time)
            self.review(part)
        return part

    def close(self, part: Part, now: float) -> None:
        part.open, part.doubts = False, {}
        self.gallery.changed(part)
        self._just_ended.setdefault(part.camera, deque(maxlen=32)).append(part)
        self.review(part)
        self._schedule(part, part.last)

    def advance(self, now: float) -> None:
        while self._reviews and self._reviews[0][0] <= now:
            _, key = heapq.heappop(self._reviews)
            if part := self.gallery.parts.get(key):
                self.review(part, teach=not part.taught)
                self._schedule(part, now)
                recent = self._just_ended.get(part.camera)
                if recent and recent[-1] is part and part.last + REVIEWS_S[-1] <= now:
                    del self._just_ended[part.camera]

    def review(self, part: Part, teach: bool = False) -> None:
        """Name the part, move it, or merge its identity with another, as the evidence now stands."""
        if part.key not in self.gallery.parts:
            return
        ranking = self._rank([part])
        if teach:
            self._teach(part, ranking)
        if part.identity is None:
            self._name(part, ranking)
        elif part.identity in self.gallery.live and ranking.own:
            self._reconsider(part, ranking, ranking.own)
            if part.identity in self.gallery.live:
                person = self.gallery.live[part.identity]
                self._merge_if_sure(person, self._rank(person.parts))
        elif part.identity in self.gallery.live:
            self._merge_if_sure(self.gallery.live[part.identity], ranking)

    def move(self, part: Part, identity: int | None, grounds: Grounds) -> None:
        """Give a track's last part to another identity, or to a new one."""
        previous = part.identity
        self.gallery.give([part], identity or self.gallery.count("identity"))
        self.events.append(announcements.split(part, previous, grounds))

    def merge(self, person: Person, into: Person, grounds: Grounds) -> None:
        latest = person.latest
        self.gallery.give(person.parts, into.identity)
        self.events.append(announcements.merged(latest, person.identity, grounds))

    def _rank(self, parts: list[Part]) -> Ranking:
        first = parts[0]
        nearby = [
            other.identity
            for other in self._just_ended.get(first.camera, ())
            if other.identity and 0 < first.start - other.last < CONTINUITY_S and carries_on(other, first) > 0
        ]
        return rank(parts, nearby, self.gallery, self.topology)

    def _name(self, part: Part, ranking: Ranking) -> None:
        if not part.final:
            return
        best = ranking.best
        if best and ranking.margin(best) >= ACCEPT:
            others = list(self.gallery.live[best.identity].parts)
            self.gallery.give([part], best.identity)
            self.events.append(announcements.named(part, others, _grounds_for(best, ranking)))
        elif cause := self._why_new(part, ranking):
            self.gallery.give([part], self.gallery.count("identity"))
            self.events.append(announcements.named(part, [], Grounds(cause, None, ranking.runner_up(None))))
        elif best and (second := ranking.runner_up(best)) and second.total > ACCEPT:
            # Two close candidates may be one person under two numbers.
            person = self.gallery.live[second.identity]
            if self._merge_if_sure(person, self._rank(person.parts)):
                self.review(part)

    def _why_new(self, part: Part, ranking: Ranking) -> str | None:
        """None for as long as the part should stay undecided."""
        age_s = part.last - part.start
        if not part.looks or (part.weight < ENOUGH_WEIGHT and age_s < PATIENCE_S):
            return None
        best = ranking.best
        if best is None or best.total < UNLIKE:
            waiting = (
                part.open
                and age_s < PATIENCE_S
                and any(other.veto and other.appearance > 4 for other in ranking.candidates)
            )
            return None if waiting else "unlike"
        if best.total < ACCEPT + 0.5 and (age_s >= PATIENCE_S or not part.open):
            return "unsure"
        return None

    def _reconsider(self, part: Part, ranking: Ranking, own: Evidence) -> None:
        if part.pinned or not part.final:
            return
        best = ranking.best
        if best and best is not own and ranking.margin(best) >= ACCEPT and best.total > own.total + LEAVE:
            self.move(part, best.identity, _grounds_for(best, ranking))
        elif own.total < -LEAVE and part.weight >= ENOUGH_WEIGHT:
            self.move(part, None, Grounds(own.veto or "unlike", None, own))

    def _merge_if_sure(self, person: Person, ranking: Ranking) -> bool:
        best = ranking.best
        if not best or ranking.margin(best) < (MERGE if len(person.parts) > 1 else ACCEPT):
            return False
        older, younger = sorted((person, self.gallery.live[best.identity]), key=lambda one: one.identity)
        self.merge(younger, older, _grounds_for(best, ranking))
        return True

    def _has_slid(self, part: Part, space: Space, look: Look, time: float) -> bool:
        """Holds a signature apart, in `part.doubts`, while it is neither clearly the same person nor another."""
        person = self.gallery.person(part.identity)
        known = space.portrait(person.parts if person else [part])
        if known is None or part.pinned or space.name not in part.looks:
            part.doubts = {}
            return False
        ours = space.portrait([part]) or known
        alone = space.portrait_of([(part.camera, look)])
        if max(space.likeness(alone, known)[1], space.likeness(alone, ours)[1]) > 0.5:
            part.doubts = {}
            return False
        if not part.doubts:
            part.doubted_from = part.crossed_at if part.crossed_at > part.shot_at else (part.shot_at + time) / 2
        part.doubts = {space.name: part.doubts[space.name] + look if space.name in part.doubts else look}
        doubted = space.portrait_of([(part.camera, part.doubts[space.name])])
        same = max(space.likeness(doubted, known)[1], space.likeness(doubted, ours)[1])
        probe = Part("", part.camera, part.track, part.doubted_from, part.box, time, part.box, looks=part.doubts)
        others = [other.appearance - 2 for other in self._rank([probe]).candidates if other.identity != part.identity]
        return part.doubted_from > part.start and log_sum([0.0, *others]) - same > CUT

    def _cut(self, part: Part, signature: Signature) -> Part:
        key, time = str(self.gallery.count("part")), part.doubted_from
        rest = Part(key, part.camera, part.track, time, signature.box, part.last, signature.box, velocity=part.velocity)
        rest.looks, rest.looks_from, rest.shot_at, rest.taught = part.doubts, time, signature.time, True
        part.open, part.final, part.doubts, part.last = False, False, {}, max(time - 1e-3, part.start)
        self.gallery.add(rest)
        ranking = self._rank([rest])
        best = ranking.best
        sure = best is not None and best.identity != part.identity and ranking.margin(best) >= ACCEPT
        chosen = best if sure else None
        self.gallery.give([rest], chosen.identity if chosen else self.gallery.count("identity"))
        self.events.append(announcements.split(rest, part.identity, Grounds("slid", chosen, ranking.runner_up(chosen))))
        self._schedule(part, part.last)
        return rest

    def _teach(self, part: Part, ranking: Ranking) -> None:
        """The topology learns from appearance alone, never from decisions that it helped to make."""
        part.taught = True
        self.gallery.changed(part)
        if part.weight < ENOUGH_WEIGHT:
            return
        odds = [-math.inf if other.veto else unaided_odds(other, ranking.flat_total) for other in ranking.candidates]
        trip = None
        if odds and (belief := math.exp(max(odds) - log_sum([ranking.stranger(), *odds]))) > 0.5:
            likeliest = ranking.candidates[odds.index(max(odds))]
            if self.gallery.live[likeliest.identity].parts[0].start < part.start:
                trip = likeliest.source, likeliest.gap_s, belief
        self.topology.learn(part.camera, part.last, trip)

    def _schedule(self, part: Part, now: float) -> None:
        if due := next((part.last + wait_s for wait_s in REVIEWS_S if part.last + wait_s > now), None):
            heapq.heappush(self._reviews, (due, part.key))


def _grounds_for(chosen: Evidence, ranking: Ranking) -> Grounds:
    cause = "continuity" if chosen.continuity > chosen.appearance else "appearance"
    return Grounds(cause, chosen, ranking.runner_up(chosen))
