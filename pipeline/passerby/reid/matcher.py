"""Incremental clustering of parts into identities, with corrections for as long as a part is recent."""

import heapq
import itertools
import math
from collections import deque

from passerby.messages import Event, Signature
from passerby.reid import announcements
from passerby.reid.announcements import Grounds
from passerby.reid.conflicts import Trim
from passerby.reid.evidence import CONTINUITY_S, Evidence, carries_on, unaided_odds
from passerby.reid.gallery import Gallery, Person
from passerby.reid.parts import INSTANT_S, Look, Part, space_of
from passerby.reid.ranking import Ranking, log_sum, rank
from passerby.reid.space import Space
from passerby.reid.topology import Topology

ACCEPT = 2.0
MERGE = 3.0
LEAVE = 2.0
UNLIKE = -1.5
TWIN = 4.0
SURELY_SAME = 6.0
CUT = 2.0
TRUST = 3.0
CUT_CALM = 4.0
ENOUGH_WEIGHT = 0.8
THRONG_WEIGHT = 2.4
UNSURE_WEIGHT = 2.0
PATIENCE_S = 5.0
UNIFORM_WINDOW_S = 600.0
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

    def observe(self, part: Part, signature: Signature) -> None:
        space = self.gallery.space(space_of(signature), len(signature.vector))
        look = Look(signature.vector, max(signature.quality, 0.02))
        odds = self._odds_of_slide(part, space, look, signature.time)
        self.gallery.changed(part)
        if odds > 0:
            self._cut_off_doubts(part)
        elif not part.doubts:
            self.gallery.add_look(part, space, look, signature.time)
            if look.weight > 0.3:
                part.crossing = 0.0
            self.review(part)

    def close(self, part: Part) -> Part:
        """Returns the last part of the track."""
        self.gallery.close(part)
        self._just_ended.setdefault(part.camera, deque(maxlen=32)).append(part)
        self.review(part)
        self._schedule(part, part.last)
        return (self.gallery.rest_of(part) or [part])[-1]

    def review_soon(self, part: Part) -> None:
        heapq.heappush(self._reviews, (part.last, part.key))

    def advance(self, now: float) -> None:
        while self._reviews and self._reviews[0][0] <= now:
            _, key = heapq.heappop(self._reviews)
            if part := self.gallery.parts.get(key):
                self.review(part)
                if not part.open:
                    self._schedule(part, now)
                recent = self._just_ended.get(part.camera)
                if recent and recent[-1] is part and part.last + REVIEWS_S[-1] <= now:
                    del self._just_ended[part.camera]

    def review(self, part: Part) -> None:
        """Name the part, move it, or merge its identity with another, as the evidence now stands."""
        if part.key not in self.gallery.parts or part.identity in self.gallery.ended:
            return
        ranking = self._rank([part])
        if not part.taught and (part.weight > 2 or not part.open):
            self._teach(part, ranking)
        if ranking.uniformed and self._dissolve(ranking, part.last):
            ranking = self._rank([part])
        changeable = self.gallery.is_changeable(part)
        if part.identity is None:
            if changeable:
                self._name(part, ranking)
        elif ranking.own is None:
            self._merge_if_sure(self.gallery.live[part.identity], ranking)
        elif not (changeable and self._reconsider(part, ranking, ranking.own)):
            person = self.gallery.live[part.identity]
            self._merge_if_sure(person, self._rank(person.parts))

    def give(self, part: Part, identity: int, grounds: Grounds) -> None:
        previous, others = part.identity, list(person.parts) if (person := self.gallery.person(identity)) else []
        rest = self.gallery.rest_of(part) or []
        if previous is None and not rest:
            self.events.append(announcements.named(part, identity, others, grounds))
        else:
            self._announce_split(part, identity, previous, grounds)
        self.gallery.give([part], identity)

    def merge(self, person: Person, into: Person, grounds: Grounds) -> None:
        self.events.append(announcements.merged(person.latest, person.identity, into.identity, grounds))
        self.gallery.give(person.parts, into.identity)

    def _announce_split(self, part: Part, identity: int | None, previous: int | None, grounds: Grounds) -> None:
        """A split holds from its time onwards, so the track's later parts are then stated again."""
        self.events.append(announcements.split(part, identity, previous, grounds))
        for later in self.gallery.rest_of(part) or ():
            self.events.append(announcements.split(later, later.identity, identity, Grounds("restated")))
            identity = later.identity

    def _rank(self, parts: list[Part]) -> Ranking:
        first = parts[0]
        nearby = [
            other.identity
            for other in self._just_ended.get(first.camera, ())
            if other.identity and 0 < first.start - other.last < CONTINUITY_S and carries_on(other, first) > 0
        ]
        return rank(parts, nearby, self.gallery, self.topology)

    def _name(self, part: Part, ranking: Ranking) -> None:
        best = ranking.best
        if best and ranking.margin(best) >= ACCEPT:
            self._join(part, best, ranking)
        elif cause := self._why_new(part, ranking):
            self.give(part, self.gallery.count("identity"), Grounds(cause, None, ranking.runner_up(None)))
        elif best and (second := ranking.runner_up(best)) and second.total > ACCEPT:
            # Two close candidates may be one person under two numbers.
            person = self.gallery.live[second.identity]
            if self._merge_if_sure(person, self._rank(person.parts)):
                self.review(part)

    def _why_new(self, part: Part, ranking: Ranking) -> str | None:
        """None for as long as the part should stay undecided."""
        age_s = part.last - part.start
        waited = age_s >= PATIENCE_S or not part.open
        # In a throng, a crop that looks like nobody is more often a mixture of two people than a third.
        plain = not part.cut and part.clear_s >= max(0.6 * age_s, 0.5)
        if part.weight < (ENOUGH_WEIGHT if plain else THRONG_WEIGHT) * (0.5 if age_s >= PATIENCE_S else 1):
            return None
        if any(twin.veto and twin.appearance > TWIN and not twin.conflict.proven for twin in ranking.candidates):
            return None
        if any(not twin.veto for twin in ranking.uniformed):
            return None
        best = ranking.best
        if best is None or best.total < UNLIKE:
            return "unlike"
        return "unsure" if best.total < ACCEPT and waited and part.solid and part.weight >= UNSURE_WEIGHT else None

    def _reconsider(self, part: Part, ranking: Ranking, own: Evidence) -> bool:
        best = ranking.best
        if best and best is not own and ranking.margin(best) >= max(ACCEPT, LEAVE):
            self._join(part, best, ranking)
        elif own.total < -LEAVE and part.looks:
            self._release(part, Grounds(own.veto or "unlike", None, own))
            self._name(part, self._rank([part]))
        else:
            return False
        return True

    def _join(self, part: Part, chosen: Evidence, ranking: Ranking) -> None:
        if not chosen.conflict.trims:
            for other in chosen.conflict.evictions:
                self._release(other, Grounds("together"))
            self.give(part, chosen.identity, _grounds_for(chosen, ranking))
        else:
            for piece in self._trim(chosen.conflict.trims[0]):
                part = piece if piece.track == part.track and piece.looks and not part.looks else part
            self.review(part)

    def _merge_if_sure(self, person: Person, ranking: Ranking) -> bool:
        best = ranking.best
        if not best or ranking.margin(best) < (MERGE if len(person.parts) > 1 else ACCEPT):
            return False
        if best.conflict.trims:
            self._trim(best.conflict.trims[0])
            return self._merge_if_sure(person, self._rank(person.parts))
        for other in best.conflict.evictions:
            self._release(other, Grounds("together"))
        older, younger = sorted((person, self.gallery.live[best.identity]), key=lambda one: one.identity)
        self.merge(younger, older, _grounds_for(best, ranking))
        return True

    def _release(self, part: Part, grounds: Grounds) -> None:
        self._announce_split(part, None, part.identity, grounds)
        self.gallery.release(part)

    def _dissolve(self, ranking: Ranking, now: float) -> bool:
        """Take back the recent links that rested on a look which has turned out to be a uniform."""
        released = False
        for twin in ranking.uniformed:
            parts = self.gallery.live[twin.identity].parts
            for earlier, part in list(itertools.pairwise(parts)):
                held = earlier.track == part.track or (
                    earlier.camera == part.camera and carries_on(earlier, part) > ACCEPT
                )
                if not held and part.last > now - UNIFORM_WINDOW_S and self.gallery.is_changeable(part):
                    self._release(part, Grounds("uniform"))
                    released = True
        return released

    def _trim(self, trim: Trim) -> list[Part]:
        """The pieces that nobody vouches for become undecided. Returns the new pieces."""
        earlier, later, time = trim
        pieces = []
        if earlier.end >= time:
            pieces.append(tail := self.gallery.cut(earlier, time))
            self._announce_split(tail, None, earlier.identity, Grounds("slid"))
        if later.start < time:
            pieces.append(body := self.gallery.cut(later, time))
            if (identity := later.identity) is None:
                self._announce_split(body, None, None, Grounds("slid"))
            else:
                self.gallery.give([body], identity)
                self.gallery.release(later)
                self._announce_split(later, None, identity, Grounds("slid"))
        for piece in pieces:
            self.review_soon(piece)
        return pieces

    def _odds_of_slide(self, part: Part, space: Space, look: Look, time: float) -> float:
        """A signature that may be someone else's is held apart, in `part.doubts`, until the next ones tell."""
        own = space.portrait([part])
        if own is None or part.pinned:
            part.doubts = {}
            return -math.inf
        person = self.gallery.person(part.identity)
        known = space.portrait(person.parts) if person else own

        def odds(look: Look) -> float:
            seen = space.portrait_of([(part.camera, look)])
            same = space.likeness(*(space.without(one, [part.identity]) for one in (seen, known or own)))[1]
            same = max(same, -1 - TRUST * look.weight)
            if same > SURELY_SAME and not part.crossing:
                return -math.inf
            probe = Part("", part.camera, part.track, time, part.box, time, part.box, looks={space.name: look})
            ranking = self._rank([probe])
            others = [other.appearance for other in ranking.candidates if other.identity != part.identity]
            if not person:
                others = [
                    value - max(space.likeness(own, other.portrait)[1], 0)
                    for value, other in zip(others, ranking.candidates)
                    if other.portrait
                ]
            return log_sum([0.0, *(value - 1 for value in others)]) - same - (CUT if part.crossing else CUT_CALM)

        alone = odds(look)
        if alone < -CUT:
            part.doubts = {}
            return alone
        if not part.doubts:
            part.doubted_from = time
        earlier = part.doubts.get(space.name)
        part.doubts, part.doubted_at = {space.name: earlier + look if earlier else look}, time
        return odds(part.doubts[space.name]) + 1 if earlier else alone

    def _cut_off_doubts(self, part: Part) -> None:
        crossed = part.crossing and part.shot_at < part.crossed_at <= part.doubted_from
        time = part.crossed_at if crossed else (part.shot_at + part.doubted_from) / 2
        rest = self.gallery.cut(part, max(time, part.shot_at + 2 * INSTANT_S))
        self._announce_split(rest, None, part.identity, Grounds("slid"))
        self.review(rest)
        self.review(part)
        self._schedule(part, part.last)

    def _teach(self, part: Part, ranking: Ranking) -> None:
        """The topology learns from appearance alone, never from decisions that it helped to make."""
        part.taught = True
        self.gallery.changed(part)
        if part.weight < ENOUGH_WEIGHT:
            return
        odds = [-math.inf if other.veto else unaided_odds(other, ranking.flat_total) for other in ranking.candidates]
        trip = None
        if odds and (belief := math.exp(max(odds) - log_sum([0.0, *odds]))) > 0.5:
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
