"""`passerby erase`."""

import json
import time
from typing import Annotated

import typer

from passerby.errors import InputError
from passerby_workers.cli.terminal import ConfigFile, progress
from passerby_workers.config.load import load_config
from passerby_workers.events import utc_text
from passerby_workers.stages.match import request

OUT_OF_REACH_S = 60

app = typer.Typer(add_completion=False)


@app.command()
def erase(
    config: ConfigFile,
    who: Annotated[
        str, typer.Argument(metavar="IDENTITY", help="As `visits` or `search` shows it, or an undecided visit's track.")
    ],
    visit: Annotated[bool, typer.Option("--visit", help="The number is an undecided visit's id.")] = False,
) -> None:
    """Remove a person from the gallery, the log and the thumbnails, and print a receipt. This cannot be undone."""
    question: dict[str, object]
    if who.isdecimal() and len(who) < 19:
        question = {"do": "erase_visit", "visit": int(who)} if visit else {"do": "erase", "identity": int(who)}
    elif visit:
        raise InputError(f"a visit's id is a number, as `passerby visits --format json` shows it, and not {who!r}")
    else:
        question = {"do": "erase_track", "track": who}
    with progress("Erasing"):
        receipt = request(load_config(config, to_run=False), question)
    typer.echo(json.dumps(receipt, indent=2))
    if not receipt["write_ahead_log_emptied"]:
        typer.echo(
            "A backup or another reader still holds the old pages. A running site wipes them when it lets go.", err=True
        )
    for edge, heard in receipt.get("edges_last_heard", {}).items():
        if (heard or "") < utc_text(time.time() - OUT_OF_REACH_S):
            typer.echo(
                f"Edge {edge} is out of reach, and wipes these tracks when it returns. "
                "Search again then: it may hold visits that are not known here.",
                err=True,
            )
