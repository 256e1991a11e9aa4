"""Scoring the matcher's events against a simulation's truth."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from benchmarks.traffic import Visit
from passerby.messages import Event, Message


def final_identities(output: Iterable[Message]) -> dict[str, int | None]:
    """Each track's identity at its end, with all corrections applied."""
    identities: dict[str, int | None] = {}
    survivors: dict[int | None, int | None] = {}
    for event in (message for message in output if isinstance(message, Event)):
        if event.type in ("identity.new", "identity.moved", "identity.split"):
            identities[event.data["track"]] = event.identity
        elif event.type == "identity.merged":
            survivors[int(event.data["merged"])] = event.identity
    for track in identities:
        while identities[track] in survivors:
            identities[track] = survivors[identities[track]]
    return identities


def tally(
    visits: Sequence[Visit], identities: dict[str, int | None], only: Collection[int] | None = None
) -> Counter[str]:
    """A link joins two successive tracks of an identity, and a hand-off two of a person. `only` limits the people."""
    counts: Counter[str] = Counter()
    by_person: dict[int, list[Visit]] = {}
    by_identity: dict[int | None, list[Visit]] = {}
    for visit in visits:
        by_person.setdefault(visit.person, []).append(visit)
        by_identity.setdefault(identities.get(visit.track), []).append(visit)
        if only is None or visit.person in only:
            counts.update(tracks=1, undecided=identities.get(visit.track) is None)
    by_identity.pop(None, None)
    for a, b in (pair for journey in by_identity.values() for pair in itertools.pairwise(journey)):
        if only is None or a.person in only or b.person in only:
            counts.update(links=1, wrong=a.person != b.person)
    for a, b in (pair for journey in by_person.values() for pair in itertools.pairwise(journey)):
        if only is None or a.person in only:
            counts.update(handoffs=1, linked=identities.get(a.track, 0) == (identities.get(b.track) or -1))
    return counts


def summary(counts: Counter[str]) -> str:
    shares = [("wrong merges", "wrong", "links"), ("hand-offs linked", "linked", "handoffs")]
    return "   ".join(
        f"{label} {100 * counts[part] / max(counts[whole], 1):5.1f} % ({counts[part]}/{counts[whole]})"
        for label, part, whole in [*shares, ("undecided", "undecided", "tracks")]
    )
