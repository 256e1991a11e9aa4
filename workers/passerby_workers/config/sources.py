"""A site for sources that were typed on the command line."""

import hashlib
import re
from collections.abc import Callable, Collection
from itertools import count
from pathlib import Path, PurePosixPath

import platformdirs

from passerby.errors import InputError
from passerby_workers.config.address import parse_address
from passerby_workers.config.cameras import LONGEST_NAME, Camera
from passerby_workers.config.edit import add_camera, write_config
from passerby_workers.config.load import load_config
from passerby_workers.config.model import Config

ACCESS = {"url", "username", "password", "fingerprint"}


def site_for(sources: list[Camera]) -> tuple[Path, Callable[[], Config]]:
    """Its config file, and the way to load that with the passwords, which stay in memory.

    The same sources, in any order, always get the same folder, and so keep their log and every edit of their config.
    """
    key = hashlib.sha256(ascii(sorted(str(camera.address) for camera in sources)).encode()).hexdigest()[:8]
    path = platformdirs.user_data_path("passerby") / key / "site.yaml"
    try:
        if not path.exists():
            cameras: dict[str, Camera] = {}
            for camera in sources:
                cameras[_unused_name(camera, cameras)] = camera
            write_config(path, cameras, Path("data"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    named = _by_name(sources, path)

    def load() -> Config:
        config = load_config(path)
        logins = {
            name: camera.model_copy(update=named[name].model_dump(include=ACCESS))
            for name, camera in config.cameras.items()
            if name in named and _stands_for(camera, named[name])
        }
        return config.model_copy(update={"cameras": config.cameras | logins})

    return path, load


def _by_name(sources: list[Camera], path: Path) -> dict[str, Camera]:
    """Each source under its name in the config. One that was removed from there is added again."""
    unclaimed, named, unlisted = dict(load_config(path).cameras), {}, []
    # Sources that differ only in what is not written down must pair up the same way however they were typed.
    for source in sorted(sources, key=lambda camera: camera.address.location):
        if name := next((name for name, each in unclaimed.items() if str(each.address) == str(source.address)), None):
            named[name] = source
            del unclaimed[name]
        else:
            unlisted.append(source)
    for source in unlisted:
        own_names = re.compile(rf"{re.escape(_name_of(source))}(-\d+)?")
        if readdressed := next(filter(own_names.fullmatch, unclaimed), None):
            del unclaimed[readdressed]
        else:
            named[name := _unused_name(source, load_config(path).cameras)] = source
            add_camera(path, name, {"url": str(source.address)})
    return named


def _stands_for(written: Camera, source: Camera) -> bool:
    """Not once it has a login of its own, or another address or certificate, where the typed password must not go."""
    return written.address == parse_address(str(source.address)) and written.fingerprint in (None, source.fingerprint)


def _unused_name(camera: Camera, taken: Collection[str]) -> str:
    stem = _name_of(camera)
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _name_of(camera: Camera) -> str:
    """A file's stem, or the last part of a camera's path. Only the part of an address that is safe to show is used."""
    address = camera.address
    shown = str(address).removesuffix("...").removeprefix(f"{address.scheme}://").partition("?")[0]
    name = PurePosixPath(shown).name if address.scheme else PurePosixPath(shown).stem
    return name[: LONGEST_NAME - 10].strip() or "camera"
