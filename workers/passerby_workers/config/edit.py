"""Adding, changing and removing cameras in the config file.

An edit is validated first and replaces the file in one step, so a refused or interrupted one changes nothing. Text is
taken literally: only a `Variable` is filled in from the environment.
"""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from passerby.errors import InputError
from passerby.settings.places import Places
from passerby_workers.config.address import may_hold_login, parse_address
from passerby_workers.config.cameras import Camera, check_name
from passerby_workers.config.changes import apply, same
from passerby_workers.config.document import Mistake, OverLimit, parse
from passerby_workers.config.file import MOST_BYTES, locked, read_text, replace
from passerby_workers.config.load import parse_config
from passerby_workers.config.mistakes import describe, suggestion
from passerby_workers.config.model import Config
from passerby_workers.config.splice import block, plain, spelling
from passerby_workers.config.variables import Variable, escape_variables, fill_variables, references

Settings = Mapping[str, Any]
Change = Callable[[dict[str, Any], dict[str, Any]], bool]
"""Alters the cameras, and the whole file that holds them, in place. Returns whether it may have written a password."""


def camera_from_source(source: str, **settings: Any) -> Camera:
    """A camera from an address or path as typed on a command line."""
    try:
        address = parse_address(source, settings.get("username"), settings.get("password"))
        url = str(Path(address.location).absolute()) if address.kind == "file" else source
        camera = Camera.model_validate({"url": url, **settings})
    except ValidationError as error:
        raise InputError(describe(error)) from None
    except ValueError as error:
        raise InputError(str(error)) from None
    if address.kind == "file" and not os.path.exists(url):  # noqa: PTH110, as Path.exists can raise
        raise InputError(f"{address.location} does not exist")
    return camera


def write_config(path: Path, cameras: Mapping[str, Camera], data_dir: Path) -> None:
    """A config for looking at a site that runs from sources. It holds no password, so it may not connect."""
    entries = {name: {"url": str(camera.address)} for name, camera in cameras.items()}
    lines = block(_escaped({"data_dir": str(data_dir), "cameras": entries}))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace(path, "\n".join([*lines, ""]))


def add_camera(path: Path, name: str, settings: Settings) -> Config:
    """Starts the file if there is none."""

    def change(cameras: dict[str, Any], _: dict[str, Any]) -> bool:
        if name in cameras:
            raise InputError(f"{path} already has a camera called {name!r}")
        cameras[name] = _escaped({key: value for key, value in settings.items() if value is not None})
        return _holds_password(settings)

    try:
        check_name(name)
    except ValueError as error:
        raise InputError(str(error)) from None
    return _edit(path, change, name)


def change_camera(path: Path, name: str, settings: Settings) -> Config:
    """Only the given keys change. None removes a key. What a variable already gives stays in that variable."""

    def change(cameras: dict[str, Any], _: dict[str, Any]) -> bool:
        camera = _existing(path, cameras, name)
        wanted = {key: _with_variables(camera, key, value) for key, value in settings.items()}
        for key, value in wanted.items():
            if value is None:
                camera.pop(spelling(camera, key), None)
            else:
                camera[spelling(camera, key)] = _escaped(value)
        return _holds_password(wanted)

    return _edit(path, change, name)


def set_places(path: Path, name: str, places: Places) -> Config:
    drawn = places.model_dump(mode="json", include=set(Places.model_fields))
    return change_camera(path, name, {key: shapes or None for key, shapes in drawn.items()})


def remove_camera(path: Path, name: str) -> Config:
    """Its links to other cameras, and its place on an edge, go with it."""

    def change(cameras: dict[str, Any], site: dict[str, Any]) -> bool:
        _existing(path, cameras, name)
        del cameras[name]
        matching = _under(site, "matching")
        if isinstance(links := _under(matching, "links"), list):
            kept = [link for link in links if name not in (_under(link, "between") or ())]
            matching[spelling(matching, "links")] = kept or None
        edges = _under(_under(site, "cluster"), "edges")
        for pinned in edges.values() if isinstance(edges, dict) else ():
            if isinstance(pinned, list) and name in pinned:
                pinned.remove(name)
        return False

    return _edit(path, change)


def _under(mapping: Any, key: str) -> Any:
    return mapping.get(spelling(mapping, key)) if isinstance(mapping, dict) else None


def _existing(path: Path, cameras: dict[str, Any], name: str) -> dict[str, Any]:
    if may_hold_login(name) and name not in cameras:
        raise InputError("give the camera's name, not its address")
    if name not in cameras:
        raise InputError(f"{path} has no camera called {name!r}{suggestion(name, list(cameras))}")
    return cameras[name] if isinstance(cameras[name], dict) else {}


def _with_variables(camera: dict[str, Any], key: str, value: Any) -> Any:
    """The value, by way of the camera's own variables wherever they stand for the same text."""
    if type(value) is not str:
        return value
    written, url = (str(_under(camera, each) or "") for each in (key, "url"))
    if references(written) and fill_variables(written) == value:
        return Variable(written)
    in_url = references(url)
    if key != "url":
        return in_url.get(value, value) if key in ("username", "password") else value
    as_parameter = {text: variable for text, variable in in_url.items() if f"={variable}" in url}
    return Variable(re.sub(r"(?<==)[^&]+", lambda part: as_parameter.get(part[0], part[0]), escape_variables(value)))


def _escaped(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    return escape_variables(value) if type(value) is str else value


def _holds_password(settings: Settings) -> bool:
    url, password = settings.get("url"), settings.get("password")
    return type(password) is str or (isinstance(url, str) and any(sign in url for sign in "@="))


def _edit(path: Path, change: Change, name: str = "") -> Config:
    with locked(path):
        text = found = _text_of(path)
        try:
            if parse(text).value is None:
                text += "cameras:\n" if text[-1:] in "\n" else "\ncameras:\n"
            if not _has_cameras(plain(parse(text))):
                parse_config(text, path, to_run=False)
            before, wanted = plain(parse(text)), plain(parse(text))
        except Mistake as mistake:
            raise InputError(f"{path}:{mistake.line}: {mistake}") from None
        key = spelling(wanted, "cameras")
        wanted[key] = wanted[key] or {}
        private = change(wanted[key], wanted)
        try:
            edited = apply(text, (), before, wanted)
            faithful = same(plain(parse(edited)), wanted)
        except OverLimit as error:
            raise InputError(f"{path}: {error}") from None
        except (Mistake, ValueError):
            faithful = False
        if not faithful:
            raise InputError(f"{path}: other parts of the file depend on this one, as by an anchor; edit it by hand")
        if len(edited.encode()) > MOST_BYTES:
            raise InputError(f"{path}: a config may be {MOST_BYTES // 1_000_000} MB at most")
        config = parse_config(edited, path, to_run=False)
        if name and (address := config.cameras[name].address).kind == "file" and "${" not in address.location:
            camera_from_source(address.location)
        if _text_of(path) != found:  # A text editor does not ask for the lock.
            raise InputError(f"{path} was saved by someone else meanwhile, so this change was not made; try again")
        replace(path, edited, private)
        return config


def _text_of(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def _has_cameras(values: Any) -> bool:
    return isinstance(values, dict) and isinstance(values.get(spelling(values, "cameras"), ""), dict | None)
