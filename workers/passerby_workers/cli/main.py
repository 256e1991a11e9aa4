"""The `passerby` command. Only the chosen command's module is imported, which keeps `--help` quick."""

import errno
import os
import sys
from importlib import import_module

import typer

from passerby.errors import InputError
from passerby_workers.process.kernel_cache import remove_broken_files

# Each name is a module of this package that holds a Typer `app`.
COMMANDS = {
    "Start": {
        "demo": "Watch a generated site go through every process. Downloads nothing.",
        "run": "Track live cameras, from a config or from sources.",
        "check": "Validate a config without connecting.",
        "probe": "Connect to a camera and say what it sends, or why it fails.",
        "camera": "Add, remove or list a config's cameras.",
        "models": "Fetch or list the networks.",
        "capacity": "Measure how many such cameras this box carries.",
    },
    "Look": {
        "status": "Cameras, rates, frame age and spare capacity of a running site.",
        "events": "Print the event log as JSON lines.",
        "visits": "Who was where and when, corrections applied.",
        "search": "Find visits that look like a picture.",
        "topology": "Print the camera links that the site has learned.",
        "login": "Show a single-use link to the web page.",
    },
    "Keep": {
        "resend": "Send again the events that a webhook refused.",
        "erase": "Remove a person from everything that is stored.",
        "backup": "Copy the store, running or not.",
        "restore": "Put such a copy back.",
    },
    "Recordings": {
        "analyze": "Track recordings as the cameras of one site, as fast as possible.",
        "follow": "Follow one target from a given box.",
        "evaluate": "Score re-identification, following or tracking.",
    },
}


def _overview() -> typer.Typer:
    app = typer.Typer(help="Who went where, and when, across your cameras.", no_args_is_help=True, add_completion=False)
    for panel, commands in COMMANDS.items():
        for name, summary in commands.items():
            app.command(name, help=summary, rich_help_panel=panel)(lambda: None)

    def show_version(wanted: bool) -> None:
        if wanted:
            typer.echo(import_module("importlib.metadata").version("passerby"))
            raise typer.Exit

    @app.callback()
    def options(_: bool = typer.Option(False, "--version", callback=show_version, help="Print the version.")) -> None:
        pass

    return app


def main() -> None:
    # Idle library threads spin, so every process gets one. Children inherit these.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    name, *arguments = sys.argv[1:] or [""]
    if not any(name in commands for commands in COMMANDS.values()):
        _overview()(prog_name="passerby")
    remove_broken_files()
    try:
        # Not `app()`, whose tracebacks can print local variables, and with them a password.
        command = typer.main.get_command(import_module(f"passerby_workers.cli.{name}").app)
        command.main(arguments, prog_name=f"passerby {name}")
    except InputError as error:
        typer.echo(f"passerby: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        typer.echo("passerby: the disk is full, so the output is incomplete", err=True)
        os._exit(1)  # a usual exit would try to flush the output again
