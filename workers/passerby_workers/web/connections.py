"""What a request may connect to, which password goes there, and which masks its picture gets."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.polygons import Point
from passerby_workers.config.address import Address, parse_address
from passerby_workers.config.cameras import Camera
from passerby_workers.config.edit import camera_from_source
from passerby_workers.web.site import Site

Settings = dict[str, Any]


def allowed(site: Site, url: str) -> Address:
    """A token is no licence to view the server's own files."""
    if url.endswith("..."):
        raise InputError("url: the dots stand for a part that may be secret, so type the whole address")
    try:
        address = parse_address(url)
    except ValueError as error:
        raise InputError(f"url: {error}") from None
    folder = site.config_path.parent.resolve()
    outside = address.location.startswith("~") or not (folder / Path(address.location)).resolve().is_relative_to(folder)
    if (address.kind == "file" and outside) or (
        address.kind == "device" and not re.fullmatch(r"/dev/video\d+", address.location)
    ):
        raise InputError("url: a file must lie in the config's folder, and a device must be /dev/videoN")
    return address


def without_redirection(site: Site, camera: Camera, settings: Settings) -> Settings:
    """The stored password never goes to a new address or certificate, where whoever chose that could read it."""
    old = camera.address
    url = settings.get("url", str(old))  # what `GET /api/cameras` shows stands for the whole address
    if url == str(old) and settings.get("fingerprint", camera.fingerprint) == camera.fingerprint:
        settings = {key: value for key, value in settings.items() if key != "url"}
        replaces_login_in_url = "password" in settings and camera.password is None and old.password is not None
        return _apart(old) | settings if replaces_login_in_url else settings
    new = allowed(site, url or "")
    if old.password is not None and new.password is None and "password" not in settings:
        raise InputError("a new url or fingerprint needs the password again, or null for none")
    if camera.username is None or new.username:  # the name was in the old address, or is in the new one
        settings = {"username": None if new.username else old.username} | settings
    if settings.get("fingerprint") or not new.is_encrypted:
        settings = {"ca_file": None} | settings
    if (
        new.password is not None
        and settings.get("password") is None
        and settings.get("username") in (None, new.username)
    ):
        settings = settings | _apart(new)
    return {"url": url, "password": None, "fingerprint": None} | settings


def _apart(address: Address) -> Settings:
    """Under a key of its own, a password can be replaced, or stay in its variable."""
    return {"url": address.without_login, "username": address.username, "password": address.password}


def new_to_try(site: Site, settings: Settings) -> Camera:
    camera = _camera(settings | {"url": _source(site, settings["url"] or "")})
    twins = [each for each in site.config.cameras.values() if _stream(each.address) == _stream(camera.address)]
    return _with_masks_of(twins, camera)


def changed_to_try(site: Site, camera: Camera, settings: Settings) -> Camera:
    if not (settings := without_redirection(site, camera, settings)):
        return camera
    if "url" in settings:
        settings["url"] = _source(site, settings["url"])
    secrets = {"url": camera.url.get_secret_value(), "password": camera.password and camera.password.get_secret_value()}
    return _with_masks_of([camera], _camera(camera.model_dump(exclude={"masks"}) | secrets | settings))


def _source(site: Site, url: str) -> str:
    address = allowed(site, url)
    return str(site.config_path.parent / address.location) if address.kind == "file" else url


def _camera(settings: Settings) -> Camera:
    given = {key: value for key, value in settings.items() if value is not None}
    return camera_from_source(given.pop("url"), **given)


def _stream(address: Address) -> object:
    """The same for each spelling of an address, whatever its login and encryption."""
    if not address.scheme:
        return Path(address.location).resolve()
    return address.kind, re.sub(r":(554|322|80|443)$", "", address.host.lower()), address.location.strip("/")


def _with_masks_of(stored: Iterable[Camera], camera: Camera) -> Camera:
    masks = [
        tuple(_turned(corner, (camera.rotate - each.rotate) % 360) for corner in mask)
        for each in stored
        for mask in each.masks
    ]
    return camera.model_copy(update={"masks": (*camera.masks, *masks)})


def _turned(point: Point, degrees: int) -> Point:
    """Where a point lies once its picture is turned clockwise."""
    x, y = point
    return {0: (x, y), 90: (1 - y, x), 180: (1 - x, 1 - y), 270: (y, 1 - x)}[degrees]
