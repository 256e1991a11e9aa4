"""`passerby login`."""

import sys

import typer

from passerby.errors import InputError
from passerby_workers.cli.terminal import ConfigFile
from passerby_workers.config.load import load_config
from passerby_workers.transport import control
from passerby_workers.web.login import show_link

app = typer.Typer(add_completion=False)


@app.command()
def login(config: ConfigFile) -> None:
    """Show a single-use link to the web page of a running site."""
    if not sys.stderr.isatty():
        raise InputError("a login link is shown only on a terminal, so that no log holds it. Over SSH, use ssh -t.")
    site = load_config(config, to_run=False)
    if "web" not in control.ask(site.data_dir, "supervisor", {"do": "status"})["stages"]:
        raise InputError("this site serves no web page: see web.enabled")
    show_link(site)
