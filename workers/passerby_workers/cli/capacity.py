"""`passerby capacity`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from passerby.errors import InputError
from passerby_workers.adapters.faults import SourceError
from passerby_workers.cli.login_options import Fingerprint, Password, Username, asked_password
from passerby_workers.cli.overrides import Preset, overridden
from passerby_workers.cli.terminal import progress
from passerby_workers.config.edit import camera_from_source
from passerby_workers.config.load import load_config
from passerby_workers.config.model import Config
from passerby_workers.supervisor.load import usable_cores

app = typer.Typer(add_completion=False)


@app.command()
def capacity(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A camera's address or a video, at a busy time.")],
    config: Annotated[
        Path | None, typer.Option(help="Take settings from here. SOURCE may then name one of its cameras.")
    ] = None,
    preset: Preset = None,
    username: Username = None,
    password: Password = None,
    fingerprint: Fingerprint = None,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="How long to watch.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure how many such cameras this box carries, decoding and re-identification included."""
    from passerby_workers.jobs.capacity import measure  # --help should not wait for the kernels

    site = overridden(load_config(config) if config else Config(cameras={}), "tracking", "preset", preset)
    camera = site.cameras.get(source) or camera_from_source(
        source, username=username, password=asked_password(source, username, password), fingerprint=fingerprint
    )
    try:
        with progress("Watching", seconds) as step:
            cost = measure(camera, site, seconds, step)
    except SourceError as error:
        raise InputError(f"{camera.address}: {error}") from None
    cores, chosen = usable_cores(), site.tracking.preset
    if as_json:
        typer.echo(json.dumps({"cameras": cost.cameras(cores), "preset": chosen, "box_cores": cores, **asdict(cost)}))
        return
    typer.echo(f"{cost.width}x{cost.height} at {cost.rate:.1f} frames a second, with {cost.people:.1f} people in view")
    typer.echo(f"One such camera takes {100 * cost.cores:.1f} % of a core with the {chosen} preset.")
    typer.echo(f"This box ({cores:g} cores) carries about {cost.cameras(cores)} of them.")
    if cost.people < 0.5:
        typer.echo("The view was nearly empty, and people cost more: measure again at a busy time.", err=True)
