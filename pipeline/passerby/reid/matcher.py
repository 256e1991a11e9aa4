"""Incremental clustering of parts into identities, with corrections for as long as a part is recent.

Thresholds are log odds, as the evidence is. A weight is a sum of shots' qualities.
"""

import heapq
import itertools
import math
from collections import deque

from passerby.messages import Signature
from passerby.reid.announcements import Grounds
from passerby.reid.edits import Editor
from passerby.reid.evidence import CONTINUITY_S, Evidence, carries_on, gap_between
from passerby.reid.gallery import Gallery, Person
from passerby.reid.lookalikes import are_twins, neighbours
from passerby.reid.parts import Look, Part, space_of
from passerby.reid.ranking import Ranking, rank
from passerby.reid.slides import time_of_slide
from passerby.reid.topology import Topology

ACCEPT, MERGE = 3.5, 4.0
"""What a part, and a whole identity, need against a stranger and all other candidates together."""
LEAVE, UNLIKE, PLAUSIBLE = -2.0, -1.5, -1.0
"""Below these, a part leaves its identity, is someone new without waiting, and has no rival worth another look."""
# The weight that it takes to join an identity at once, and to open one: in plain view, when unsure, and in a throng.
JOIN_WEIGHT, PLAIN_WEIGHT, UNSURE_WEIGHT, THRONG_WEIGHT = 1.2, 0.8, 2.0, 2.4
PATIENCE_S = 5.0
HASTE, HASTE_S = 3.0, 3.0
"""A first shot is often unlike its own person, so it has to be this much more unlike everyone, at first."""
PROBABLE = 2.5
"""A track that is this likely to be someone known stays undecided, and is never given a number of its own."""
REVIEWS_S = (3.0, 12.0, 45.0, 120.0)
"""How long after its end a contested part is looked at again. After the last, it is settled."""
UNIFORM_WINDOW_S = 600.0
REVIEWS_AT_ONCE = 50


class Matcher:
    def __init__(self, gallery: Gallery, topology: Topology, editor: Editor) -> None:
        self._gallery, self._topology, self._editor = gallery, topology, editor
        self._reviews: list[tuple[float, str]] = []
        self._just_ended: dict[str, deque[Part]] = {}
        ended = sorted((part for part in gallery.parts.values() if not part.open), key=lambda part: part.last)
        for part in ended:
            if part.last > ended[-1].last - REVIEWS_S[-1]:
                self._note_end(part)
                self._schedule(part, ended[-1].last)

    def observe(self, part: Part, signature: Signature) -> None:
        space = self._gallery.space(space_of(signature), len(signature.vector))
        look = Look(signature.vector, max(float(signature.quality), 0.02))
        self._gallery.changed(part)
        if (time := time_of_slide(part, space, look, signature.time, self._gallery, self._rank)) is not None:
            self.review(self._editor.cut(part, time))
            self.review(part)
            self._schedule(part, part.last)
        elif not part.doubts:
            self._gallery.add_look(part, space, look, signature.time)
            if look.weight > 0.3:
                part.crossing = 0.0
            if part.contested or not part.taught or part.weight >= 2 * part.reviewed_weight:
                self.review(part)

    def close(self, part: Part) -> Part:
        """Returns the last part of its track."""
        self._gallery.close(part)
        self._note_end(part)
        if part.contested or not part.taught or part.weight > 1.5 * part.reviewed_weight:
            self.review(part)
        self._schedule(part, part.last)
        return (self._gallery.rest_of(part) or [part])[-1]

    def review_soon(self, part: Part) -> None:
        heapq.heappush(self._reviews, (part.last, part.key))

    def advance(self, now: float) -> None:
        """Reviews that these ones ask for wait for the next call, so one call's work is always bounded."""
        due: dict[str, None] = {}
        while self._reviews and self._reviews[0][0] <= now and len(due) < REVIEWS_AT_ONCE:
            due[heapq.heappop(self._reviews)[1]] = None
        for key in due:
            if part := self._gallery.parts.get(key):
                self.review(part)
                if not part.open:
                    self._schedule(part, now)

    def forget_ends(self, before: float) -> None:
        for camera in [camera for camera, parts in self._just_ended.items() if parts[-1].last < before]:
            del self._just_ended[camera]

    def review(self, part: Part) -> None:
        """Name the part, move it, or merge its identity with another, as the evidence now stands."""
        if part.key not in self._gallery.parts or part.identity in self._gallery.ended:
            return
        ranking = self._rank([part])
        if not ranking.uniform and self._find_uniform(part, ranking):
            ranking = self._rank([part])
        if not part.taught and (part.weight > UNSURE_WEIGHT or not part.open):
            self._teach(part, ranking)
        if ranking.uniform and self._dissolve(ranking, part.last):
            ranking = self._rank([part])
        changeable, person = self._gallery.is_changeable(part), self._gallery.person(part.identity)
        if person is None:
            if changeable:
                self._name(part, ranking)
        elif ranking.own is None:
            self._merge_if_sure(person, ranking)
        elif not (changeable and self._reconsider(part, ranking, ranking.own)) and _has_rival(part, ranking):
            self._merge_if_sure(person, self._rank(person.parts))
        weak = ranking.own is not None and ranking.own.total < ACCEPT
        part.contested, part.reviewed_weight = not part.identity or weak or _has_rival(part, ranking), part.weight

    def _rank(self, parts: list[Part]) -> Ranking:
        first = parts[0]
        nearby = [
            other.identity
            for other in self._just_ended.get(first.camera, ())
            if other.identity and 0 < first.start - other.last < CONTINUITY_S and carries_on(other, first) > 0
        ]
        return rank(parts, nearby, self._gallery, self._topology)

    def _name(self, part: Part, ranking: Ranking) -> None:
        best = ranking.best
        if best and ranking.margin >= ACCEPT:
            # The first announcement is the one that people act on, so it waits a moment for a second shot.
            if part.weight >= JOIN_WEIGHT or part.told or not part.open or part.last - part.start >= 1:
                self._join(part, best, ranking)
        elif cause := _why_new(part, ranking):
            self._editor.give(part, None, Grounds(cause, None, ranking.runner_up(None)))
        elif best and (second := ranking.runner_up(best)) and second.total > ACCEPT and not ranking.uniform:
            # Two close candidates may be one person under two numbers.
            person = self._gallery.live[second.identity]
            if self._merge_if_sure(person, self._rank(person.parts)):
                self.review(part)

    def _reconsider(self, part: Part, ranking: Ranking, own: Evidence) -> bool:
        best = ranking.best
        if best and best is not own and ranking.margin >= ACCEPT:
            self._join(part, best, ranking)
        elif own.total < LEAVE:
            self._editor.release(part, Grounds(own.veto or "unlike", None, own))
            self._name(part, self._rank([part]))
        else:
            return False
        return True

    def _join(self, part: Part, chosen: Evidence, ranking: Ranking) -> None:
        if self._make_room(chosen):
            self._editor.give(part, chosen.identity, _grounds_for(chosen, ranking))
        else:
            self.review_soon(part)

    def _merge_if_sure(self, person: Person, ranking: Ranking) -> bool:
        best = ranking.best
        if not best or ranking.margin < (MERGE if len(person.parts) > 1 else ACCEPT):
            return False
        if not self._make_room(best):
            return self._merge_if_sure(person, self._rank(person.parts))
        older, younger = sorted((person, self._gallery.live[best.identity]), key=lambda one: one.identity)
        self._editor.merge(younger, older, _grounds_for(best, ranking))
        return True

    def _make_room(self, chosen: Evidence) -> bool:
        """False after a trim, which changes the parts, so that they have to be weighed again."""
        if chosen.conflict.trims:
            for piece in self._editor.trim(chosen.conflict.trims[0]):
                self.review_soon(piece)
            return False
        for part in chosen.conflict.evictions:
            self._editor.release(part, Grounds("together"))
        return True

    def _find_uniform(self, part: Part, ranking: Ranking) -> bool:
        """Whether two people turn out to share the part's look."""
        proofs = [one.conflict.witnesses for one in ranking.candidates if one.conflict.witnesses and one.appearance > 0]
        in_view = self._gallery.in_view.get(part.camera, {}).values() if part.open else ()
        for space, _, _ in ranking.query.portraits:
            for pair in (*proofs, *neighbours(part, in_view, space)):
                if not all(twin.uniform for twin in pair) and are_twins(*pair, space):
                    self._note_twins(*sorted(pair, key=lambda twin: twin.start))
                    return True
        return False

    def _note_twins(self, first: Part, second: Part) -> None:
        for twin in (first, second):
            self._gallery.mark_uniform(twin)
        if first.camera != second.camera:
            # It may be one person after all, if a camera was turned. Then it happens to many looks, and is learned.
            self._topology.learn(second.camera, second.last, (first.camera, gap_between(first, second), 1))

    def _dissolve(self, ranking: Ranking, now: float) -> bool:
        """Take back the recent links that rested on a look which has turned out to be a uniform."""
        doubtful = [
            part
            for wearer in ranking.wearers
            for earlier, part in itertools.pairwise(self._gallery.live[wearer.identity].parts)
            if part.last > now - UNIFORM_WINDOW_S and self._gallery.is_changeable(part) and not _follows(earlier, part)
        ]
        for part in doubtful:
            self._editor.release(part, Grounds("uniform"))
        return bool(doubtful)

    def _teach(self, part: Part, ranking: Ranking) -> None:
        """The topology learns from appearance alone, never from decisions that it helped to make."""
        part.taught = True
        self._gallery.changed(part)
        if part.weight >= PLAIN_WEIGHT and not ranking.uniform:
            likeliest, belief = ranking.unaided()
            if likeliest and belief > 0.5 and self._gallery.live[likeliest.identity].parts[0].start < part.start:
                self._topology.learn(part.camera, part.last, (likeliest.source, likeliest.gap_s, belief))
            else:
                self._topology.learn(part.camera, part.last, None)

    def _note_end(self, part: Part) -> None:
        self._just_ended.setdefault(part.camera, deque(maxlen=32)).append(part)

    def _schedule(self, part: Part, now: float) -> None:
        due = min((part.last + wait_s for wait_s in REVIEWS_S if part.last + wait_s > now), default=math.inf)
        if part.contested and due < math.inf:
            heapq.heappush(self._reviews, (due, part.key))


def _why_new(part: Part, ranking: Ranking) -> str | None:
    """None for as long as the part should stay undecided."""
    age_s, best = part.last - part.start, ranking.best
    # In a throng, a crop that looks like nobody is more often a mixture of two people than a third person.
    plain = not part.cut and part.clear_s >= max(0.6 * age_s, 0.5)
    if part.weight < (PLAIN_WEIGHT if plain else THRONG_WEIGHT) / (2 if age_s >= PATIENCE_S else 1):
        return None
    # Someone who is ruled out only by a doubtful overlap may be this very person, tracked twice.
    doubled = any(one.veto and one.appearance > ACCEPT and not one.conflict.witnesses for one in ranking.candidates)
    if (doubled and part.weight < 2 * UNSURE_WEIGHT) or any(not wearer.veto for wearer in ranking.wearers):
        return None
    if best is None or best.total < UNLIKE - HASTE * max(1 - age_s / HASTE_S, 0):
        return "unlike"
    # A track that may be someone known stays undecided, unless it has shown so much that it can stand alone.
    waited = not part.open or age_s >= PATIENCE_S
    enough = part.weight >= (UNSURE_WEIGHT if best.total < 0 and not part.open else THRONG_WEIGHT + 0.2)
    return "unsure" if best.total < PROBABLE and waited and part.solid and enough else None


def _has_rival(part: Part, ranking: Ranking) -> bool:
    return any(
        other.identity != part.identity and other.appearance + other.travel + other.continuity > PLAUSIBLE
        for other in ranking.candidates
    )


def _follows(earlier: Part, part: Part) -> bool:
    return earlier.track == part.track or (earlier.camera == part.camera and carries_on(earlier, part) > ACCEPT)


def _grounds_for(chosen: Evidence, ranking: Ranking) -> Grounds:
    cause = "continuity" if chosen.continuity > chosen.appearance else "appearance"
    return Grounds(cause, chosen, ranking.runner_up(chosen))
