"""Accuracy against processor time, beside the peers: `python -m benchmarks.tracking DATA_DIR --peer PYTHON`.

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

from benchmarks.altered import ALTERATIONS, alter_video
from benchmarks.views import VIDEOS, View, view
from passerby.tracking.presets import PRESETS
from passerby_workers.adapters.datasets import read_rows
from passerby_workers.adapters.models import model_path
from passerby_workers.analysis import Analysis, recorded_site
from passerby_workers.config.model import Config

IDF1, HOTA, SECONDS = range(3)


@dataclass(frozen=True)
class Ours:
    """`looks` scales how often the detector checks each person, to compare searches at equal cost."""

    settings: dict[str, Any] = field(default_factory=dict)
    looks: float = 1

    def run(self, videos: list[Path], out: Path, _: Path | None = None) -> list[float]:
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
    detector: str
    tracker: str = "botsort"
    per_second: float = 0

    def run(self, videos: list[Path], out: Path, python: Path | None) -> list[float]:
        # -P keeps our benchmarks' names from hiding the peer's packages.
        command = [python, "-P", Path(__file__).with_name("peer.py"), *videos, "--model", model_path(self.detector)]
        command += ["--out", out, "--tracker", self.tracker, "--per-second", str(self.per_second)]
        return list(map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()))


BASELINE, OTHER_PEER = "peer: 0200, 10/s", "peer: YOLOX"
RUNS: dict[str, Ours | Peer] = {
    BASELINE: Peer("person-detection-0200", per_second=10),
    OTHER_PEER: Peer("yolox-nano"),
    **{name: Ours({"tracking": {"preset": name}}) for name in PRESETS},
    "yolox-nano": Ours({"detector": {"model": "yolox-nano"}}),
    "reid-0287": Ours({"features": {"model": "reid-0287"}}),
    "no search": Ours({"tracking": {"descriptor": "none"}}, looks=1.5),
    "covariance": Ours({"tracking": {"descriptor": "covariance"}}),
    "stddev update": Ours({"tracking": {"update": "stddev"}}),
}

Results = dict[str, np.ndarray]
"""For each run, rows of IDF1, HOTA and processor seconds, one for each view."""


def compare(views: list[View], names: list[str], python: Path | None = None) -> Results:
    results = {}
    for name in names:
        with tempfile.TemporaryDirectory() as out:
            spent_s = RUNS[name].run([each.video for each in views], Path(out), python)
            rows = [read_rows(Path(out, str(at), f"{each.video.stem}.txt")) for at, each in enumerate(views)]
        results[name] = np.column_stack([list(map(View.score, views, rows)), spent_s])
        print(name, results[name].round(2).tolist(), file=sys.stderr, flush=True)
    return results


def show(results: Results, views: list[View]) -> None:
    print("| Run | IDF1 | HOTA | CPU s | Of the peer's |", " | ".join(each.name for each in views), "|")
    print("|---" * (5 + len(views)) + "|")
    for name, rows in results.items():
        spent_s = rows[:, SECONDS].sum()
        share = f"{spent_s / results[BASELINE][:, SECONDS].sum():.2f}" if BASELINE in results else ""
        means = f"{rows[:, IDF1].mean():.1f} | {rows[:, HOTA].mean():.1f} | {spent_s:.1f} | {share}"
        print(f"| {name} | {means} |", " | ".join(f"{idf1:.1f}" for idf1 in rows[:, IDF1]), "|")


def judge(results: Results, views: list[View], slack: float) -> None:
    """The targets for the default preset. Altered copies may fall short of those for accuracy by `slack`."""
    ours, best = results["balanced"], np.maximum(results[BASELINE], results[OTHER_PEER])
    leads, cost = (ours - best)[:, IDF1], ours[:, SECONDS].sum() / results[BASELINE][:, SECONDS].sum()
    for label, figure, met in (
        ("mean IDF1", ours[:, IDF1].mean(), ours[:, IDF1].mean() >= 71 - slack),
        ("mean HOTA", ours[:, HOTA].mean(), ours[:, HOTA].mean() >= 49 - slack),
        (f"least lead on the better peer, on {views[leads.argmin()].name}", leads.min(), leads.min() >= -5 - slack),
        ("share of the peer's time", cost, cost <= 0.5),
    ):
        print(f"{label}: {figure:.2f}, {'met' if met else 'MISSED'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", type=Path, metavar="PYTHON", help="an interpreter with trackers, openvino and av")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--views", nargs="+", choices=VIDEOS, default=list(VIDEOS))
    parser.add_argument("--altered", nargs="+", choices=ALTERATIONS, help="run on such copies of the views instead")
    asked = parser.parse_args()
    names = [name for name in asked.runs if asked.peer or isinstance(RUNS[name], Ours)]
    for alteration in asked.altered or [None]:
        with tempfile.TemporaryDirectory() as folder:
            views, chance = [view(asked.data, name) for name in asked.views], np.random.default_rng(0)
            if alteration:
                print(f"\n{alteration}")
                copies = (alter_video(each.video, Path(folder, each.name), alteration, chance) for each in views)
                views = [each._replace(video=copy) for each, copy in zip(views, copies, strict=True)]
            results = compare(views, names, asked.peer)
        show(results, views)
        if {"balanced", BASELINE, OTHER_PEER} <= results.keys():
            judge(results, views, 3 if alteration else 0)


if __name__ == "__main__":
    main()
