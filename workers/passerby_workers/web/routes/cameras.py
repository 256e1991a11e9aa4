"""Listing, trying, adding, changing and removing cameras."""

import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request

from passerby.errors import InputError
from passerby.settings.places import Places
from passerby_workers.config import edit
from passerby_workers.config.address import Address, parse_address
from passerby_workers.config.cameras import Camera, CameraName
from passerby_workers.config.load import load_config
from passerby_workers.config.model import Config
from passerby_workers.supervisor.reconfigure import reconfigure
from passerby_workers.web.site import Site, TheLog, TheSite

router = APIRouter(tags=["Cameras"])

SHOWN_SETTINGS = {*Places.model_fields, "fingerprint", "transport", "rotate"}


class CameraChange(Places):
    """Keys that are left out stay as they are, and an empty one is removed. `${NAME}` is plain text here."""

    url: str | None = None
    username: str | None = None
    password: str | None = None
    """Can be set, and never read."""
    fingerprint: str | None = None
    """For rtsps and https: the SHA-256 of the one certificate to trust."""
    transport: Literal["tcp", "udp"] | None = None
    rotate: Literal[0, 90, 180, 270] | None = None
    loop: bool | None = None

    def given(self) -> dict[str, Any]:
        values = self.model_dump(mode="json", exclude_unset=True, exclude={"name"})
        return {key: None if value in ("", [], {}) else value for key, value in values.items()}


class CameraToTry(CameraChange):
    url: str


class NewCamera(CameraToTry):
    name: CameraName


@router.get("/cameras")
def cameras(site: TheSite, log: TheLog, request: Request) -> list[dict[str, Any]]:
    """Each camera's state, what is drawn on it, and how many people are in each zone.

    `url` never holds a credential, and the read-only token gets neither it nor `username`.
    """
    running, logged, occupancy = site.ask("supervisor", "status")["cameras"], log.cameras(), log.occupancy()
    found = []
    for name, camera in site.config.cameras.items():
        last = logged.get(name, {"online": False, "since": None})
        now = running.get(name, last)
        state = {"name": name, "online": now["online"], "reason": now.get("reason")}
        state["since"] = last["since"] if last["online"] == now["online"] else None
        state["occupancy"] = {zone: occupancy.get((name, zone), 0) for zone in camera.zones}
        if request.state.access == "full":
            address = camera.address
            state |= {"url": str(address), "username": address.username, "has_password": address.password is not None}
        found.append(state | camera.model_dump(mode="json", include=SHOWN_SETTINGS))
    return found


@router.post("/probe")
def probe(camera: CameraToTry, site: TheSite) -> dict[str, Any]:
    """Connect for a moment and report codec, size, true frame rate, advice and a Base64 `jpeg`. Nothing is saved."""
    settings = {key: value for key, value in camera.given().items() if value is not None and key != "url"}
    address = _allowed(site, camera.url)
    source = str(site.config_path.parent / address.location) if address.kind == "file" else camera.url
    return _probe(site, edit.camera_from_source(source, **settings))


@router.post("/cameras/{name:path}/probe")
def probe_camera(name: str, site: TheSite) -> dict[str, Any]:
    """The same for a camera of the site, with its stored password and its masks."""
    return _probe(site, site.camera(name))


def _probe(site: Site, camera: Camera) -> dict[str, Any]:
    from passerby_workers.adapters.probe import probe  # FFmpeg is large, and most servers never probe

    report = probe(camera, site.config, seconds=2, people=False)
    return asdict(report) | {"jpeg": b64encode(report.jpeg).decode()}


@router.post("/cameras", status_code=201)
def add_camera(camera: NewCamera, site: TheSite) -> dict[str, str]:
    """Add a camera to the config file and start it."""
    _allowed(site, camera.url)
    _apply(site, lambda: edit.add_camera(site.config_path, camera.name, camera.given()))
    return {"name": camera.name}


@router.patch("/cameras/{name:path}")
def change_camera(name: str, change: CameraChange, site: TheSite) -> dict[str, str]:
    """Change a camera, or replace its zones, lines, ignore regions or masks.

    A new `url` or `fingerprint` needs the password again.
    """

    def changed() -> Config:
        # The file may be ahead of the running site, and it is the file's password that would follow the address.
        camera = site.camera(name, load_config(site.config_path, to_run=False))
        settings = _without_redirection(site, camera, change.given())
        return edit.change_camera(site.config_path, name, settings)

    _apply(site, changed)
    return {"name": name}


@router.delete("/cameras/{name:path}", status_code=204)
def remove_camera(name: str, site: TheSite) -> None:
    """Stop a camera and take it out of the config file. Its events stay."""
    site.camera(name)
    _apply(site, lambda: edit.remove_camera(site.config_path, name))


def _apply(site: Site, change: Callable[[], Config]) -> None:
    if site.is_hub:
        raise HTTPException(409, "this is a hub, and each edge reads its own copy of the config: make the change there")
    with site.editing:
        config, _ = reconfigure(site.config_path, change)
        # The supervisor's copy is on its way, but the caller may ask again before it is here.
        site.config = site.config.model_copy(update={"cameras": config.cameras})


def _allowed(site: Site, url: str) -> Address:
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


def _without_redirection(site: Site, camera: Camera, settings: dict[str, Any]) -> dict[str, Any]:
    """The stored password never goes to a new address or certificate, where whoever chose that could read it."""
    old = camera.address
    url = settings.get("url", str(old))  # what `GET /api/cameras` shows stands for the whole address
    if url == str(old) and settings.get("fingerprint", camera.fingerprint) == camera.fingerprint:
        return {key: value for key, value in settings.items() if key != "url"}
    new = _allowed(site, url or "")
    if old.password is not None and new.password is None and "password" not in settings:
        raise InputError("a new url or fingerprint needs the password again, or null for none")
    if camera.username is None or new.username:  # the name was in the old address, or is in the new one
        settings = {"username": None if new.username else old.username} | settings
    if settings.get("fingerprint") or not new.is_encrypted:
        settings = {"ca_file": None} | settings
    return {"url": url, "password": None, "fingerprint": None} | settings
