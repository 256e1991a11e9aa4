"""Whether memory, file descriptors and disk level off: python -m benchmarks.soak DATA_DIR [live] [week]

Retention is shortened to a fraction of each run, since a store that may keep everything never levels off.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import psutil

from benchmarks import rig, traffic
from benchmarks.rig import Site, Stream
from passerby.messages import Message, Signature
from passerby_workers.config.model import Config
from passerby_workers.stages.match import Matching

CAMERAS = 8
PERIODS = 6
ARRIVALS_PER_S = 0.025
DAY_S = 86_400
# What the last period's peak may exceed that of the two before it by, as a share.
SLACK = {"memory, MB": 0.03, "descriptors": 0.02, "disk, MB": 0.15}

Sample = tuple[float, int, float]


def sample(processes: list[psutil.Process], folder: Path) -> Sample:
    """Memory is RSS, as PSS rises whenever another program that shares our libraries ends."""
    disk = sum(path.stat().st_size for path in folder.glob("passerby.db*"))
    return (
        sum(each.memory_info().rss for each in processes) / 1e6,
        sum(each.num_fds() for each in processes),
        disk / 1e6,
    )


def live(data: Path, clips: Path, folder: Path, minutes: float) -> Iterator[Sample]:
    kept = f"{60 * minutes / PERIODS}s"
    settings = {"retention": {"events": kept, "signatures": kept}, "features": {"thumbnails": True}} | rig.WEB
    with (
        rig.serving(folder, rig.busy_clips(data, clips, CAMERAS, Stream())) as (_, cameras),
        Site(folder, {"cameras": cameras} | settings) as site,
    ):
        for _ in range(10 * PERIODS):
            time.sleep(60 * minutes / (10 * PERIODS))
            restarts = site.metric("stage_restarts_total")
            assert not restarts, site.output()
            yield sample(site.tree(), site.data_dir)
        print(f"{site.head()} events, {len(site.output().splitlines())} lines of log")
        assert site.stop() == 0


def week(folder: Path, days: float) -> Iterator[Sample]:
    """Simulated walks on a fast clock, into the real matcher and store."""
    random, process = np.random.default_rng(0), psutil.Process()

    def look(visit: traffic.Visit, at: float, quality: float) -> Message:
        vector = np.random.default_rng(visit.person).normal(size=512) + random.normal(0, 0.6, 512)
        unit = (vector / np.linalg.norm(vector)).astype(np.float32)
        return Signature(visit.camera, at, visit.track, visit.box(at), quality, "simulated", False, unit, bytes(3000))

    cameras = {f"camera-{number}": {"url": "demo://hall"} for number in range(CAMERAS)}
    retention = {"events": days * DAY_S / 3.5, "signatures": days * DAY_S / 7}
    config = Config.model_validate({"cameras": cameras, "data_dir": folder, "retention": retention})
    visits = traffic.walks(0, int(days * DAY_S * ARRIVALS_PER_S), CAMERAS, ARRIVALS_PER_S)
    launch = time.time()
    with Matching(config) as matching:
        for minute, messages in groupby(traffic.messages(visits, look), key=lambda message: message.time // 60):
            matching.handle(list(messages), {"tracker": int(minute)}, launch)
            if minute % 10 == 0:
                while matching.maintain(60 * minute).more:
                    pass
                yield sample([process], folder)
        print(f"{matching.store.head} events")


def judge(title: str, samples: list[Sample]) -> bool:
    peaks = np.array([period.max(axis=0) for period in np.array_split(np.array(samples), PERIODS)])
    print(f"{title}: the peak of each sixth")
    level = [
        bool(row[-1] <= row[-3:-1].max() * (1 + slack)) for row, slack in zip(peaks.T, SLACK.values(), strict=True)
    ]
    for name, row, flat in zip(SLACK, peaks.T, level, strict=True):
        print(f"  {name:12}", *(f"{peak:8.1f}" for peak in row), "  level" if flat else "  STILL GROWING")
    return all(level)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="live, week, or by default both")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--days", type=float, default=7)
    parser.add_argument("--clips", type=Path, help="a folder that keeps the encoded clips between runs")
    options = parser.parse_args()
    level = True
    for case in options.cases or ("week", "live"):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            runs = {
                "live": live(options.data.resolve(), options.clips or folder, folder, options.minutes),
                "week": week(folder, options.days),
            }
            level &= judge(case, list(runs[case]))
    sys.exit(not level)


if __name__ == "__main__":
    main()
