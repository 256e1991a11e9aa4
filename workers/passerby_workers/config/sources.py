"""A site for sources that were typed on the command line."""

import hashlib
from collections.abc import Callable
from itertools import count
from pathlib import Path, PurePosixPath

import platformdirs

from passerby.errors import InputError
from passerby_workers.config.cameras import LONGEST_NAME, Camera
from passerby_workers.config.edit import write_config
from passerby_workers.config.load import load_config
from passerby_workers.config.model import Config

ACCESS = {"url", "username", "password", "fingerprint"}


def site_for(sources: list[Camera]) -> tuple[Path, Callable[[], Config]]:
    """Its config file, and the way to load that with the passwords, which stay in memory.

    The same sources always get the same folder, and so keep their log.
    """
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
            name: camera.model_copy(update=cameras[name].model_dump(include=ACCESS))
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
