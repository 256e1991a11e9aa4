"""`passerby events`."""

import sys
from typing import Annotated

import typer

from passerby_workers.cli.terminal import ConfigFile, is_exporting, progress
from passerby_workers.client import subscribe
from passerby_workers.config.load import load_config
from passerby_workers.events import json_line
from passerby_workers.stages.settling import settle
from passerby_workers.store import Reader

app = typer.Typer(add_completion=False)


@app.command()
def events(
    config: ConfigFile,
    after: Annotated[int, typer.Option(min=0, metavar="N", help="Start after this sequence. 0 is everything.")] = 0,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing events as they happen.")] = False,
) -> None:
    """Print the event log as JSON lines, whether or not the site is running."""
    output = sys.stdout.buffer
    settle(site := load_config(config, to_run=False))
    with Reader(site.data_dir) as log:
        with progress("Exporting", log.head - (start := log.reached(after)), is_exporting()) as written:
            while page := log.events(after):
                output.write(b"".join(map(json_line, page)))
                after = int(page[-1]["sequence"])
                written(after - start)
        output.flush()
    if follow:
        for event in subscribe(config, after=after):
            output.write(json_line(event))
            output.flush()
