"""`passerby analyze`."""

import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from passerby_workers.cli.overrides import Preset, overridden
from passerby_workers.cli.terminal import progress
from passerby_workers.config.load import load_config
from passerby_workers.config.moments import parse_moment
from passerby_workers.process.memory import settle_memory

app = typer.Typer(add_completion=False)


@app.command()
def analyze(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", help="One recording per camera.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets events.jsonl, and MOTChallenge rows per video.")],
    render: Annotated[bool, typer.Option("--render", help="Also write annotated videos to DIR/rendered.")] = False,
    config: Annotated[
        Path | None, typer.Option(help="Take settings from here, and places from the camera named as each video is.")
    ] = None,
    preset: Preset = None,
    detector: Annotated[str | None, typer.Option(help="A built-in name, or an ONNX or IR file.")] = None,
    signature: Annotated[Literal["default", "brownian"] | None, typer.Option(help="brownian needs no model.")] = None,
    start: Annotated[
        str | None, typer.Option(help="When the recordings began. Without it, event times count from 1970-01-01.")
    ] = None,
) -> None:
    """Track recordings as the cameras of one site, all starting at once, as fast as possible."""
    # The kernels and runtimes take a second to load, which --help should not wait for.
    from passerby_workers.analysis import Analysis, recorded_site
    from passerby_workers.analysis.render import render as render_video

    start_utc_s = parse_moment(start, "--start").timestamp() if start else 0
    site = recorded_site(videos, load_config(config, to_run=False) if config else None)
    site = overridden(site, "tracking", "preset", preset)
    site = overridden(site, "detector", "model", detector or None)
    site = overridden(site, "features", "signature", signature)
    with progress("Loading"):
        analysis = Analysis(site)
    settle_memory()
    lengths = [video.frames or 0 for video in analysis.videos.values()]
    frames = sum(lengths) if all(lengths) else None
    began = time.monotonic()
    with progress("Tracking", frames) as step:
        found = analysis.run(out, start_utc_s, step)
    took_s = time.monotonic() - began
    if render:
        (folder := out / "rendered").mkdir(exist_ok=True)
        with progress("Rendering", frames) as step:
            for name, video in analysis.videos.items():
                # Under another name until whole: the video being read may be an earlier rendering.
                render_video(analysis.frames(name), video, out / f"{name}.txt", folder / ".partial", step)
                (folder / ".partial").replace(folder / f"{name}.mp4")
    typer.echo(f"{len(found.people)} identities on {found.tracks} tracks, in {took_s:.1f} s. See {out}", err=True)
