"""What each of the tracker's mechanisms earns on the nine views: `python -m benchmarks.ablation DATA_DIR`.

Each row switches one mechanism off. The spread between mirrored and time-shifted copies is the noise.
"""

import argparse
import math
from pathlib import Path

import numpy as np

from benchmarks.trials import Changes, run_grid
from benchmarks.views import VIDEOS, view
from passerby.tracking import motion, track


def _nothing(*_: object) -> list[object]:
    return []


WITHOUT: dict[str, Changes] = {
    "the Brownian search": {"settings.descriptor": "none"},
    "its model's updates": {"settings.update": "none"},
    "its pull to the prediction": {"appearance.PULL": 0.0},
    "the track's memory in association": {"association.MEMORY": 0},
    "the head's distance and the shape in association": {"association.MISFIT": 0},
    "refusing a start on a tracked person": {"association.APART": 1},
    "quicker change for near people": {"motion.FAR": 1},
    "ignoring edges at the border": {"motion.UNSEEN": motion.BOTTOM},
    "doubting a risen bottom edge": {"motion.LOOSE": 0},
    "the rate of growth": {"motion.SWELL": 0},
    "knowing who hides whom": {"tracker.find_covers": _nothing},
    "doubting hidden people's boxes": {"track.HIDDEN_NOISE": 0},
    "showing hidden people": {"track.COAST_S": 0},
    "waiting for a lost person": {"track.LOST_S": 0},
    "distrust of what never moved": {"track.NEUTRAL_SCENERY": track.NEUTRAL},
    "more looks at quick people": {"track.SPEED": 0},
    "more looks at people who overlap": {"track.OVERLAP": 0},
    "more looks at new tracks": {"track.YOUNG": 0, "track.UNNAMED": 0},
    "more looks after a failed search": {"track.UNSURE": 0},
    "a closer look at hard people": {"schedule.CLOSER": 1},
    "excusing people who were shown too small": {"schedule.LEGIBLE": 0},
    "looks at faint detections": {"schedule.FAINT": 1},
    "looks at unexplained change": {"background.Background.has_change": False},
    "the sweep": {"sweep.Sweep.due": _nothing},
    "learned heights": {"heights.Heights.learn": _nothing},
    "windows aligned to the network's cells": {"windows.CELL": 1},
    "the whole picture when it is cheap": {"windows.WHOLE": 0},
    "narrowed windows": {"windows.SQUEEZE": 1, "sweep.SQUEEZE": 1},
    "spare room spent on zoom": {"windows.MOST_ZOOM": 1},
    "following a shaking picture": {"background.UNSETTLED": 1},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--copies", type=int, default=4)
    asked = parser.parse_args()
    views = [view(asked.data, name) for name in VIDEOS]
    full, *ablated = run_grid([{}, *WITHOUT.values()], asked.copies, views)
    idf1, hota, pixels = full.mean(axis=(0, 1))
    print(f"With everything: IDF1 {idf1:.1f} and HOTA {hota:.1f}.")
    print("Standard deviation of the mean IDF1 between copies:", f"{full[..., 0].mean(axis=1).std(ddof=1):.1f}")
    spreads = np.sqrt(np.var([full, *ablated], axis=1, ddof=1)[..., 0].mean(axis=0))
    print("Of one view's:", ", ".join(f"{each.name} {spread:.1f}" for each, spread in zip(views, spreads, strict=True)))
    print(f"Standard error of a row's IDF1: {np.linalg.norm(spreads) / len(views) * math.sqrt(2 / asked.copies):.1f}")
    print("\n| Without | IDF1 | HOTA | Detector's pixels | The view that loses most |\n|---|---|---|---|---|")
    for name, result in zip(WITHOUT, ablated, strict=True):
        change = (result - full).mean(axis=0)
        worst, (idf1, hota, more) = change[:, 0].argmin(), change.mean(axis=0)
        loser = f"{views[worst].name} {change[worst, 0]:+.0f}"
        print(f"| {name} | {idf1:+.1f} | {hota:+.1f} | {100 * more / pixels:+.0f} % | {loser} |")


if __name__ == "__main__":
    main()
