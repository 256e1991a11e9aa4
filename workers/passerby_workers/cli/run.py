"""`passerby run`."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Annotated

import platformdirs
import typer

from passerby.errors import InputError
from passerby_workers.cli.login_options import Password, Username, asked_password
from passerby_workers.cli.narration import narrated
from passerby_workers.config.cameras import LONGEST_NAME, Camera
from passerby_workers.config.edit import camera_from_source, write_config
from passerby_workers.config.load import load_config, names_a_config
from passerby_workers.config.model import Config
from passerby_workers.logs import show_on_stderr
from passerby_workers.plan import Host, HostPart
from passerby_workers.supervisor.site import Supervisor
from passerby_workers.web.login import show_link

app = typer.Typer(add_completion=False)

Seconds = Annotated[float | None, typer.Option(min=0, metavar="N", help="Stop this long after it is ready.")]


@app.command()
def run(
    targets: Annotated[list[str], typer.Argument(metavar="CONFIG | SOURCE...", show_default=False)],
    username: Username = None,
    password: Password = None,
    events: Annotated[bool, typer.Option("--events", help="Print events as JSON lines when piped, too.")] = False,
    seconds: Seconds = None,
    role: Annotated[HostPart, typer.Option(help="This host's part in a site of many hosts.")] = "all",
    host: Annotated[str, typer.Option(metavar="NAME", help="The name of this edge.", show_default=False)] = "",
) -> None:
    """Track live cameras until Ctrl-C.

    A source is an RTSP or HTTP URL, a device, or a video file, which plays in real time.
    """
    if any(map(names_a_config, targets)):
        if len(targets) > 1 or username or password:
            raise InputError("a config holds the cameras and their logins: give it alone, or give only sources")
        path = Path(targets[0])
        load: Callable[[], Config] = partial(load_config, path.absolute())
        load_config(path)
    else:
        password = asked_password(targets[0], username, password)
        path, load = _site_for([camera_from_source(text, username=username, password=password) for text in targets])
        typer.echo(f"Config, for `passerby events` and subscribe(): {path}", err=True)
    serve(Supervisor(path, load, Host(role, host), show_on_stderr), seconds, events or sys.stdout.isatty())


def serve(supervisor: Supervisor, seconds: float | None, narrate: bool) -> None:
    def on_ready() -> None:
        if supervisor.runs("web"):
            show_link(supervisor.config)

    with supervisor, narrated(supervisor.config.data_dir, supervisor.stop) if narrate else nullcontext():
        supervisor.run(on_ready, float("inf") if seconds is None else seconds)


def _site_for(sources: list[Camera]) -> tuple[Path, Callable[[], Config]]:
    """The same sources always get the same folder, and so keep their log. Their passwords stay in memory."""
    cameras: dict[str, Camera] = {}
    for camera in sources:
        stem = _name_of(camera)
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        cameras[next(name for name in names if name not in cameras)] = camera
    key = hashlib.sha256(ascii(sorted(str(camera.address) for camera in sources)).encode()).hexdigest()[:8]
    path = platformdirs.user_data_path("passerby") / key / "site.yaml"
    try:
        write_config(path, cameras, Path("data"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    written = load_config(path).cameras

    def load() -> Config:
        config = load_config(path)
        logins = {
            name: camera.model_copy(update=cameras[name].model_dump(include={"url", "username", "password"}))
            for name, camera in config.cameras.items()
            if name in written and camera.address == written[name].address
        }
        return config.model_copy(update={"cameras": config.cameras | logins})

    return path, load


def _name_of(camera: Camera) -> str:
    """A file's stem, or the last part of a camera's path. Only the part of an address that is safe to show is used."""
    address = camera.address
    shown = str(address).removesuffix("...").removeprefix(f"{address.scheme}://").partition("?")[0]
    name = PurePosixPath(shown).name if address.scheme else PurePosixPath(shown).stem
    return name[: LONGEST_NAME - 10].strip() or "camera"
