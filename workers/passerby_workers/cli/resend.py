"""`passerby resend`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from passerby.errors import InputError
from passerby_workers.cli.terminal import ConfigFile
from passerby_workers.config.load import load_config
from passerby_workers.config.mistakes import suggestion
from passerby_workers.events import json_line
from passerby_workers.outputs.set_aside import SetAside
from passerby_workers.store import Reader
from passerby_workers.transport import control

app = typer.Typer(add_completion=False)


@app.command()
def resend(
    config: ConfigFile,
    webhook: Annotated[str | None, typer.Argument(help="Its name in the config. By default, all.")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Print them as JSON lines, and send nothing.")] = False,
) -> None:
    """Send again the events that a webhook refused, and resume one that answered 410 Gone."""
    site = load_config(config, to_run=False)
    if webhook is not None and webhook not in site.webhooks:
        raise InputError(f"there is no webhook called {webhook!r}{suggestion(webhook, list(site.webhooks))}")
    if not site.webhooks:
        typer.echo(f"{config} has no webhooks.", err=True)
    with Reader(site.data_dir) as log:
        for name in site.webhooks if webhook is None else [webhook]:
            set_aside = SetAside(log, output := f"webhook:{name}")
            count = set_aside.expire()
            if only_list:
                _list(name, set_aside)
                continue
            set_aside.make_due()
            when = "at the site's next start"
            with suppress(control.NotRunning):
                control.ask(site.data_dir, "webhook", {"do": "resend", "output": output})
                when = "now"
            typer.echo(f"{name}: {count:,} event{'s' * (count != 1)} to send again {when}.", err=True)


def _list(webhook: str, set_aside: SetAside) -> None:
    for refusal in set_aside.refusals():
        if event := set_aside.event(refusal):
            sys.stdout.buffer.write(json_line({"webhook": webhook, "status": refusal.status, "event": event}))
