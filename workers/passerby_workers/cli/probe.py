"""`passerby probe`"""

import json
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from passerby.errors import InputError
from passerby_workers.adapters.faults import SourceError
from passerby_workers.cli.login_options import Fingerprint, Password, Username, asked_password
from passerby_workers.config.cameras import Camera
from passerby_workers.config.edit import camera_from_source
from passerby_workers.config.load import load_config, names_a_config
from passerby_workers.config.mistakes import suggestion
from passerby_workers.config.model import Config

if TYPE_CHECKING:
    from passerby_workers.adapters.probe import Report

app = typer.Typer(add_completion=False)


@app.command()
def main(
    target: Annotated[str, typer.Argument(metavar="URL | CONFIG", help="A camera's address, a video, or a config.")],
    camera: Annotated[list[str] | None, typer.Option(help="Of a config, only this camera. May be repeated.")] = None,
    username: Username = None,
    password: Password = None,
    fingerprint: Fingerprint = None,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to watch.")] = 3,
    snapshot: Annotated[Path | None, typer.Option(help="Save a JPEG here; for a config, a folder of them.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line for each camera.")] = False,
) -> None:
    """Connect to a camera and say what it sends, or why it fails. Exits 2 if any camera fails."""
    from passerby_workers.adapters.probe import Report, probe  # FFmpeg would slow --help down

    config = load_config(target) if names_a_config(target) else None
    if config:
        if username or password or fingerprint:
            raise InputError(
                "a config holds its cameras' logins, so --username, --password and --fingerprint do not apply"
            )
        cameras = _chosen(config, camera)
    else:
        password = asked_password(target, username, password)
        only = camera_from_source(target, username=username, password=password, fingerprint=fingerprint)
        cameras = {str(only.address): only}

    def attempt(each: Camera) -> Report | SourceError:
        try:
            return probe(each, config, seconds)
        except SourceError as error:
            return error

    if sys.stderr.isatty():
        typer.echo(f"Watching for {seconds:g} s, from the first keyframe.", err=True)
    failures = []
    with ThreadPoolExecutor(4) as pool:
        for name, result in zip(cameras, pool.map(attempt, cameras.values()), strict=True):
            if isinstance(result, SourceError):
                failures.append(f"{name}: {result}")
            elif snapshot:
                _save(result.jpeg, snapshot / _file_name(name) if config else snapshot)
            if as_json:
                typer.echo(json.dumps({"camera": name, **_fields(result)}, ensure_ascii=False))
            elif isinstance(result, Report):
                typer.echo("\n  ".join([name, *_lines(result)]))
    if failures:
        raise InputError("\npasserby: ".join(failures))


def _chosen(config: Config, names: list[str] | None) -> dict[str, Camera]:
    for name in names or ():
        if name not in config.cameras:
            raise InputError(f"there is no camera called {name!r}{suggestion(name, list(config.cameras))}")
    return {name: config.cameras[name] for name in names or config.cameras}


def _file_name(camera: str) -> str:
    return "".join(c if c.isalnum() or c in " -_" else quote(c, safe="") for c in camera) + ".jpg"


def _save(jpeg: bytes, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _fields(result: "Report | SourceError") -> dict[str, Any]:
    if isinstance(result, SourceError):
        return {"fault": result.fault, "reason": str(result)}
    return {key: value for key, value in asdict(result).items() if key != "jpeg"}


def _lines(report: "Report") -> list[str]:
    claim = report.claimed_rate
    claimed = f" (it claims {claim:.3g})" if claim and abs(claim - report.rate) > 0.1 * claim else ""
    if report.person_heights is None:
        people = "not measured: that needs a detector network (passerby models fetch)"
    elif heights := report.person_heights:
        people = f"about {statistics.median(heights):.0f} pixels tall ({heights[0]} to {heights[-1]})"
    else:
        people = "none in view; probe again while someone walks by, to check their size"
    return [
        f"video   {report.codec}, {report.width}x{report.height}, {report.bit_rate / 1000:,.0f} kbit/s",
        f"rate    {report.rate:.1f} frames a second{claimed}; first picture after {report.first_picture_s:.1f} s",
        f"people  {people}",
        *(f"advice  {line}" for line in report.advice),
    ]
