"""The tracker's score on a scene that had no say in its constants: `python -m benchmarks.left_out DATA_DIR`.

Each constant is offered a value below and a value above its own, in the runs of a Hadamard design. For each scene in
turn, every constant takes the value that did better on the other scenes, and that scene is then scored. All the views
of the one building are left out together.
"""

import argparse
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.linalg import hadamard

from benchmarks.trials import Changes, run_grid
from benchmarks.views import VIDEOS, view

STEP = 1.25
CONSTANTS = [
    f"{module}.{name}"
    for module, names in {
        "association": "PLACE_ERROR WIDTH_ERROR HEIGHT_ERROR MISFIT MEMORY GATE START APART",
        "memory": "SPAN NEUTRAL",
        "motion": "WANDER SWERVE_X SWERVE_Y SIDE SEARCH FAR",
        "track": "NEUTRAL NEUTRAL_SCENERY MISS CONFIRMED HARD LOST_S COAST_S BEHIND UNCHANGED FOUND",
        "schedule": "MARGIN CLOSER",
        "detection": "SAME_PERSON",
        "appearance": "RATE PULL",
    }.items()
    for name in names.split()
]


def scaled(signs: np.ndarray) -> Changes:
    owners = (name.split(".") for name in CONSTANTS)
    values = [getattr(import_module(f"passerby.tracking.{module}"), name) for module, name in owners]
    return dict(zip(CONSTANTS, (values * STEP**signs).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--copies", type=int, default=2)
    asked = parser.parse_args()
    views = [view(asked.data, name) for name in VIDEOS]
    scenes = np.array([each.video.parent.name.partition("-")[0] for each in views])
    design = hadamard(len(CONSTANTS) + 1)[:, 1:]
    own, *tried = run_grid([{}, *map(scaled, design)], asked.copies, views).mean(axis=1)[..., :2]
    effects, left_out = design.T @ np.sum(tried, axis=2), np.empty_like(own)
    for scene in set(scenes):
        chosen = scaled(np.where(effects[:, scenes != scene].sum(axis=1) > 0, 1, -1))
        its_views = [each for each, name in zip(views, scenes, strict=True) if name == scene]
        left_out[scenes == scene] = run_grid([chosen], asked.copies, its_views)[0].mean(axis=0)[:, :2]
    print("| Constants | IDF1 | HOTA |", " | ".join(VIDEOS), "|\n" + "|---" * (3 + len(views)) + "|")
    for name, rows in ("as shipped", own), ("scene left out", left_out), ("mean of the design", np.mean(tried, axis=0)):
        idf1, hota = rows.mean(axis=0)
        print(f"| {name} | {idf1:.1f} | {hota:.1f} |", " | ".join(f"{each:.1f}" for each in rows[:, 0]), "|")
    gains = effects.mean(axis=1) / len(design)
    print("\nThe gain in the mean of IDF1 and HOTA from the higher value over the lower:")
    print(", ".join(f"{CONSTANTS[at]} {gains[at]:+.1f}" for at in np.argsort(-np.abs(gains))))


if __name__ == "__main__":
    main()
