"""Line counts on pets09-s2l1 against those of its ground truth: `python -m benchmarks.lines DATA_DIR [PRESET]`."""

import json
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from passerby_workers.adapters.datasets import read_rows
from passerby_workers.analysis import Analysis, recorded_site
from passerby_workers.config.model import Config

# A regular grid, so that no line is chosen for how it scores.
LINES = {
    **{f"x = {x}": ((x, 1.0), (x, 0.0)) for x in (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)},
    **{f"y = {y}": ((0.0, y), (1.0, y)) for y in (0.4, 0.5, 0.6, 0.7)},
    "falling": ((0.0, 0.0), (1.0, 1.0)),
    "rising": ((0.0, 1.0), (1.0, 0.0)),
}
Counts = Counter[tuple[str, str]]


def true_counts(truth: Path, size: tuple[int, int]) -> Counts:
    """Every step of a labelled foot point over a line. None of the product's counting code is used."""
    rows = read_rows(truth)
    rows = rows[np.lexsort((rows[:, 0], rows[:, 1]))]
    feet = np.column_stack([rows[:, 2] + rows[:, 4] / 2, rows[:, 3] + rows[:, 5]]) / size
    same_person = np.diff(rows[:, 1]) == 0
    counts: Counts = Counter()
    for name, ((ax, ay), (bx, by)) in LINES.items():
        inside = (bx - ax) * (feet[:, 1] - ay) - (by - ay) * (feet[:, 0] - ax) > 0
        steps = np.diff(inside.astype(int))[same_person]
        counts[name, "in"], counts[name, "out"] = int((steps > 0).sum()), int((steps < 0).sum())
    return counts


def count(scene: Path, preset: str = "balanced") -> tuple[Counts, Counts]:
    """What the pipeline counts, and the truth."""
    config = Config(cameras={"cam": {"url": str(scene / "cam.mp4"), "lines": LINES}}, tracking={"preset": preset})
    analysis = Analysis(recorded_site([scene / "cam.mp4"], config))
    with TemporaryDirectory() as out:
        analysis.run(Path(out))
        events = map(json.loads, Path(out, "events.jsonl").read_text().splitlines())
    crossings = [event["data"] for event in events if event["type"] == "passerby.line.crossed"]
    video = analysis.videos["cam"]
    counted = Counter((data["line"], data["direction"]) for data in crossings)
    return counted, true_counts(scene / "cam.txt", (video.width, video.height))


def main(data: str, preset: str = "balanced") -> None:
    counted, truth = count(Path(data, "scenes", "pets09-s2l1"), preset)
    print("| Line | True in, out | Counted in, out | Error |\n|---|---|---|---|")
    for name in LINES:
        wanted, got = ([counts[name, way] for way in ("in", "out")] for counts in (truth, counted))
        print(f"| {name} | {wanted[0]}, {wanted[1]} | {got[0]}, {got[1]} | {sum(got) / sum(wanted) - 1:+.1%} |")
    print(f"| all | {truth.total()} | {counted.total()} | {counted.total() / truth.total() - 1:+.1%} |")
    wrong = (counted - truth).total() + (truth - counted).total()
    print(f"\nAbsolute errors, summed over lines and directions: {wrong}, or {wrong / truth.total():.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
