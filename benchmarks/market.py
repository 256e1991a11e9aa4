"""Market-1501's people, replayed through the matcher at their own times: `python -m benchmarks.market DATA_DIR`.

The data are each crop's embedding, with no Brownian part and no boxes. So each track gets a made-up box that crosses
the view, from half a second before its first shot to two seconds after its last.
"""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.journeys import final_identities, tally
from benchmarks.traffic import PRESENCE_S, Visit
from passerby.messages import Event, Message, Presence, Sighting, Signature, Tick, TrackEnded, TrackStarted
from passerby.reid.reviews import WINDOW_S
from passerby.settings.identity import MatchSettings
from passerby.stages.match import MatchStage

LEAD_S = 100
WRONG_CLOCKS = (("2", 40.0), ("5", -40.0))
_ORDER = {TrackStarted: 0, Signature: 1, Presence: 2, TrackEnded: 3, Tick: 4}


@cache
def _script(
    folder: Path, network: str, clocks: tuple[tuple[str, float], ...], camera: str | None
) -> tuple[list[Visit], list[Message]]:
    shots = defaultdict(list)
    with (folder / "shots.csv").open() as lines:
        for row, vector in zip(csv.DictReader(lines), np.load(folder / f"{network}.npy"), strict=True):
            if camera in (None, row["camera"]):
                time = LEAD_S + float(row["time_s"]) + dict(clocks).get(row["camera"], 0)
                shots[int(row["person"]), row["camera"], row["track"]].append((time, vector.astype(np.float32)))
    visits, messages, views, lanes = [], list[Message](), defaultdict(list), np.random.default_rng(0)
    for (person, name, track), own in shots.items():
        visit = Visit(person, name, track, own[0][0] - 0.5, own[-1][0] + 2, True, lanes.uniform(0.1, 0.55))
        visits.append(visit)
        messages.append(TrackStarted(name, visit.start, track, visit.box(visit.start)))
        messages += [Signature(name, time, track, visit.box(time), 1, "network", False, vector) for time, vector in own]
        messages.append(TrackEnded(name, visit.end, track, visit.box(visit.end), "left"))
        for step in range(math.ceil(visit.start / PRESENCE_S), math.floor(visit.end / PRESENCE_S) + 1):
            views[name, step * PRESENCE_S].append(Sighting(track, visit.box(step * PRESENCE_S), 0.9, False))
    messages += [Presence(name, time, tuple(targets)) for (name, time), targets in views.items()]
    messages += map(Tick, range(round(max(visit.end for visit in visits) + WINDOW_S)))
    return visits, sorted(messages, key=lambda message: (message.time, _ORDER[type(message)]))


def replay(
    folder: Path,
    network: str = "0277",
    clocks: tuple[tuple[str, float], ...] = (),
    camera: str | None = None,
    answers: Path | None = None,
) -> dict[str, float]:
    """`clocks` say by how many seconds some cameras are out. With `camera`, the others are left out."""
    visits, messages = _script(folder, network, clocks, camera)
    stage = MatchStage(MatchSettings(), 86_400)
    events = [each for message in messages for each in stage.handle(message) if isinstance(each, Event)]
    named = [
        each for each in events if each.identity and each.type in ("identity.new", "identity.moved", "identity.split")
    ]
    final, first = final_identities(events), {each.data["track"]: each.identity for each in reversed(named)}
    if answers:
        answers.write_text("track,identity\n" + "".join(f"{track},{number or ''}\n" for track, number in final.items()))
    counts = tally(visits, final)
    return {
        "IDF1": _idf1(visits, final),
        "as first announced": _idf1(visits, first),
        "wrong links, %": round(100 * counts["wrong"] / counts["links"], 1),
        "hand-offs linked, %": round(100 * counts["linked"] / counts["handoffs"], 1),
        "undecided, %": round(100 * counts["undecided"] / counts["tracks"], 1),
        "identities": len(set(final.values()) - {None}),
        "people": len({visit.person for visit in visits}),
    }


def _idf1(visits: list[Visit], identities: Mapping[str, int | None]) -> float:
    """Each track counts once, and an undecided one is an identity of its own."""
    pairs = [(visit.person, identities.get(visit.track) or -at) for at, visit in enumerate(visits, 1)]
    people, found = (np.unique(side, return_inverse=True)[1] for side in np.transpose(pairs))
    shared = np.zeros((people.max() + 1, found.max() + 1))
    np.add.at(shared, (people, found), 1)
    return round(100 * float(shared[linear_sum_assignment(shared, maximize=True)].sum()) / len(visits), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--answers", type=Path, help="write each track's identity under the defaults to this CSV file")
    asked = parser.parse_args()
    runs = {
        "defaults": {"answers": asked.answers},
        "two clocks 40 s out": {"clocks": WRONG_CLOCKS},
        "camera 1 alone": {"camera": "1"},
        "reid-0286": {"network": "0286"},
        "reid-0287": {"network": "0287"},
    }
    for title, options in runs.items():
        figures = replay(asked.data / "market", **options)
        print(title, *(f"{label} {value}" for label, value in figures.items()), sep="   ", flush=True)


if __name__ == "__main__":
    main()
