"""`passerby restore`."""

from pathlib import Path
from typing import Annotated

import typer

from passerby_workers.cli.terminal import ConfigFile, progress
from passerby_workers.config.load import load_config
from passerby_workers.stages.settling import take_over
from passerby_workers.store.file import naming_failure
from passerby_workers.store.restore import put_back
from passerby_workers.supervisor.lock import site_lock

app = typer.Typer(add_completion=False)


@app.command()
def restore(
    config: ConfigFile,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A copy that `passerby backup` made.")],
) -> None:
    """Replace a stopped site's store with a copy. No id is used again, and erasures made since then hold."""
    site = load_config(config, to_run=False)
    with site_lock(site.data_dir), naming_failure(site.data_dir), progress("Restoring"):
        aside = put_back(file, site.data_dir)
        take_over(site)
    typer.echo(f"Restored {file}.")
    if aside:
        typer.echo(f"The store that it replaced is {aside}. Move it away to keep it: the site will delete it.")
