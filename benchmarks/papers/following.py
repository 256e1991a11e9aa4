"""Both papers' tracking experiments."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.papers.page import Claim, Section, table
from passerby.following.methods import METHODS
from passerby_workers.adapters.plots import plot_centre_errors
from passerby_workers.jobs.following import labelled_videos, score_method

RUNS = {
    "brownian-paper": METHODS["brownian-paper"],
    "ctmu": METHODS["ctmu"],
    "stddev": METHODS["stddev"],
    "stddev --update none": replace(METHODS["stddev"], update="none"),
    "stddev --update riemannian": replace(METHODS["stddev"], update="riemannian"),
    "stddev --no-occlusion": replace(METHODS["stddev"], occlusion=False),
    "ivt": METHODS["ivt"],
}
OCCLUDED, RELIT = ("faceocc", "jogging"), ("car4", "man")


def run(data: Path, plots: Path) -> Section:
    videos = labelled_videos(data / "single")
    names, scores, frame_ms = [video.stem for video, _ in videos], {}, {}
    for label, method in RUNS.items():
        score_method(*min(videos, key=lambda pair: pair[0].stat().st_size), method)  # loads the kernels
        began = time.process_time()
        scores[label] = {video.stem: score_method(video, truth, method) for video, truth in videos}
        frames = sum(score.frames[-1] for score in scores[label].values())
        frame_ms[label] = 1e3 * (time.process_time() - began) / frames
    shown = ("brownian-paper", "ctmu", "stddev", "stddev --no-occlusion", "ivt")
    plot_centre_errors(plots / "centre-error.png", {name: {run: scores[run][name] for run in shown} for name in names})

    def of(label: str, figure: str, among: tuple[str, ...] = tuple(names)) -> np.ndarray:
        return np.array([scores[label][name].figures()[figure] for name in among])

    def nearer(label: str, other: str, among: tuple[str, ...] = tuple(names)) -> tuple[str, list[bool]]:
        ours, theirs = of(label, "centre_error_px", among), of(other, "centre_error_px", among)
        return f"mean centre error {ours.mean():.1f} against {theirs.mean():.1f} pixels", (ours < theirs).tolist()

    rates, ratios = of("stddev", "detection_rate"), of("stddev", "trial_ratio")
    relit, claim = of("stddev", "overlap", RELIT), partial(Claim, "Std-dev")
    claims = [
        Claim("Brownian", "It tracks with less drift than covariance", *nearer("brownian-paper", "ctmu")),
        claim("The update tracks better than no update", *nearer("stddev", "stddev --update none")),
        claim("The tracker beats CTMU", *nearer("stddev", "ctmu")),
        claim("The tracker beats IVT", *nearer("stddev", "ivt")),
        claim(
            "Occlusion handling lowers the error under occlusion", *nearer("stddev", "stddev --no-occlusion", OCCLUDED)
        ),
        claim(
            "It copes with large changes of light",
            f"overlap {' and '.join(f'{own:.0f}%' for own in relit)} on {' and '.join(RELIT)}; we ask for 50%",
            (relit >= 50).tolist(),
        ),
        claim("Its detection rate is 94% to 96%", f"{rates.min():.0f}% to {rates.max():.0f}%", (rates >= 94).tolist()),
        claim(
            "Its trial ratio is 0.0915 or less",
            f"{ratios.min():.3f} to {ratios.max():.3f}",
            (ratios <= 0.0915).tolist(),
        ),
        claim(
            "The update is cheaper than a Riemannian mean",
            f"{frame_ms['stddev']:.1f} against {frame_ms['stddev --update riemannian']:.1f} ms a frame",
            [frame_ms["stddev"] < frame_ms["stddev --update riemannian"]],
        ),
        claim(
            "It runs in real time", f"{1e3 / frame_ms['stddev']:.0f} frames a second", [frame_ms["stddev"] < 1e3 / 30]
        ),
    ]
    rows = [
        [
            f"`{label}`",
            *(
                f"{own:.0f} ({error:.0f})"
                for own, error in zip(of(label, "overlap"), of(label, "centre_error_px"), strict=True)
            ),
            *(f"{of(label, figure).mean():.1f}" for figure in ("overlap", "detection_rate")),
            f"{of(label, 'trial_ratio').mean():.3f}",
            f"{frame_ms[label]:.1f}",
        ]
        for label in RUNS
    ]
    text = f"""## Tracking

In place of the papers' own videos, these are five from the OTB benchmark. Each cell has the mean
overlap in per cent and (the mean centre error in pixels). Times include decoding. The papers' trackers keep the first
box's size, so none can overlap `car4` well, where the car shrinks. [The library page](library.md#scores) defines the
detection rate and the trial ratio. Our default tracker's figures are with [the benchmarks](benchmarks/papers.md).

{table(["`--method`", *names, "Mean overlap", "Detection rate", "Trial ratio", "ms a frame"], rows)}

![Centre error over time](papers/centre-error.png)"""
    return Section(claims, text)
