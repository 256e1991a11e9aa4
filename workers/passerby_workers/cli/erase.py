"""`passerby erase`."""

import json
from typing import Annotated

import typer

from passerby_workers.cli.terminal import ConfigFile
from passerby_workers.config.load import load_config
from passerby_workers.matching import request

app = typer.Typer(add_completion=False)


@app.command()
def erase(
    config: ConfigFile,
    identity: Annotated[int, typer.Argument(metavar="IDENTITY", help="As `visits` or `search` shows it.")],
) -> None:
    """Remove a person from the gallery, the log and the thumbnails, and print a receipt. This cannot be undone."""
    receipt = request(load_config(config, to_run=False), {"do": "erase", "identity": identity})
    typer.echo(json.dumps(receipt, indent=2))
    if not receipt["write_ahead_log_emptied"]:
        typer.echo(
            "A backup or another reader still holds the old pages. A running site wipes them when it lets go.", err=True
        )
