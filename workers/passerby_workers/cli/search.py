"""`passerby search`."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from passerby.errors import InputError
from passerby_workers.cli.terminal import ConfigFile, progress
from passerby_workers.config.load import load_config

app = typer.Typer(add_completion=False)


@app.command()
def search(
    config: ConfigFile,
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="One whole person, cropped from head to feet.")],
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most people to list.")] = 10,
    form: Annotated[Literal["table", "json"], typer.Option("--format", help="JSON uses UTC.")] = "table",
) -> None:
    """Find visits that look like a picture, nearest first. The nearest is listed even if it is someone else."""
    from passerby_workers.jobs.search import MAX_BYTES, search_picture  # --help should not wait for the kernels

    site = load_config(config, to_run=False)
    try:
        with image.open("rb") as file:
            picture = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {image}: {error.strerror}") from None
    with progress("Searching"):
        matches = search_picture(site, picture, limit)
    if not matches:
        typer.echo("No signature to compare with: none is recent enough, or another model made them all.", err=True)
    if form == "json":
        typer.echo(json.dumps(matches, indent=2, ensure_ascii=False))
    elif matches:
        names = "Distance", "Identity", "Camera", "Arrived (local)", "Track"
        table = Table(*(Column(name, overflow="fold") for name in names), box=None, pad_edge=False)
        for match in matches:
            arrived = f"{datetime.fromisoformat(match['start']).astimezone():%Y-%m-%d %H:%M:%S}"
            who = str(match["identity"] or "undecided")
            table.add_row(*map(Text, (f"{match['distance']:.3f}", who, match["camera"], arrived, match["track"])))
        Console().print(table)
