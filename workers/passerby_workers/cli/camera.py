"""`passerby camera`"""

import json
import re
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.cells import cell_len

from passerby.errors import InputError
from passerby_workers.cli.login_options import Fingerprint, Password, Username, asked_password
from passerby_workers.cli.terminal import ConfigFile
from passerby_workers.config import edit
from passerby_workers.config.load import load_config
from passerby_workers.config.model import Config
from passerby_workers.config.variables import Variable
from passerby_workers.supervisor.reconfigure import reconfigure

app = typer.Typer(
    help="Add, remove or list a config's cameras. A running site follows at once.",
    add_completion=False,
    no_args_is_help=True,
)


class Transport(StrEnum):
    tcp = "tcp"
    udp = "udp"


@app.command()
def add(
    config: ConfigFile,
    name: str,
    url: Annotated[str, typer.Argument(help="An RTSP or HTTP address, a device or a video file.")],
    username: Username = None,
    password: Password = None,
    password_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write ${NAME} in the file, in place of the password.")
    ] = None,
    fingerprint: Fingerprint = None,
    transport: Annotated[Transport | None, typer.Option(case_sensitive=False, help="For RTSP; tcp by default.")] = None,
    rotate: Annotated[int | None, typer.Option(help="90, 180 or 270 degrees clockwise.")] = None,
) -> None:
    """Add a camera, and start the file if there is none."""
    if password_env is not None:
        if password is not None or not re.fullmatch(r"[A-Za-z_]\w*", password_env):
            raise InputError("--password-env takes a variable's name, such as DOOR_PASSWORD, in place of --password")
        password = Variable(f"${{{password_env}}}")
    password = asked_password(url, username, password)
    camera = edit.camera_from_source(url, username=username, password=password, fingerprint=fingerprint)
    settings: dict[str, Any] = {"url": camera.url.get_secret_value(), "username": username, "password": password}
    settings |= {"fingerprint": camera.fingerprint, "transport": transport and transport.value, "rotate": rotate}
    _apply(config, lambda: edit.add_camera(config, name, settings), f"Added {name}")


@app.command()
def remove(config: ConfigFile, name: str) -> None:
    """Remove a camera. Its events stay in the log."""
    _apply(config, lambda: edit.remove_camera(config, name), f"Removed {name}")


@app.command("list")
def list_cameras(
    config: ConfigFile, as_json: Annotated[bool, typer.Option("--json", help="A JSON line for each.")] = False
) -> None:
    """Print each camera's name and address, without credentials."""
    cameras = load_config(config, to_run=False).cameras
    width = max(map(cell_len, cameras), default=0)
    for name, camera in cameras.items():
        if as_json:
            typer.echo(json.dumps({"camera": name, "url": str(camera.address)}, ensure_ascii=False))
        else:
            typer.echo(f"{name}{' ' * (width - cell_len(name))}  {camera.address}")


def _apply(path: Path, change: Callable[[], Config], done: str) -> None:
    _, running = reconfigure(path, change)
    typer.echo(f"{done}, in the running site too." if running else f"{done}.", err=True)
