"""Accuracy against processor time, beside the peer: `python -m benchmarks.tracking DATA_DIR --peer PYTHON`.

Ours is the whole of `analyze`, from decoding through re-identification to the result files. Start-up is left out on
both sides.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.altered import ALTERATIONS, alter, video_of
from passerby.tracking.presets import PRESETS
from passerby_workers.adapters.datasets import score_scene
from passerby_workers.adapters.models import model_path
from passerby_workers.analysis import Analysis, recorded_site
from passerby_workers.config.model import Config

SCENES = ("caviar-corridor", "mot16-09", "pets09-s2l1", "tud-campus")


@dataclass(frozen=True)
class Ours:
    """`looks` scales how often the detector checks each person, to compare searches at equal cost."""

    settings: dict[str, Any] = field(default_factory=dict)
    looks: float = 1

    def run(self, videos: list[Path], out: Path, _: Path) -> list[float]:
        return [self._analyze(video, out / str(at)) for at, video in enumerate(videos)]

    def _analyze(self, video: Path, out: Path) -> float:
        config = recorded_site([video], Config.model_validate({"cameras": {}, **self.settings}))
        preset = PRESETS[config.tracking.preset]
        with patch.dict(PRESETS, {config.tracking.preset: replace(preset, recheck_s=preset.recheck_s / self.looks)}):
            analysis = Analysis(config)
        began = time.process_time()
        analysis.run(out)
        return time.process_time() - began


@dataclass(frozen=True)
class Peer:
    tracker: str
    per_second: float = 0

    def run(self, videos: list[Path], out: Path, python: Path) -> list[float]:
        # -P keeps our benchmarks' names from hiding the peer's packages.
        command = [python, "-P", Path(__file__).with_name("peer.py"), *videos, "--model", model_path("yolox-nano")]
        command += ["--out", out, "--tracker", self.tracker, "--per-second", str(self.per_second)]
        return list(map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()))


BASELINE = "botsort"
RUNS: dict[str, Ours | Peer] = {
    **{
        tracker + (f" {rate}/s" if rate else ""): Peer(tracker, rate)
        for tracker in (BASELINE, "bytetrack", "ocsort")
        for rate in (0, 5, 2)
    },
    **{name: Ours({"tracking": {"preset": name}}) for name in PRESETS},
    "no search": Ours({"tracking": {"descriptor": "none"}}),
    "no search, more looks": Ours({"tracking": {"descriptor": "none"}}, looks=1.4),
    "covariance": Ours({"tracking": {"descriptor": "covariance"}}),
    "stddev update": Ours({"tracking": {"update": "stddev"}}),
    "remember 3 s": Ours({"matching": {"remember": 3}}),
}

Results = dict[str, np.ndarray]
"""For each run, rows of HOTA, IDF1 and processor seconds, one for each scene."""


def compare(scenes: list[Path], names: list[str], python: Path, repeats: int) -> Results:
    results = {name: np.full((len(scenes), 3), np.inf) for name in names}
    videos = [video_of(scene) for scene in scenes]
    for name in names * repeats:
        with tempfile.TemporaryDirectory() as out:
            for at, spent_s in enumerate(RUNS[name].run(videos, Path(out), python)):
                score = score_scene(videos[at].with_suffix(".txt"), Path(out, str(at)))
                results[name][at] = score["hota"], score["idf1"], min(spent_s, results[name][at, 2])
        print(name, results[name].round(2).tolist(), file=sys.stderr, flush=True)
    return results


def show(results: Results, scenes: list[Path]) -> None:
    print("| Run | HOTA | IDF1 | CPU s | Of the peer's |", " | ".join(scene.name for scene in scenes), "|")
    print("|---" * (5 + len(scenes)) + "|")
    for name, rows in results.items():
        spent_s = rows[:, 2].sum()
        share = f"{spent_s / results[BASELINE][:, 2].sum():.2f}" if BASELINE in results else ""
        each = " | ".join(f"{hota:.1f} / {idf1:.1f} / {seconds:.2f}" for hota, idf1, seconds in rows)
        print(f"| {name} | {rows[:, 0].mean():.1f} | {rows[:, 1].mean():.1f} | {spent_s:.2f} | {share} | {each} |")


def judge(results: Results) -> None:
    peer = results[BASELINE]
    for name, share, hota, idf1 in (("balanced", 1 / 3, 0, 5), ("accurate", 1, 6, -np.inf)):
        if (ours := results.get(name)) is not None:
            gain, cost = (ours - peer)[:, :2], ours[:, 2].sum() / peer[:, 2].sum()
            met = cost <= share and (gain.mean(axis=0) >= (hota, idf1)).all() and gain[:, 0].min() >= -3
            figures = f"HOTA {gain[:, 0].mean():+.1f} (worst {gain[:, 0].min():+.1f}), IDF1 {gain[:, 1].mean():+.1f}"
            print(f"{name}: {cost:.3f} of the peer's time, {figures}: {'met' if met else 'MISSED'}")


def plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7.5, 4.5), layout="constrained").subplots()
    points = {name: (rows[:, 2].sum(), rows[:, 0].mean()) for name, rows in results.items()}
    lines = {"Passerby": [name for name in PRESETS if name in points]}
    for name in points:
        if isinstance(run := RUNS[name], Peer):
            lines.setdefault(f"{run.tracker}: 2/s, 5/s, every frame", []).insert(0, name)
    for label, names in lines.items():
        axes.plot(*np.array([points[name] for name in names]).T, "o-", label=label)
    for name in lines["Passerby"]:
        axes.annotate(name, points[name], xytext=(0, 7), textcoords="offset points", ha="center")
    for name, marker in (("no search", "x"), ("no search, more looks", "+"), ("covariance", "*")):
        if name in points:
            axes.plot(*points[name], marker, color="black", label=f"balanced: {name}")
    axes.set(xlabel="processor seconds for all scenes", ylabel="mean HOTA", xlim=0)
    axes.margins(y=0.1)
    axes.legend(loc="lower right")
    axes.figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", type=Path, metavar="PYTHON", help="an interpreter with trackers, openvino and av")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--scenes", nargs="+", default=SCENES)
    parser.add_argument("--altered", nargs="+", choices=ALTERATIONS, help="run on such copies of the scenes instead")
    parser.add_argument("--repeats", type=int, default=1, help="keep the least time of this many")
    parser.add_argument("--plot", type=Path)
    asked = parser.parse_args()
    names = [name for name in asked.runs if asked.peer or isinstance(RUNS[name], Ours)]
    for alteration in asked.altered or [None]:
        with tempfile.TemporaryDirectory() as folder:
            scenes = [asked.data / "scenes" / name for name in asked.scenes]
            if alteration:
                print(f"\n{alteration}")
                scenes = [alter(scene, alteration, Path(folder)) for scene in scenes]
            results = compare(scenes, names, asked.peer, asked.repeats)
        show(results, scenes)
        if BASELINE in results:
            judge(results)
    if asked.plot:
        plot(results, asked.plot)


if __name__ == "__main__":
    main()
