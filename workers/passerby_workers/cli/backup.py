"""`passerby backup`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from passerby_workers.cli.terminal import ConfigFile, progress
from passerby_workers.config.load import load_config
from passerby_workers.store.backup import back_up
from passerby_workers.store.folder import FILE_NAME

app = typer.Typer(add_completion=False)


@app.command()
def backup(
    config: ConfigFile,
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="A new file, or a folder to put one in.")] = Path(),
) -> None:
    """Make a consistent copy of the store, whether or not the site is running, and print its path."""
    if target.is_dir():
        target /= time.strftime("passerby-%Y%m%dT%H%M%SZ.db", time.gmtime())
    data_dir = load_config(config, to_run=False).data_dir
    with progress("Copying", sum(path.stat().st_size for path in data_dir.glob(FILE_NAME))) as copied:
        back_up(data_dir, target, copied)
    typer.echo(target)
