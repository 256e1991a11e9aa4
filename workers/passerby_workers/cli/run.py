"""`passerby run`."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from passerby.errors import InputError
from passerby_workers.cli.login_options import Fingerprint, Password, Username, asked_password
from passerby_workers.config.edit import camera_from_source
from passerby_workers.config.load import load_config, names_a_config
from passerby_workers.config.model import Config
from passerby_workers.config.sources import site_for
from passerby_workers.process.plan import Host, HostPart

app = typer.Typer(add_completion=False)

Seconds = Annotated[float | None, typer.Option(min=0, metavar="N", help="Stop this long after it is ready.")]


@app.command()
def run(
    targets: Annotated[list[str], typer.Argument(metavar="CONFIG | SOURCE...", show_default=False)],
    username: Username = None,
    password: Password = None,
    fingerprint: Fingerprint = None,
    events: Annotated[bool, typer.Option("--events", help="Print events as JSON lines when piped, too.")] = False,
    seconds: Seconds = None,
    role: Annotated[HostPart, typer.Option(help="This host's part in a site of many hosts.")] = "all",
    host: Annotated[str, typer.Option(metavar="NAME", help="The name of this edge.", show_default=False)] = "",
) -> None:
    """Track live cameras until Ctrl-C.

    A source is an RTSP or HTTP URL, a device, or a video file, which plays in real time.
    """
    if any(map(names_a_config, targets)):
        if len(targets) > 1 or username or password or fingerprint:
            raise InputError("a config holds the cameras and their logins: give it alone, or give only sources")
        path = Path(targets[0])
        load: Callable[[], Config] = partial(load_config, path.absolute())
        load_config(path)
    else:
        password = asked_password(targets[0], username, password)
        login = {"username": username, "password": password, "fingerprint": fingerprint}
        path, load = site_for([camera_from_source(text, **login) for text in targets])
        typer.echo(f"Config, for `passerby events` and subscribe(): {path}", err=True)
    serve(path, load, Host(role, host), seconds, events or sys.stdout.isatty())


def serve(path: Path, load: Callable[[], Config], host: Host, seconds: float | None, narrate: bool) -> None:
    # These would slow --help down.
    from passerby_workers.cli.narration import narrated
    from passerby_workers.process.logs import show_on_stderr
    from passerby_workers.supervisor.site import Supervisor
    from passerby_workers.web.login import show_link

    supervisor = Supervisor(path, load, host, show_on_stderr)

    def on_ready() -> None:
        if supervisor.runs("web"):
            show_link(supervisor.config)

    with supervisor, narrated(supervisor.config.data_dir, supervisor.stop) if narrate else nullcontext():
        if sys.stderr.isatty():
            typer.echo("Starting. The first start on a machine compiles for about half a minute.", err=True)
        supervisor.run(on_ready, float("inf") if seconds is None else seconds)
    if lost := supervisor.lost_messages:
        sys.exit(f"passerby: the last {lost} messages of track data could not be stored; the log says why")
